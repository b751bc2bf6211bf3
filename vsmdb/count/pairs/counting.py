"""Counting links. A combiner sums those around a block of occurrences, and DuckDB adds up blocks and marginals."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from vsmdb.count.occurrences import Occurrences
from vsmdb.count.pairs.link_kernels import BACK, BETWEEN, FIRST, LAST, WORD, distinct_rows, links_around, mark_breaks
from vsmdb.count.pairs.tables import PairTables
from vsmdb.count.pairs.views import generalised
from vsmdb.runtime.arrow import table_of
from vsmdb.runtime.threads import slices
from vsmdb.storage.manifest import Files
from vsmdb.storage.relations import accumulated
from vsmdb.storage.sql import statement
from vsmdb.storage.stripes import StripeWriter, Task
from vsmdb.storage.tables import Table
from vsmdb.weight.sparse import runs_of

Columns = dict[str, np.ndarray]

_BLOCK_PLACES = 1 << 17
_BYTES_PER_PLACE = 1200  # of a block that has grown threefold, at eight links a place


def count_links(
    tables: PairTables, occurrences: Occurrences, is_stop: np.ndarray, between: int, writer: StripeWriter
) -> dict[str, Files]:
    batch, lengths = occurrences.batch, range(between + 1)
    breaks = writer.version.scratch(0.05).array(occurrences.stream.shape, np.bool_)
    mark_breaks(batch.gaps, breaks)
    budget = writer.version.budget
    block = min(_BLOCK_PLACES, budget.share(0.4) // (budget.threads * _BYTES_PER_PLACE))

    def tasks(
        table: Table, filed: Callable[[np.ndarray], Columns], frequencies: np.ndarray, reaches: list[tuple[int, int]]
    ) -> list[Task]:
        def combined(places: np.ndarray) -> pa.Table:
            links = links_around(occurrences.stream, breaks, is_stop, batch.word_ids, places, np.array(reaches))
            columns, n = distinct_rows(links)
            in_between = {f"w{slot + 1}": columns[BETWEEN + slot] for slot in range(3)}
            return table_of(filed(columns) | in_between | {"n": n * batch.sign}).select(list(table.columns))

        def run(words: slice) -> Iterator[pa.Table]:
            places = occurrences.places[occurrences.starts[words.start] : occurrences.starts[words.stop]]
            if frequencies[words].sum() <= 3 * block:
                return iter([combined(places[np.repeat(frequencies[words] > 0, batch.frequencies[words])])])
            # One frequent word can have more links than fit in memory.
            blocks = (each for part in slices(len(places), block) for each in combined(places[part]).to_batches())
            links = pa.RecordBatchReader.from_batches(combined(places[:0]).schema, blocks)
            return writer.stripes(table, accumulated(table, "links"), 2 * len(batch.words), links=links)

        return [partial(run, words) for words in runs_of(np.cumsum(frequencies), block)] if reaches else []

    # How far before and after an occurrence the two ends of a link lie.
    as_end = [reach for length in lengths for reach in ((0, length + 1), (length + 1, 0))]
    as_filler = [(slot, length + 1 - slot) for length in lengths for slot in range(1, length + 1)]
    cells = writer.write(tables.cells, tasks(tables.cells, _under_an_end, batch.frequencies * ~is_stop, as_end))
    fillers = writer.write(tables.fillers, tasks(tables.fillers, _under_a_filler, batch.frequencies, as_filler))
    return {tables.cells.name: cells, tables.fillers.name: fillers} | _marginals(tables, cells, fillers, writer)


def _under_an_end(links: np.ndarray) -> Columns:
    flipped = links[BACK] > 0
    return {"x": links[WORD], "y": np.where(flipped, links[FIRST], links[LAST]), "flipped": flipped.view(np.int8)}


def _under_a_filler(links: np.ndarray) -> Columns:
    return {"word": links[WORD], "slot": links[BACK].astype(np.int8), "x": links[FIRST], "y": links[LAST]}


def _marginals(tables: PairTables, cells: Files, fillers: Files, writer: StripeWriter) -> dict[str, Files]:
    def of_pairs(links: str) -> str:
        return statement("pairs/pair_marginals", links=links)

    def of_patterns(links: str) -> str:
        return statement("pairs/pattern_marginals", patterns=generalised(links))

    wordless = statement("pairs/wordless_marginals", cells=writer.version.relations.scan(tables.cells, cells))
    contexts = [
        lambda: writer.stripes(tables.contexts, wordless, 0),
        *writer.by_range(tables.contexts, tables.fillers, fillers, of_patterns),
    ]
    targets = writer.by_range(tables.targets, tables.cells, cells, of_pairs)
    return {
        table.name: writer.write(table, tasks)
        for table, tasks in [(tables.targets, targets), (tables.contexts, contexts)]
    }
