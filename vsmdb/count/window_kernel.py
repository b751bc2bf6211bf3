"""The combiner for windows: all events of a target in a batch are summed, so each cell leaves once, and in order."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from vsmdb.count.occurrences import Occurrences
from vsmdb.runtime.arrow import table_of
from vsmdb.runtime.bitmap import drain, mark, new_bitmap
from vsmdb.runtime.jit import kernel, prefetch
from vsmdb.storage.parquet import stripe_rows
from vsmdb.storage.stripes import Task
from vsmdb.weight.sparse import runs_of

_LOOKAHEAD = 12
_STRIPES_PER_TASK = 8


def window_tasks(occurrences: Occurrences, units: np.ndarray) -> list[Task]:
    """`units[d - 1]` is what an event at distance d adds to its cell."""
    batch, words = occurrences.batch, len(occurrences.batch.word_ids)
    most_cells = np.cumsum(np.minimum(batch.frequencies * 2 * len(units), words))
    stripe = stripe_rows(int(most_cells[-1]) // 2)
    arrangement = (occurrences.stream, occurrences.places, occurrences.starts, batch.word_ids, units, batch.sign)

    def task(targets: slice) -> Task:
        def run() -> Iterator[pa.Table]:
            types = {"target_id": np.int32, "context_id": np.int32, "n": np.int64, "raw": np.int64}
            columns = {name: np.empty(stripe + words, dtype) for name, dtype in types.items()}
            sums, target = np.zeros((words, 2), np.int64), targets.start
            while target < targets.stop:
                target, cells = _combine(*arrangement, target, targets.stop, stripe, sums, *columns.values())
                yield table_of({name: values[:cells] for name, values in columns.items()})

        return run

    return [task(targets) for targets in runs_of(most_cells, 2 * stripe * _STRIPES_PER_TASK)]


@kernel
def _combine(
    stream: np.ndarray,
    places: np.ndarray,
    starts: np.ndarray,
    word_ids: np.ndarray,
    units: np.ndarray,
    sign: int,
    first: int,
    stop: int,
    enough: int,
    sums: np.ndarray,
    targets: np.ndarray,
    contexts: np.ndarray,
    decayed: np.ndarray,
    raw: np.ndarray,
) -> tuple[int, int]:
    """Emit the rows of the words from `first` until there are `enough` cells; return the next word and the cells."""
    bits, blocks = new_bitmap(len(word_ids))
    out = 0
    for target in range(first, stop):
        for occurrence in range(starts[target], starts[target + 1]):
            ahead = np.int64(places[min(occurrence + _LOOKAHEAD, len(places) - 1)])
            prefetch(stream, ahead - 8)
            prefetch(stream, ahead + 8)
            for direction in (-1, 1):
                place = np.int64(places[occurrence])
                for unit in units:
                    place += direction
                    if stream[np.uint64(place)] < 0:
                        break
                    context = np.uint64(stream[np.uint64(place)])
                    mark(bits, blocks, context)
                    sums[context, 0] += unit
                    sums[context, 1] += 1
        start, out = out, drain(bits, blocks, contexts, out)
        for index in range(start, out):
            cell = np.uint64(index)
            context = np.uint64(contexts[cell])
            targets[cell], contexts[cell] = word_ids[target], word_ids[context]
            decayed[cell], raw[cell] = sign * sums[context, 0], sign * sums[context, 1]
            sums[context, 0], sums[context, 1] = 0, 0
        if out >= enough:
            return target + 1, out
    return stop, out
