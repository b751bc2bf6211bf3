"""Merging segments: DuckDB adds up the additive tables, and deleted documents are left behind."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from vsmdb.count.kinds import spaces_of
from vsmdb.runtime.arrow import from_numpy, table_of, to_numpy
from vsmdb.runtime.progress import progress
from vsmdb.runtime.threads import slices, stream
from vsmdb.storage.manifest import File, Files, Segment
from vsmdb.storage.parquet import TableWriter, holds_any, read_groups, stripe_ranges, stripe_rows, write_table
from vsmdb.storage.relations import accumulated
from vsmdb.storage.tables import ANNOTATIONS, DELETED, DOCUMENTS, POSTINGS, TOKENS, VOCABULARY, Table
from vsmdb.write.draft import Draft

_GROWTH = 3
_WORTH_KEEPING_BYTES = 1 << 22


def first_to_merge(sizes: Sequence[int]) -> int:
    """Where the parts to merge begin, so that each that stays is over three times the size of all after it.

    That leaves a logarithmic number of parts, and rewrites each row a logarithmic number of times.
    """
    return next(
        (first for first, size in enumerate(sizes) if size <= _GROWTH * sum(sizes[first + 1 :])), len(sizes) - 1
    )


def merge_small_segments(draft: Draft) -> None:
    merge_from(draft, first_to_merge([segment.size for segment in draft.manifest.segments]))


def merge_from(draft: Draft, first: int) -> None:
    """Replace the segments from `first` on by one."""
    kept, segments = draft.manifest.segments[:first], draft.manifest.segments[first:]
    if len(segments) < 2:
        return
    folder = draft.commit.new_folder()

    def files(table: Table) -> list[File]:
        return [file for segment in segments for file in segment.tables.get(table.name, ())]

    query = f"SELECT doc FROM {draft.version.relations.scan(DELETED, files(DELETED))} ORDER BY doc"
    deleted = to_numpy(draft.version.engine.table(query)["doc"])
    tables = {
        table.name: _without_deleted(draft, folder, table, files(table), deleted)
        for table in (DOCUMENTS, TOKENS, ANNOTATIONS)
    }
    in_kept = deleted[deleted < min((file.first for file in files(DOCUMENTS)), default=draft.manifest.next_doc)]
    tables[DELETED.name] = write_table(draft.commit, folder, DELETED, table_of({"doc": in_kept}))

    of_spaces = [table for name, settings in spaces_of(draft.manifest).items() for table in settings.tables(name)]
    for table in (VOCABULARY, POSTINGS, *of_spaces):
        tables[table.name] = add_up(draft, folder, table, [segment.tables.get(table.name, ()) for segment in segments])
    totals = (sum(segment.documents for segment in segments), sum(segment.tokens for segment in segments))
    draft.amend(segments=(*kept, Segment(*totals, tables)) if any(tables.values()) else kept)


def add_up(draft: Draft, folder: Path, table: Table, parts: Sequence[Files]) -> Files:
    """The sum of several versions of an additive table, one range of its first column at a time."""
    files = [file for part in parts for file in part]
    if sum(map(bool, parts)) < 2:
        return tuple(files)
    engine, relations, first = draft.version.engine, draft.version.relations, table.keys[0]
    order = ", ".join(table.order or table.keys)
    if table.order:
        writer = TableWriter(draft.commit, folder, table)
        for batch in engine.batches(
            f"{accumulated(table, relations.scan(table, files))} ORDER BY {order}", table.group_rows
        ):
            writer.write(pa.Table.from_batches([batch]))
        return writer.finish()

    def summed(ids: range) -> pa.Table:
        scan = relations.scan(table, (file for file in files if holds_any(ids, file.first, file.last)))
        within = f"(FROM {scan} WHERE {first} >= {ids.start} AND {first} < {ids.stop})"
        return engine.table(f"{accumulated(table, within)} ORDER BY {order}")

    stripe, ranges, written = stripe_rows(sum(file.rows for file in files)), stripe_ranges(files), []
    with progress(f"Merging {table.name}", len(ranges)) as advance, closing(stream(summed, ranges, 1)) as results:
        for rows in results:
            for part in slices(len(rows), len(rows) // max(round(len(rows) / stripe), 1) + 1):
                written += write_table(draft.commit, folder, table, rows[part])
            advance(1)
    return tuple(written)


def _without_deleted(draft: Draft, folder: Path, table: Table, files: list[File], deleted: np.ndarray) -> Files:
    """A table of documents' rows, in order. Large files that lose nothing stay as they are."""
    writer = TableWriter(draft.commit, folder, table)
    for file in files:
        if file.size >= _WORTH_KEEPING_BYTES and not holds_any(deleted, file.first, file.last):
            writer.adopt(file)
            continue
        for group in read_groups(draft.version.snapshot.path(file)):
            alive = np.flatnonzero(~np.isin(to_numpy(group["doc"]), deleted))
            writer.write(group if len(alive) == len(group) else group.take(from_numpy(alive)))
    return writer.finish()
