"""Reading single row groups of a table, for look-ups that must not scan."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vsmdb.runtime.arrow import to_numpy
from vsmdb.storage.parquet import explained_damage, holds_any, reading
from vsmdb.storage.tables import Table
from vsmdb.storage.version import Version


class _Footer:
    def __init__(self, path: Path) -> None:
        with reading(path) as file:
            self.metadata: pq.FileMetaData = file.metadata
        self._spans: dict[int, np.ndarray] = {}

    def holding(self, column: int, ids: np.ndarray) -> np.ndarray:
        """Which row groups may have one of the sorted `ids` in a column."""
        if column not in self._spans:
            groups = map(self.metadata.row_group, range(self.metadata.num_row_groups))
            spans = (group.column(column).statistics for group in groups)
            self._spans[column] = np.array([(span.min_raw, span.max_raw) for span in spans]).T
        firsts, lasts = self._spans[column]
        return np.searchsorted(ids, np.asarray(firsts)) < np.searchsorted(ids, np.asarray(lasts), side="right")


class RowGroup(NamedTuple):
    path: Path
    file: pq.ParquetFile  # closed when its last group is let go
    number: int

    def read(self, *columns: str) -> pa.Table:
        with explained_damage(self.path):
            return self.file.read_row_group(self.number, columns, use_threads=False)

    def arrays(self, *columns: str) -> list[np.ndarray]:
        return list(map(to_numpy, self.read(*columns).columns))


def groups_holding(version: Version, table: Table, ids: np.ndarray, second: int | None = None) -> Iterator[RowGroup]:
    """In order, the row groups that may have one of the sorted `ids` in the first column, and `second` in the next."""
    for files in version.relations.files_by_segment(table):
        for file in (file for file in files if holds_any(ids, file.first, file.last)):
            path, footer = version.snapshot.path(file), version.snapshot.load(file, _Footer)
            wanted = footer.holding(0, ids) & (second is None or footer.holding(1, np.array([second])))
            parquet = pq.ParquetFile(pa.memory_map(str(path)), metadata=footer.metadata, pre_buffer=False)
            yield from (RowGroup(path, parquet, number) for number in np.flatnonzero(wanted).tolist())
