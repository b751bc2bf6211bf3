"""Cosines between rows of weights."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from vsmdb.query.objectives import Objective
from vsmdb.query.ranking import contenders
from vsmdb.runtime.threads import run_all
from vsmdb.weight.space import Side
from vsmdb.weight.sparse import positions_in, runs_of
from vsmdb.weight.weights import Weights

_WORTH_A_THREAD = 1 << 19  # entries


def unit_weights(row: np.ndarray) -> np.ndarray:
    weights = row["weight"].astype(np.float64)
    return weights / max(np.sqrt(np.square(weights).sum()), 1e-300)


def shares_of_cosine(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members that two rows share, and what each adds to their cosine."""
    shared, in_a, in_b = np.intersect1d(a["member"], b["member"], assume_unique=True, return_indices=True)
    return shared, unit_weights(a)[in_a] * unit_weights(b)[in_b]


class SparseSearch:
    def __init__(self, weights: Weights, side: Side) -> None:
        self._weights, self._side = weights, side

    def best(
        self,
        rows: Sequence[np.ndarray],
        objective: Objective,
        k: int | None,
        excluded: Sequence[int],
        allowed: np.ndarray | None,
        threads: int,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ids and scores that include the best k. Keys that score 0 have nothing in common with the query."""
        ids = self._weights.ids(self._side)
        cosines = np.array([self._dot_products(row, threads) * self._inverse_norms for row in rows])
        scores = objective.sparse(cosines)
        for own in excluded:
            scores[ids.searchsorted(own, "left") : ids.searchsorted(own, "right")] = 0
        if allowed is not None:
            scores *= allowed[ids]
        found, scores = contenders(np.where(scores == 0, -np.inf, scores), scores.take, k)
        return ids[found], scores

    def _dot_products(self, row: np.ndarray, threads: int) -> np.ndarray:
        from vsmdb.query.sparse_kernel import dot_products

        matrix, columns, weights = (
            self._weights.matrix(self._side.other),
            self._columns[row["member"]],
            unit_weights(row),
        )
        work = np.cumsum(matrix.starts[columns + 1] - matrix.starts[columns])
        parts = list(runs_of(work, max(int(work.max(initial=0)) // threads + 1, _WORTH_A_THREAD))) or [slice(0)]
        size = len(self._inverse_norms)
        first, *others = run_all(lambda part: dot_products(columns[part], weights[part], *matrix, size), parts, threads)
        return sum(others, first)

    @cached_property
    def _columns(self) -> np.ndarray:
        return positions_in(self._weights.ids(self._side.other), len(self._weights.keys(self._side.other).counts))

    @cached_property
    def _inverse_norms(self) -> np.ndarray:
        return 1 / np.maximum(self._weights.norms(self._side), 1e-300)
