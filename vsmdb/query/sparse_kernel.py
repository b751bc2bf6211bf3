"""One sparse row against all others, through the columns that it touches."""

import numpy as np

from vsmdb.runtime.jit import kernel


@kernel
def dot_products(
    columns: np.ndarray, weights: np.ndarray, starts: np.ndarray, entries: np.ndarray, size: int
) -> np.ndarray:
    out = np.zeros(size)
    for index, column in enumerate(columns):
        weight = np.float64(weights[index])
        for item in range(starts[column], starts[column + 1]):
            entry = entries[np.uint64(item)]
            if np.uint64(entry.member) < np.uint64(size):
                out[np.uint64(entry.member)] += weight * entry.weight
    return out
