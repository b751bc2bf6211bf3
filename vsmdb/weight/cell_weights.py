"""Reading the weights of a space that stores each cell under the ids of its target and context."""

import numpy as np

from vsmdb.runtime.arrow import table_of
from vsmdb.storage.cache import Arrays, Lease
from vsmdb.storage.manifest import File
from vsmdb.storage.parquet import holds_any
from vsmdb.storage.tables import Table
from vsmdb.weight.cell_views import CellSql
from vsmdb.weight.space import Side
from vsmdb.weight.sparse import SparseRows
from vsmdb.weight.weights import Weights


class CellWeights(Weights[CellSql]):
    @property
    def _first_side(self) -> Side:
        # A search needs columns, and symmetric cells are in that order as well.
        return Side.CONTEXT if self.sql.symmetric else Side.TARGET

    def _rows_by_sql(self, side: Side, ids: np.ndarray) -> SparseRows:
        by = Side.TARGET if self.sql.symmetric else side
        test = f"= {ids[0]}" if len(ids) == 1 else "IN (SELECT id FROM wanted)"

        def narrowed(scan: str) -> str:
            columns = f"{by.id} AS {side.id}, {by.other.id} AS {side.other.id}, n"
            return f"(SELECT {columns} FROM {scan} AS stored WHERE stored.{by.id} {test})"

        def needed(file: File) -> bool:
            return by is Side.CONTEXT or holds_any(ids, file.first, file.last)

        shape = Table("", dict.fromkeys([side.id, side.other.id, "n"], ""), sums=("n",))
        cells = self.sql.in_events(self.version.relations.summed(self.sql.cell_table, narrowed, shape, needed))
        return self._fetch_rows(self.sql.own_weights(cells), side, ids, wanted=table_of({"id": ids}))

    def _weigh_matrix(self, lease: Lease) -> Arrays:
        from vsmdb.weight.matrix import weigh_matrix

        return weigh_matrix(self.version, self.sql, self._first_side, lease)
