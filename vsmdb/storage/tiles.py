"""Cutting a stripe of cells into tiles, so that a filter on either id skips most row groups.

A file holds a range of the first id. Its row groups split the range of the second, and each stays sorted.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from vsmdb.runtime.arrow import table_of, to_numpy
from vsmdb.runtime.jit import kernel


def tiles(rows: pa.Table, tile_rows: int) -> Iterator[pa.Table]:
    columns = {name: to_numpy(rows[name]) for name in rows.column_names}
    second = columns[rows.column_names[1]]
    sample = np.sort(second[::61])
    count = -(-len(rows) // tile_rows)
    cuts = np.unique(sample[np.arange(1, count) * len(sample) // count])
    order, bounds = _order_by_band(second, cuts)
    for start, stop in pairwise(bounds):
        if start < stop:
            yield table_of({name: _gathered(values, order[start:stop]) for name, values in columns.items()})


@kernel
def _order_by_band(ids: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bands = np.zeros(len(ids), np.uint8)
    bounds = np.zeros(len(cuts) + 2, np.int64)
    for band, cut in enumerate(cuts):
        below = 0
        for row in range(len(ids)):
            bands[row] += ids[row] >= cut
            below += ids[row] < cut
        bounds[band + 1] = below
    bounds[-1] = len(ids)
    order, fill = np.empty(len(ids), np.uint32), bounds.astype(np.uint64)
    for row in range(len(ids)):
        order[fill[bands[row]]] = row
        fill[bands[row]] += np.uint64(1)
    return order, bounds


@kernel
def _gathered(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    gathered = np.empty(len(order), values.dtype)
    for row in range(len(order)):
        gathered[row] = values[order[row]]
    return gathered
