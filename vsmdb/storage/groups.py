"""Reading single row groups of a table, for look-ups that must not scan."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vsmdb.storage.parquet import holds_any, reading
from vsmdb.storage.tables import Table
from vsmdb.storage.version import Version


class _Footer:
    def __init__(self, path: Path) -> None:
        with reading(path) as file:
            self.metadata: pq.FileMetaData = file.metadata
        spans = [self.metadata.row_group(group).column(0).statistics for group in range(self.metadata.num_row_groups)]
        self.firsts, self.lasts = np.array([(span.min_raw, span.max_raw) for span in spans]).T


def groups_holding(version: Version, table: Table, ids: np.ndarray, columns: Sequence[str]) -> Iterator[pa.Table]:
    """In order, the row groups of all segments whose first column may hold one of the sorted `ids`."""
    for files in version.relations.files_by_segment(table):
        for file in (file for file in files if holds_any(ids, file.first, file.last)):
            footer = version.snapshot.load(file, _Footer)
            wanted = np.flatnonzero(ids.searchsorted(footer.firsts) < ids.searchsorted(footer.lasts, side="right"))
            with reading(version.snapshot.path(file), footer.metadata) as parquet:
                for group in wanted.tolist():
                    yield parquet.read_row_group(group, columns, use_threads=False)
