"""From a batch of tokens to the additive tables of a segment. Adding and deleting differ only in sign."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from vsmdb.count.kind import SpaceKind
from vsmdb.count.kinds import spaces_of
from vsmdb.count.occurrences import Occurrences, Task
from vsmdb.runtime.arrow import table_of
from vsmdb.runtime.budget import Budget
from vsmdb.runtime.progress import progress
from vsmdb.runtime.threads import run_all, slices
from vsmdb.storage.manifest import Files
from vsmdb.storage.parquet import write_table
from vsmdb.storage.sql import statement
from vsmdb.storage.tables import POSTINGS, VOCABULARY, Table
from vsmdb.weight.space import Side
from vsmdb.write.draft import Draft

_SLICE = 1 << 18
_MOST_BATCH_TOKENS = 1 << 29  # places in a batch are 32-bit


def batch_tokens(budget: Budget) -> int:
    """Counting visits a mapped batch at random, so the batch should fit in a cache the size of the budget."""
    return min(budget.total // 4, _MOST_BATCH_TOKENS)


def word_frequencies(words: np.ndarray, size: int) -> np.ndarray:
    frequencies = np.zeros(size, np.int64)
    for part in slices(len(words), max(_SLICE, size)):
        frequencies += np.bincount(words[part], minlength=size)
    return frequencies


def renumber(words: np.ndarray, numbers: np.ndarray, threads: int) -> None:
    run_all(lambda part: np.copyto(words[part], numbers.take(words[part])), slices(len(words), _SLICE), threads)


def count_segment(
    draft: Draft, folder: Path, occurrences: Occurrences, words: pa.Array, by_word: np.ndarray
) -> dict[str, Files]:
    """The postings, the vocabulary and every space. `words` are sorted, and `by_word` has their numbers."""
    batch = occurrences.batch
    postings = _write_tasks(draft, folder, POSTINGS, occurrences.posting_tasks())
    counts = {"n": batch.frequencies, "docs": occurrences.doc_frequencies}
    columns = {"word_id": batch.word_ids[by_word], "word": words} | {
        k: v[by_word] * batch.sign for k, v in counts.items()
    }
    vocabulary = write_table(draft.commit, folder, VOCABULARY, table_of(columns))
    spaces = count_spaces(draft, folder, occurrences, spaces_of(draft.manifest))
    return {POSTINGS.name: postings, VOCABULARY.name: vocabulary} | spaces


def count_spaces(
    draft: Draft, folder: Path, occurrences: Occurrences, spaces: Mapping[str, SpaceKind]
) -> dict[str, Files]:
    tables = {}
    for name, settings in spaces.items():
        cell_table = settings.cell_table(name)
        tables[cell_table.name] = cells = _write_tasks(draft, folder, cell_table, settings.cell_tasks(occurrences))
        scan = draft.version.relations.scan(cell_table, cells)
        for side in Side:
            if (table := settings.marginal_table(name, side)).name not in tables:
                rows = draft.version.engine.table(statement("space/marginals", axis=side.id, cells=scan))
                tables[table.name] = write_table(draft.commit, folder, table, rows)
    return tables


def _write_tasks(draft: Draft, folder: Path, table: Table, tasks: list[Task]) -> Files:
    with progress(f"Counting {table.name}", len(tasks)) as advance:

        def write(task: Task) -> Files:
            files = tuple(file for stripe in task() for file in write_table(draft.commit, folder, table, stripe))
            advance(1)
            return files

        return tuple(file for files in run_all(write, tasks, draft.version.budget.threads) for file in files)
