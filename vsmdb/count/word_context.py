"""The word-context space: each word against the words near it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from vsmdb.count.kind import SpaceKind
from vsmdb.count.word_keys import WordKeys
from vsmdb.errors import require_choice, require_flag, require_integer
from vsmdb.storage.relations import Relations
from vsmdb.storage.tables import VOCABULARY
from vsmdb.storage.version import Version
from vsmdb.weight.space import Keys, Side

if TYPE_CHECKING:
    from vsmdb.count.occurrences import Occurrences, Task

DECAYS = ("none", "linear", "harmonic")
_WIDEST_WINDOW = 100
_HARMONIC_UNIT = 2520  # every distance up to 10 divides it


@dataclass(frozen=True, kw_only=True)
class WordContext(SpaceKind):
    """Counts the words within `window` tokens on either side, up to a blank line or the document's end.

    decay: an event at distance d counts 1 ("none"), (window + 1 - d) / window ("linear") or 1 / d ("harmonic").
    min_count, min_docs: the tokens and documents that a word needs to be weighted, fitted and queried.
    subwords: blend each vector with those of words that share its character n-grams.
    """

    window: int = 10
    decay: str = "harmonic"
    min_count: int = 5
    min_docs: int = 1
    subwords: bool = False

    kind: ClassVar[str] = "word_context"
    symmetric: ClassVar[bool] = True
    counting_settings: ClassVar[tuple[str, ...]] = ("window", "decay")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_integer("window", self.window, 1, _WIDEST_WINDOW)
        require_choice("decay", self.decay, DECAYS)
        require_integer("min_count", self.min_count, 1)
        require_integer("min_docs", self.min_docs, 1)
        require_flag("subwords", self.subwords)

    @property
    def unit(self) -> int:
        return int(self._units()[0])

    @property
    def uses_subwords(self) -> bool:
        return self.subwords

    def cell_tasks(self, occurrences: "Occurrences") -> "list[Task]":
        from vsmdb.count.window_kernel import window_tasks

        return window_tasks(occurrences, self._units())

    def keys(self, version: Version, side: Side) -> Keys:
        return WordKeys(version, self.min_count, self.min_docs)

    def key_query(self, relations: Relations, side: Side) -> str:
        return f"SELECT word_id AS id, word AS key FROM {relations.vocabulary()}"

    def offered_query(self, relations: Relations, side: Side) -> str:
        # Without their spelling, words are summed several times faster.
        shape = replace(VOCABULARY, columns=dict.fromkeys(["word_id", "n", "docs"], ""))
        counts = relations.summed(VOCABULARY, lambda scan: f"(SELECT word_id, n, docs FROM {scan})", shape)
        return f"SELECT word_id AS id FROM {counts} WHERE n >= {self.min_count} AND docs >= {self.min_docs}"

    def why_empty(self, version: Version) -> str:
        enough = f"min_count={self.min_count} tokens in min_docs={self.min_docs} documents"
        if self.keys(version, Side.TARGET).counts.any():
            return f"no pair of the words with {enough} has a positive weight; add text"
        return f"no word has {enough}; lower them or add text"

    def _units(self) -> np.ndarray:
        distances = np.arange(1, self.window + 1)
        if self.decay == "harmonic":
            return np.rint(_HARMONIC_UNIT / distances).astype(np.int64)
        return self.window + 1 - distances if self.decay == "linear" else np.ones_like(distances)
