"""The SQL of one space: its counts, marginals and weights, assembled from the files in sql/."""

from dataclasses import replace
from functools import partial

from vsmdb.storage.relations import Relations
from vsmdb.storage.sql import statement, with_steps
from vsmdb.weight.formula import Formula
from vsmdb.weight.space import Side, SpaceSettings


class SpaceSql:
    def __init__(self, relations: Relations, name: str, settings: SpaceSettings) -> None:
        self.relations = relations
        self.name = name
        self.settings = settings
        self.cell_table = settings.cell_table(name)
        self._in_events = f"n / {settings.unit} AS n"

    def marginals(self, side: Side) -> str:
        """`id`, `n` and `raw` of every key."""
        table = self.settings.marginal_table(self.name, side)
        return self.relations.keep(
            table.name, lambda: f"SELECT id, {self._in_events}, raw FROM {self.relations.summed(table)}"
        )

    def offered(self, side: Side) -> str:
        """The marginals of the keys that the space's own weights cover."""

        def query() -> str:
            offered = self.settings.offered_query(self.relations, side)
            return f"FROM {self.marginals(side)} SEMI JOIN ({offered}) USING (id) ORDER BY id"

        return self.relations.keep(self.settings.marginal_table(self.name, side).name + ".offered", query)

    def keys(self, side: Side) -> str:
        name = self.settings.marginal_table(self.name, side).name + ".keys"
        return self.relations.keep(name, lambda: self.settings.key_query(self.relations, side))

    def in_events(self, cells: str) -> str:
        """Stored cells, with `n` as the formulas want it."""
        return f"SELECT * REPLACE ({self._in_events}) FROM {cells}"

    def named_cells(self) -> str:
        """A SELECT of every cell, with `target` and `context` spelt out."""

        def named(scan: str) -> str:
            targets, contexts = self.keys(Side.TARGET), self.keys(Side.CONTEXT)
            return f"({statement('space/name_cells', cells=scan, targets=targets, contexts=contexts)})"

        columns = dict.fromkeys(["target_id", "context_id", "target", "context", "n"], "")
        shape = replace(self.cell_table, columns=columns, sums=("n",))
        return self.in_events(self.relations.summed(self.cell_table, named, shape))

    def own_weights(self, cells: str) -> str:
        """A SELECT of the offered ones among `cells`, with the weight that the space's settings ask for."""
        return self.weighted(Formula.parse(self.settings.weighting), cells, offered=True)

    def weighted(self, formula: Formula, cells: str, *, offered: bool) -> str:
        in_play = self.offered if offered else self.marginals
        table = self.settings.marginal_table(self.name, Side.TARGET)
        # Summed in whole units, so that the total does not depend on the order of the rows.
        total = f"SELECT {self._in_events} FROM (SELECT sum(n) AS n FROM {self.relations.stored(table)})"
        inputs = {
            "targets": f"FROM {in_play(Side.TARGET)}",
            "contexts": f"FROM {in_play(Side.CONTEXT)}",
            "all_contexts": f"FROM {self.marginals(Side.CONTEXT)}",
            "total": f"FROM {self.relations.keep(f'{self.name}.total', lambda: total)}",
        }
        *terms, (_, weights) = formula.steps().items()
        for step, query in terms:
            kept = f"{self.name}.{formula.name}.{step}" + ("" if offered else ".all")
            inputs[step] = f"FROM {self.relations.keep(kept, partial(with_steps, query, **inputs))}"
        return with_steps(weights, **inputs, cells=cells)
