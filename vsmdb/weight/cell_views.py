"""The SQL of a space that stores each cell under the ids of its target and context."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

from vsmdb.storage.relations import Relations
from vsmdb.storage.sql import statement
from vsmdb.storage.tables import Table
from vsmdb.weight.formula import Formula
from vsmdb.weight.space import Side
from vsmdb.weight.views import SpaceSql

_TILE_ROWS = 1 << 16


def cell_table(space: str) -> Table:
    """`n` is in the space's units, and `raw` in events whatever their distance."""
    columns = {"target_id": "INTEGER", "context_id": "INTEGER", "n": "BIGINT", "raw": "BIGINT"}
    return Table(f"{space}.cells", columns, sums=("n", "raw"), group_rows=_TILE_ROWS, tiled=True)


def marginal_table(space: str, side: Side) -> Table:
    columns = {"id": "INTEGER", "n": "BIGINT", "raw": "BIGINT"}
    return Table(f"{space}.{side}s", columns, sums=("n", "raw"), group_rows=1 << 17)


class CellSql(SpaceSql):
    """One event adds `unit` to a stored count. Symmetric counts have one set of keys and marginals for both sides."""

    def __init__(self, relations: Relations, name: str, weighting: str, unit: int, *, symmetric: bool) -> None:
        super().__init__(relations, name, weighting)
        self.cell_table, self.symmetric, self._unit = cell_table(name), symmetric, unit
        self._in_events = f"n / {unit} AS n"
        self._marginals = {side: marginal_table(name, Side.TARGET if symmetric else side) for side in Side}

    @abstractmethod
    def key_query(self, side: Side) -> str:
        """A SELECT of `id` and `key` for every key."""

    @abstractmethod
    def offered_query(self, side: Side) -> str:
        """A SELECT of the `id` of each key that the space's own weights cover."""

    def views(self) -> Iterator[tuple[str, str]]:
        cells, n = self._named_cells(), "n::BIGINT AS n" if self._unit == 1 else "n"
        yield "counts", f"SELECT target, context, {n} FROM ({cells})"
        for side in Side:
            yield f"{side}s", f"SELECT key AS {side}, {n} FROM {self._all(side)} JOIN {self._keys(side)} USING (id)"
        for name in ("pmi", "ppmi"):
            weights = self.weighted(Formula.parse(name), cells, self._inputs(offered=False))
            yield name, f"SELECT target, context, weight FROM ({weights})"
        yield "weights", f"SELECT target, context, weight FROM ({self.own_weights(cells)})"

    def cross_checks(self) -> Iterator[tuple[str, str, str]]:
        for side in Side:
            cells = f"SELECT {side.id}, n, raw FROM {self.relations.stored(self.cell_table)}"
            yield f"the marginals of its {side}s", f"FROM {self.relations.stored(self._marginals[side])}", cells

    def offered(self, side: Side) -> str:
        """The marginals of the keys that the space's own weights cover."""
        return self.relations.keep(
            f"{self._marginals[side].name}.offered",
            lambda: f"FROM {self._all(side)} SEMI JOIN ({self.offered_query(side)}) USING (id) ORDER BY id",
        )

    def in_events(self, cells: str) -> str:
        """Stored cells, with `n` as the formulas want it."""
        return f"SELECT * REPLACE ({self._in_events}) FROM {cells}"

    def own_weights(self, cells: str) -> str:
        """A SELECT of the offered ones among `cells`, with the weight that the space's settings ask for."""
        return self.weighted(self.formula, cells, self._inputs(offered=True), "weights")

    def _inputs(self, *, offered: bool) -> dict[str, str]:
        in_play, stored = self.offered if offered else self._all, self.relations.stored(self._marginals[Side.TARGET])
        # Summed in whole units, so that the total does not depend on the order of the rows.
        total = self.relations.keep(f"{self.name}.total", lambda: self.in_events(f"(SELECT sum(n) AS n FROM {stored})"))
        return {
            "targets": f"FROM {in_play(Side.TARGET)}",
            "contexts": f"FROM {in_play(Side.CONTEXT)}",
            "all_contexts": f"FROM {self._all(Side.CONTEXT)}",
            "total": f"FROM {total}",
        }

    def _all(self, side: Side) -> str:
        table = self._marginals[side]
        return self.relations.keep(
            table.name, lambda: f"SELECT id, {self._in_events} FROM {self.relations.summed(table)}"
        )

    def _keys(self, side: Side) -> str:
        return self.relations.keep(f"{self._marginals[side].name}.keys", lambda: self.key_query(side))

    def _named_cells(self) -> str:
        def named(scan: str) -> str:
            targets, contexts = map(self._keys, Side)
            return f"({statement('space/name_cells', cells=scan, targets=targets, contexts=contexts)})"

        columns = dict.fromkeys(["target_id", "context_id", "target", "context", "n"], "")
        shape = replace(self.cell_table, columns=columns, sums=("n",))
        return self.in_events(self.relations.summed(self.cell_table, named, shape))
