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
from vsmdb.weight.sparse import SparseRows, positions_in
from vsmdb.weight.weights import Weights

FACTORS = {Side.TARGET: "left", Side.CONTEXT: "right"}

_LEAST_CAPTURED = 0.01  # of a row's length; less is the solver's error, not a direction
_SLAB = 4096


def scaled(projections: np.ndarray, norms: np.ndarray, singular_values: np.ndarray, exponent: float) -> np.ndarray:
    """U S^exponent from rows of U S, with zeros where the factors hold next to nothing of a row of that norm."""
    captured = lengths(projections) > _LEAST_CAPTURED * norms
    return projections * (singular_values ** (exponent - 1)).astype(np.float32) * captured[:, None]


def centred(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return unit_rows(unit_rows(vectors) - centre) * (lengths(vectors) > 0)[:, None]


class Model:
    def __init__(self, weights: Weights, fit: Fit) -> None:
        self.fit = fit
        self._weights = weights
        self._version = weights.version
        self._memo = Memo()

    def array(self, name: str) -> ChunkedArray:
        arrays = self.fit.factors.arrays | (self.fit.spelling.arrays if self.fit.spelling else {})
        return self._memo.get(name, lambda: ChunkedArray.mapped(self._version.snapshot, arrays[name]))

    def layers(self, side: Side) -> Layers:
        if side is Side.TARGET:
            return self._memo.get(
                side, lambda: Layers.stored(self._version.snapshot, self.fit.layers, self._weights.keys(side))
            )
        return self._memo.get(side, self._context_layers)

    def fold_in(self, ids: np.ndarray, scratch: Scratch) -> np.ndarray:
        """Vectors of sorted target `ids` from their present weights, on the stored factors (Deerwester et al. 1990)."""
        vectors, done = scratch.array((len(ids), self.fit.dimensions), np.float32), 0
        for block, rows in self._weights.rows(Side.TARGET, ids):
            vectors[done : done + len(block)] = self.project(Side.TARGET, rows)
            done += len(block)
        self.add_spelling(ids, vectors)
        return vectors

    def project(self, side: Side, rows: SparseRows) -> np.ndarray:
        owners, weights = rows.owners(), rows.entries["weight"]
        members = self.fitted_positions(side.other)[rows.entries["member"]]
        projections = weighted_sums(self.array(FACTORS[side.other]), owners, members, weights, rows.height)
        norms = np.sqrt(np.bincount(owners, weights**2, rows.height))
        return scaled(projections, norms, self.array("singular_values").whole(), self.fit.exponent)

    def add_spelling(self, ids: np.ndarray, vectors: np.ndarray) -> None:
        """Blend the targets' vectors, in place, with those of their n-grams, if the fit has subwords."""
        if not self.fit.spelling:
            return
        keys, centre = self._weights.keys(Side.TARGET), self.array("centre").whole()

        def blend(slab: slice) -> None:
            spelt = self.from_spelling(keys.names(ids[slab]), self.fitted_positions(Side.TARGET)[ids[slab]])
            vectors[slab] = centred(vectors[slab], centre) + SPELLING_SHARE * spelt

        # A word brings some ten n-grams of its own, each with a vector and a working copy.
        budget = self._version.budget
        step = max(256, min(budget.share(0.3) // (budget.threads * 40 * vectors.strides[0]), 4 * _SLAB))
        run_all(blend, slices(len(ids), step), budget.threads)

    def from_spelling(self, words: Sequence[str], own_rows: np.ndarray | None = None) -> np.ndarray:
        index = (self.array(name) for name in ("ngram_hash", "ngram_row", "plain"))
        return spelling_vectors(
            words, np.full(len(words), -1) if own_rows is None else own_rows, *index, present=self.present_targets()
        )

    def present_targets(self) -> np.ndarray:
        """By row of the left factor, whether the space still offers its key."""
        keys, fitted = self._weights.keys(Side.TARGET), self.array("target_id")
        return self._memo.get("present", lambda: np.append(keys.counts, 0)[keys.from_lasting(fitted.whole())] > 0)

    def fitted_positions(self, side: Side) -> np.ndarray:
        """By id, a key's row in its factor, or -1."""
        keys, fitted = self._weights.keys(side), self.array(side.id)
        # The last place takes the keys that have no id any more.
        return self._memo.get(
            side.id + "s", lambda: positions_in(keys.from_lasting(fitted.whole()), len(keys.counts) + 1)
        )

    def _context_layers(self) -> Layers:
        """Few users ask for the transpose, so it is brought up to date here and not in every commit."""
        keys, scratch, threads = (
            self._weights.keys(Side.CONTEXT),
            self._version.scratch(0.1),
            self._version.budget.threads,
        )
        singular_values = self.array("singular_values").whole()
        if self.fit.changed_tokens:
            ids, norms = self._weights.ids(Side.CONTEXT), self._weights.norms(Side.CONTEXT)
            vectors = self._project_all_contexts(scratch, threads)
        else:
            ids, norms = keys.from_lasting(self.array("context_id").whole()), self.array("context_norm").whole()
            vectors = scratch.array(self.array("right").shape, np.float32)
            for part, chunk in self.array("right").parts():
                np.multiply(chunk, singular_values.astype(np.float32), out=vectors[part])
        for slab in slices(len(ids), _SLAB):
            vectors[slab] = scaled(vectors[slab], norms[slab], singular_values, self.fit.exponent)
        return Layers([Layer.of(ids, keys.counts[ids], vectors, scratch)])

    def _project_all_contexts(self, scratch: Scratch, threads: int) -> np.ndarray:
        from vsmdb.smooth.product import PANEL, multiply

        columns, left = self._weights.matrix(Side.CONTEXT), self.array("left")
        fitted = self.fitted_positions(Side.TARGET)[self._weights.ids(Side.TARGET)]
        panel, product = (scratch.array((height, PANEL), np.float32) for height in (len(fitted), columns.height))
        projections = scratch.array((columns.height, self.fit.dimensions), np.float32)
        for part in slices(self.fit.dimensions, PANEL):
            panel[:] = 0
            for rows in np.array_split(np.flatnonzero(fitted >= 0), len(fitted) // _SLAB + 1):
                panel[rows, : part.stop - part.start] = left.take(fitted[rows])[:, part]
            multiply(columns, panel, product, threads)
            projections[:, part] = product[:, : part.stop - part.start]
        return projections
