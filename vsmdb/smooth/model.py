"""A fitted space: its stored factors, and how a key's row of weights becomes its vector."""

from collections.abc import Sequence

import numpy as np

from vsmdb.runtime.memo import Memo
from vsmdb.runtime.threads import run_all, slices
from vsmdb.smooth.layers import Layer, Layers, lengths, unit_rows
from vsmdb.smooth.subwords import SPELLING_SHARE, spelling_vectors
from vsmdb.smooth.sums import weighted_sums
from vsmdb.storage.arrays import ChunkedArray
from vsmdb.storage.manifest import Fit
from vsmdb.storage.scratch import Scratch
from vsmdb.weight.space import Side
from vsmdb.weight.sparse import positions_in
from vsmdb.weight.weights import Weights

FACTORS = {Side.TARGET: "left", Side.CONTEXT: "right"}

_REMAKE_AT = 0.25
_LEAST_CAPTURED = 0.01  # of a row's length; less is the solver's error, not a direction
_SLAB = 4096


def has_moved(before: np.ndarray, change: np.ndarray) -> np.ndarray:
    """Whether a change in a key's count is enough for a new vector."""
    return (change != 0) & (np.abs(change) >= _REMAKE_AT * before)


def scaled(projections: np.ndarray, norms: np.ndarray, singular_values: np.ndarray, exponent: float) -> np.ndarray:
    """U S^exponent from rows of U S, with zeros where the factors hold next to nothing of a row of that norm."""
    captured = lengths(projections) > _LEAST_CAPTURED * norms
    return projections * (singular_values ** (exponent - 1)).astype(np.float32) * captured[:, None]


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return unit_rows(unit_rows(vectors) - centre) * vectors.any(axis=1)[:, None]


class Model:
    def __init__(self, weights: Weights, fit: Fit) -> None:
        self.fit = fit
        self._weights = weights
        self._version = weights.version
        self._memo = Memo()

    def array(self, name: str) -> ChunkedArray:
        return self._memo.get(name, lambda: ChunkedArray.mapped(self._version.snapshot, self.fit.factors.arrays[name]))

    def layers(self, side: Side) -> Layers:
        if side is Side.TARGET:
            return self._memo.get(side, lambda: Layers.stored(self._version.snapshot, self.fit.layers))
        return self._memo.get(side, self._context_layers)

    def fold_in(self, side: Side, ids: np.ndarray, scratch: Scratch) -> np.ndarray:
        """Vectors for the sorted `ids` from their present weights, on the stored factors (Deerwester et al. 1990)."""
        factor, singular_values = self.array(FACTORS[side.other]), self.array("singular_values").whole()
        fitted = self.fitted_positions(side.other)
        vectors, done = scratch.array((len(ids), len(singular_values)), np.float32), 0
        for block, rows in self._weights.rows(side, ids):
            owners, weights = rows.owners(), rows.entries["weight"]
            projections = weighted_sums(factor, owners, fitted[rows.entries["member"]], weights, len(block))
            norms = np.sqrt(np.bincount(owners, weights**2, len(block)))
            vectors[done : done + len(block)] = scaled(projections, norms, singular_values, self.fit.exponent)
            done += len(block)
        if side is Side.TARGET:
            self.add_spelling(ids, vectors)
        return vectors

    def add_spelling(self, ids: np.ndarray, vectors: np.ndarray) -> None:
        """Blend the targets' vectors, in place, with those of their n-grams, if the fit has subwords."""
        if not self.fit.subwords:
            return
        keys, centre = self._weights.keys(Side.TARGET), self.array("centre").whole()

        def blend(slab: slice) -> None:
            rows = slab.start + np.flatnonzero(keys.counts[ids[slab]])
            vectors[rows] = centred(vectors[rows], centre) + SPELLING_SHARE * self.from_spelling(keys.names(ids[rows]))

        # A word brings some ten n-grams of its own, each with a vector and a working copy.
        budget = self._version.budget
        step = max(256, min(budget.share(0.3) // (budget.threads * 40 * vectors.strides[0]), 4 * _SLAB))
        run_all(blend, slices(len(ids), step), budget.threads)

    def from_spelling(self, words: Sequence[str]) -> np.ndarray:
        return spelling_vectors(words, self.array("ngram_hash"), self.array("ngram_row"), self.array("plain"))

    def fitted_positions(self, side: Side) -> np.ndarray:
        """By id, a key's row in its factor, or -1."""
        return positions_in(self.array(side.id).whole(), len(self._weights.keys(side).counts))

    def _context_layers(self) -> Layers:
        """Few users ask for the transpose, so it is brought up to date here and not in every commit."""
        counts, scratch = self._weights.keys(Side.CONTEXT).counts, self._version.scratch(0.1)
        ids = np.flatnonzero(counts).astype(np.int32)
        positions = self.fitted_positions(Side.CONTEXT)[ids]
        before = np.append(self.array("context_n").whole(), 0)[positions]
        stale = has_moved(before, counts[ids] - before)
        singular_values, norms = self.array("singular_values").whole(), self.array("context_norm").whole()
        vectors = scratch.array((len(ids), len(singular_values)), np.float32)
        for slab in slices(len(ids), _SLAB):
            rows = np.maximum(positions[slab], 0)
            projections = self.array("right").take(rows) * singular_values.astype(np.float32)
            vectors[slab] = scaled(projections, norms[rows], singular_values, self.fit.exponent)
        vectors[stale] = self.fold_in(Side.CONTEXT, ids[stale], scratch)
        return Layers([Layer.of(ids, counts[ids], vectors, scratch)])
