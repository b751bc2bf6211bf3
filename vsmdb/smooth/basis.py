"""An orthonormal basis that grows a panel at a time, in memory or in a mapped file."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from vsmdb.runtime.threads import run_all, slices
from vsmdb.smooth.product import PANEL
from vsmdb.storage.scratch import Scratch

Result = TypeVar("Result")

_LEAST_SLAB, _MOST_SLABS = 2048, 24
_WELL_CONDITIONED = 30
_RESOLVED = 1e-3


class Basis:
    """Work is cut into slabs of coordinates that do not depend on the threads, so neither does the result."""

    def __init__(self, length: int, capacity: int, scratch: Scratch, threads: int) -> None:
        self.vectors = scratch.array((capacity, length), np.float32)
        self.size = 0
        self._slabs = slices(length, max(_LEAST_SLAB, -(-length // _MOST_SLABS)))
        self._threads = threads
        self._random = np.random.default_rng(0)

    def append(self, panel: np.ndarray) -> None:
        def copy(slab: slice) -> None:
            for part in slices(slab.stop - slab.start, 256):  # a transpose that stays in the cache
                self.vectors[self.size : self.size + PANEL, slab][:, part] = panel[slab][part].T

        self._each(copy)
        self.size += PANEL

    def orthonormalise(self, panel: np.ndarray, recent: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """Make `panel` orthonormal and orthogonal to the basis; it was `vectors.T @ along + panel @ beyond`.

        Most of it is known to lie along the vectors from `recent` on. Directions shorter than `noise` times its
        length are replaced by random ones.
        """
        along = self._project_out(panel, recent)
        along += self._project_out(panel, 0)
        beyond, settled = self._normalise(panel, noise * np.abs(along).max(initial=0))
        while not settled:
            along += self._project_out(panel, 0) @ beyond
            correction, settled = self._normalise(panel, 2 * _RESOLVED)
            beyond = correction @ beyond
        return along, beyond

    def combine(self, coefficients: np.ndarray, out: np.ndarray) -> None:
        """Set the columns of `out`, which may be the basis's own memory, to combinations of the vectors."""
        coefficients = np.ascontiguousarray(coefficients, np.float32)

        def multiply(slab: slice) -> None:
            out[slab] = self.vectors[: self.size, slab].T @ coefficients

        run_all(multiply, slices(len(out), _LEAST_SLAB), self._threads)

    def _project_out(self, panel: np.ndarray, first: int) -> np.ndarray:
        along, vectors = np.zeros((self.size, PANEL)), self.vectors[first : self.size]
        if len(vectors):
            along[first:] = shares = sum(self._each(lambda slab: vectors[:, slab] @ panel[slab]))
            self._each(lambda slab: np.subtract(panel[slab], vectors[:, slab].T @ shares, out=panel[slab]).size)
        return along

    def _normalise(self, panel: np.ndarray, shortest: float) -> tuple[np.ndarray, bool]:
        gram = np.sum(self._each(lambda slab: panel[slab].T @ panel[slab]), axis=0, dtype=np.float64)
        squares, axes = np.linalg.eigh(gram)
        # A float32 Gram matrix cannot resolve lengths far below the greatest: those are scaled up for another round.
        lengths = np.sqrt(np.maximum(squares, squares[-1] * _RESOLVED**2))
        lost = lengths <= shortest
        lengths[lost] = 0
        scaled = (axes / np.where(lost, np.inf, lengths)).astype(np.float32)
        self._each(lambda slab: np.copyto(panel[slab], panel[slab] @ scaled))
        for column in np.flatnonzero(lost):
            panel[:, column] = self._random.standard_normal(len(panel), np.float32) / np.sqrt(len(panel))
        return lengths[:, None] * axes.T, bool(lengths[0] * _WELL_CONDITIONED > lengths[-1])

    def _each(self, work: Callable[[slice], Result]) -> list[Result]:
        return run_all(work, self._slabs, self._threads)
