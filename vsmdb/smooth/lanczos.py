"""The leading eigenvectors of A A' by block Lanczos (Golub and Underwood 1977), with thick restarts.

Each step reads the matrix twice, in blocks of rows, and adds 64 vectors to a fully reorthogonalised basis.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vsmdb.errors import FitError
from vsmdb.runtime.progress import progress
from vsmdb.smooth.basis import Basis
from vsmdb.smooth.product import PANEL
from vsmdb.storage.scratch import Scratch

# Relative to the greatest eigenvalue, what float32 products cannot tell from zero.
NOISE = 1e-6
_MOST_STEPS = 1000


class Eigenpairs(NamedTuple):
    values: np.ndarray  # descending, without those that are zero
    vectors: np.ndarray  # a column each
    residual: float


def basis_capacity(wanted: int) -> int:
    return PANEL * -(-max(5 * wanted, wanted + 768) // PANEL)


def leading_eigenpairs(
    apply: Callable[[np.ndarray], None],
    panel: np.ndarray,
    wanted: int,
    tolerance: float,
    scratch: Scratch,
    threads: int,
) -> Eigenpairs:
    """`apply` multiplies a panel by the matrix in place, and `panel` is where to start.

    The residual is the root mean square of |A A' u - s² u| / s² over the wanted pairs.
    """
    capacity = basis_capacity(wanted)
    basis = Basis(len(panel), capacity, scratch, threads)
    projected = np.zeros((capacity, capacity), np.float32)  # the upper triangle of basis' A A' basis
    basis.orthonormalise(panel, 0, NOISE)
    coupled, checks = 0, _Checks(wanted, tolerance)
    with progress("Factorising", unit="vectors") as advance:
        for step in range(1, _MOST_STEPS):
            basis.append(panel)
            apply(panel)
            along, beyond = basis.orthonormalise(panel, coupled, NOISE)
            size, coupled = basis.size, basis.size - PANEL
            projected[:size, coupled:size] = along
            advance(PANEL)
            if step < checks.next_step and size < capacity:
                continue

            values, mixes = _descending_eigenpairs(projected[:size, :size])
            rank = int(np.sum(values[:wanted] > NOISE * values[0]))
            errors = np.linalg.norm(beyond @ mixes[coupled:, :rank], axis=0) / values[:rank]
            residual = float(np.sqrt(np.mean(errors**2)))
            if residual <= tolerance:
                vectors = scratch.array((len(panel), rank), np.float32)
                basis.combine(mixes[:, :rank], vectors)
                return Eigenpairs(values[:rank].astype(np.float64), vectors, residual)
            checks.record(step, residual)
            if size == capacity:
                kept = PANEL * (wanted // PANEL + 3)
                basis.combine(mixes[:, :kept], basis.vectors[:kept].T)
                basis.size, coupled = kept, 0
                projected[:] = 0
                projected[:kept, :kept] = np.diag(values[:kept])
    raise FitError(f"the SVD did not reach a tolerance of {tolerance:g}; raise it, or lower dim")


def _descending_eigenpairs(upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.linalg import eigh

    values, vectors = eigh(upper, lower=False, driver="evd", check_finite=False)
    return values[::-1], vectors[:, ::-1]


class _Checks:
    """When to test for convergence next. A test costs about as much as a step, so the rate so far decides."""

    def __init__(self, wanted: int, tolerance: float) -> None:
        self.next_step = 2 * wanted // PANEL + 2
        self._tolerance = tolerance
        self._last: tuple[int, float] | None = None

    def record(self, step: int, residual: float) -> None:
        # Convergence speeds up as it goes, so the forecast errs early.
        rate = math.log(self._last[1] / residual) / (step - self._last[0]) if self._last else 0.5
        steps = math.log(residual / self._tolerance) / max(1.2 * rate, 0.1)
        self.next_step, self._last = step + min(max(round(steps), 1), 8), (step, residual)
