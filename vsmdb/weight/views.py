"""The SQL of one space, assembled from the files in sql/."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from vsmdb.storage.relations import Relations
from vsmdb.storage.sql import with_steps
from vsmdb.storage.tables import Table
from vsmdb.weight.formula import Formula


class SpaceSql(ABC):
    cell_table: Table

    def __init__(self, relations: Relations, name: str, weighting: str) -> None:
        self.relations = relations
        self.name = name
        self.formula = Formula.parse(weighting)

    @abstractmethod
    def views(self) -> Iterator[tuple[str, str]]:
        """The name and the SELECT of each public view."""

    @abstractmethod
    def cross_checks(self) -> Iterator[tuple[str, str, str]]:
        """What is derived from the cells, and two SELECTs of a key and two numbers whose sums by key must agree."""

    def weighted(self, formula: Formula, cells: str, inputs: dict[str, str], kept_as: str | None = None) -> str:
        """A SELECT of `cells` with their weight. With `kept_as`, the formula's earlier steps run once a version."""
        *terms, (_, weights) = formula.steps().items()
        for step, query in terms:
            whole = partial(with_steps, query, **inputs)
            kept = kept_as and self.relations.keep(f"{self.name}.{kept_as}.{step}", whole)
            inputs = inputs | {step: f"FROM {kept}" if kept else query}
        return with_steps(weights, **inputs, cells=cells)
