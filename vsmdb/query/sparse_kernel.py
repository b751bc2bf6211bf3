"""One sparse row against all others, through the columns that it touches."""

import numpy as np

from vsmdb.runtime.jit import kernel


@kernel
def dot_products(
    columns: np.ndarray, weights: np.ndarray, starts: np.ndarray, entries: np.ndarray, out: np.ndarray
) -> None:
    size = np.uint64(len(out))
    for index, column in enumerate(columns):
        weight = np.float64(weights[index])
        for item in range(starts[column], starts[column + 1]):
            entry = entries[np.uint64(item)]
            if np.uint64(entry.member) < size:
                out[np.uint64(entry.member)] += weight * entry.weight
