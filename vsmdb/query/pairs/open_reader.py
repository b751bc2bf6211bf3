"""Reading a side of a pair-pattern space, where a key that is too rare to be offered can still be asked about."""

from typing import Any

import numpy as np

from vsmdb.count.pairs.keys import NumberedKeys
from vsmdb.count.pairs.weights import PairWeights
from vsmdb.query.reader import Probe, Query, Reader
from vsmdb.weight.space import Side
from vsmdb.weight.sparse import SparseRows, stacked


class OpenReader(Reader):
    """The probe of such a key is its word ids. Its weights are read, and folded in, when they are needed."""

    weights: PairWeights
    keys: NumberedKeys

    def parts(self, probe: Probe) -> tuple[int, ...]:
        return probe if isinstance(probe, tuple) else tuple(self.keys.parts[int(probe)].tolist())

    def _probe(self, key: Any, unknown: str, spelt: bool) -> Probe | None:
        if unknown == "skip" and (key is None or not self.keys.has_words_of(key)):
            return None
        parts = self.keys.parse(key)
        found = self.keys.id_of(parts)
        return parts if found is None else found

    def _all_stored(self, query: Query, probes: list[Probe], unknown: str) -> bool:
        return True

    def _rows_of(self, probes: list[Probe]) -> dict[Probe, np.ndarray]:
        rare = [probe for probe in probes if isinstance(probe, tuple)]
        rows = self._rare_rows(rare)
        return super()._rows_of(probes) | {probe: rows.row(place) for place, probe in enumerate(rare)}

    def _made_vectors(self, probes: list[Any]) -> np.ndarray:
        return self.model.project(self.side, self._rare_rows(probes))

    def _rare_rows(self, rare: list[tuple[int, ...]]) -> SparseRows:
        if self.side is Side.TARGET and rare:
            return self.weights.rows_of_pairs(np.array(rare, np.int32))
        return stacked([self.weights.row_of_pattern(pattern).entries for pattern in rare])
