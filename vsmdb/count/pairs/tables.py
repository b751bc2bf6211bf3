"""The tables of a pair-pattern space. `w1`, `w2` and `w3` are the ids of the words in between, in the text's order."""

from typing import NamedTuple

from vsmdb.storage.stripes import UNORDERED
from vsmdb.storage.tables import Table

ABSENT, WILDCARD = -1, -2  # in place of a word's id
MOST_BETWEEN = 3

_BETWEEN = dict.fromkeys(["w1", "w2", "w3"], "INTEGER")
_TILE_ROWS = 1 << 16


class PairTables(NamedTuple):
    cells: Table  # each link under either of its words, as x; it is `flipped` if y comes first in the text
    fillers: Table  # each link under each `word` in between, with x first in the text
    targets: Table  # `raw` counts a pair's links, and `n` its patterns with and without wildcards
    contexts: Table  # patterns, under their first `word`; both directions have the same count

    @classmethod
    def of(cls, space: str) -> "PairTables":
        pair, n = {"x": "INTEGER", "y": "INTEGER"}, {"n": "BIGINT"}
        link = _BETWEEN | n
        return cls(
            Table(f"{space}.cells", pair | {"flipped": "TINYINT"} | link, ("n",), ("x",), _TILE_ROWS, tiled=True),
            Table(f"{space}.fillers", {"word": "INTEGER", "slot": "TINYINT"} | pair | link, ("n",), ("word",)),
            Table(f"{space}.targets", pair | n | {"raw": "BIGINT"}, ("n", "raw"), UNORDERED),
            Table(f"{space}.contexts", {"word": "INTEGER"} | link, ("n",), UNORDERED),
        )
