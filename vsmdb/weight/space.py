"""What the shared pipeline needs to know about a kind of space."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from vsmdb.errors import UnknownKeyError, require_integer, require_number
from vsmdb.storage.relations import Relations
from vsmdb.storage.tables import Table
from vsmdb.storage.version import Version
from vsmdb.weight.formula import Formula
from vsmdb.weight.sparse import positions_in

MOST_DIMENSIONS = 2000

_TILE_ROWS = 1 << 16


class Side(StrEnum):
    TARGET = "target"
    CONTEXT = "context"

    @property
    def other(self) -> "Side":
        return Side.CONTEXT if self is Side.TARGET else Side.TARGET

    @property
    def id(self) -> str:
        return f"{self}_id"


class Keys(ABC):
    """The keys on one side of a space, in one version. Ids are small integers that never change their meaning."""

    counts: np.ndarray  # by id: how often a key occurs, or 0 if the space does not offer it

    @abstractmethod
    def find(self, key: Any) -> int | None:
        """The id of an offered key, as a user typed it or as a result returned it."""

    @abstractmethod
    def names(self, ids: np.ndarray) -> list[Any]: ...

    @abstractmethod
    def unknown(self, key: Any) -> UnknownKeyError:
        """The error that says why `find` found nothing."""

    def spelling(self, key: Any) -> str | None:
        """The word that an unknown key stands for, if its letters alone can give it a vector."""
        return None

    @cached_property
    def by_frequency(self) -> np.ndarray:
        """The ids of the offered keys, most frequent first and then in order of key, whatever the store's history."""
        ids = np.flatnonzero(self.counts)
        names = self.names(ids)
        ids = ids[np.array(sorted(range(len(ids)), key=names.__getitem__), np.int64)]
        return ids[np.argsort(-self.counts[ids], kind="stable")].astype(np.int32)

    @cached_property
    def frequency_ranks(self) -> np.ndarray:
        """By id, a key's place in `by_frequency`, or -1."""
        return positions_in(self.by_frequency, len(self.counts))


@dataclass(frozen=True, kw_only=True)
class SpaceSettings(ABC):
    """Settings of every kind of space.

    weighting: a formula's name, or a call such as "smoothed_ppmi(alpha=1)".
    dim: dimensions of the fitted vectors; by default 300, and fewer for a small corpus.
    exponent: vectors are U S^exponent.
    tolerance: the SVD stops when its residuals, relative to the squared singular values, are this small.
    """

    weighting: str = "smoothed_ppmi"
    dim: int | None = None
    exponent: float = 0.5
    tolerance: float = 0.004

    kind: ClassVar[str]
    # The side by which cells are sorted on disk. Counts that are symmetric are in both orders at once.
    stored_by: ClassVar[Side] = Side.TARGET
    symmetric: ClassVar[bool] = False
    # A change to one of the first needs a recount; a change to one of the second takes effect at the next fit.
    counting_settings: ClassVar[tuple[str, ...]] = ()
    fitting_settings: ClassVar[tuple[str, ...]] = ("dim", "exponent", "tolerance", "subwords")

    def __post_init__(self) -> None:
        object.__setattr__(self, "weighting", str(Formula.parse(self.weighting)))
        if self.dim is not None:
            require_integer("dim", self.dim, 1, MOST_DIMENSIONS)
        require_number("exponent", self.exponent, 0, 2)
        require_number("tolerance", self.tolerance, 1e-4, 0.1)
        for name, value in vars(self).items():
            if isinstance(value, np.generic):
                object.__setattr__(self, name, value.item())

    @property
    def unit(self) -> int:
        """What one event adds to a stored count."""
        return 1

    @property
    def uses_subwords(self) -> bool:
        return False

    def default_dim(self, tokens: int) -> int:
        return min(300, max(50, round(tokens**0.5 / 30) * 10))

    def as_record(self) -> dict[str, Any]:
        return {"kind": self.kind} | {field.name: getattr(self, field.name) for field in fields(self)}

    def cell_table(self, space: str) -> Table:
        """`n` is in units, and `raw` in events whatever their distance."""
        columns = {self.stored_by.id: "INTEGER", self.stored_by.other.id: "INTEGER", "n": "BIGINT", "raw": "BIGINT"}
        return Table(f"{space}.cells", columns, sums=("n", "raw"), group_rows=_TILE_ROWS, tiled=True)

    def marginal_table(self, space: str, side: Side) -> Table:
        name = f"{space}.{Side.TARGET if self.symmetric else side}s"
        return Table(name, {"id": "INTEGER", "n": "BIGINT", "raw": "BIGINT"}, sums=("n", "raw"), group_rows=1 << 17)

    def tables(self, space: str) -> list[Table]:
        marginals = {table.name: table for table in (self.marginal_table(space, side) for side in Side)}
        return [self.cell_table(space), *marginals.values()]

    @abstractmethod
    def keys(self, version: Version, side: Side) -> Keys: ...

    @abstractmethod
    def key_query(self, relations: Relations, side: Side) -> str:
        """A SELECT of `id` and `key` for every key."""

    @abstractmethod
    def offered_query(self, relations: Relations, side: Side) -> str:
        """A SELECT of the `id` of each key that the space's own weights cover."""

    @abstractmethod
    def why_empty(self, version: Version) -> str:
        """Why the space has no weight, in words for its user."""
