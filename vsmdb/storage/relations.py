"""One version's tables as SQL."""

import json
from collections.abc import Callable, Iterable

from vsmdb.runtime.memo import Memo
from vsmdb.storage import disk
from vsmdb.storage.engine import Engine
from vsmdb.storage.manifest import File, Files, Manifest
from vsmdb.storage.snapshot import Snapshot
from vsmdb.storage.sql import identifier, literal, read_parquet, statement, with_steps
from vsmdb.storage.tables import DELETED, DOCUMENTS, VOCABULARY, Table

DOC_COLUMN = identifier(" doc")  # no field's name begins with a space


class Relations:
    """Each method returns something that can follow FROM. This base class keeps results as views, for a script."""

    def __init__(self, manifest: Manifest, locate: Callable[[File], str]) -> None:
        self.manifest = manifest
        self.definitions: list[str] = []
        self._locate = locate
        self._kept = Memo()

    def keep(self, name: str, query: Callable[[], str]) -> str:
        """A small result that many statements read. `name` identifies it within this version."""
        return self._kept.get(name, lambda: self._define(name, query()))

    def scan(self, table: Table, files: Iterable[File]) -> str:
        if paths := [self._locate(file) for file in files]:
            return read_parquet(paths)
        columns = ", ".join(f"NULL::{sql_type} AS {name}" for name, sql_type in table.columns.items())
        return f"(SELECT {columns} WHERE false)"

    def stored(self, table: Table) -> str:
        """The rows of all segments as they are on disk."""
        return self.scan(table, (file for files in self.files_by_segment(table) for file in files))

    def live(self, table: Table) -> str:
        """The rows of the documents that are not deleted."""
        if not self.files_by_segment(DELETED):
            return self.stored(table)
        return f"(FROM {self.stored(table)} AS stored ANTI JOIN {self.stored(DELETED)} AS deleted USING (doc))"

    def summed(
        self,
        table: Table,
        prepare: Callable[[str], str] = str,
        prepared: Table | None = None,
        needed: Callable[[File], bool] = bool,
    ) -> str:
        """An additive table's true content.

        `prepare` rewrites each scan, giving the columns of `prepared`; `needed` tells which files it can match.
        """
        first, *later = [list(filter(needed, files)) for files in self.files_by_segment(table)] or [[]]
        base = prepare(self.scan(table, first))
        if not any(later):
            return base
        shape = prepared or table
        changes = accumulated(shape, prepare(self.scan(table, (file for files in later for file in files))))
        added = ", ".join(f"base.{name} + coalesce(changes.{name}, 0) AS {name}" for name in shape.sums)
        query = statement("store/apply_changes", keys=", ".join(shape.keys), added=added)
        return f"({with_steps(query, base=f'FROM {base}', changes=changes)})"

    def vocabulary(self) -> str:
        return self.summed(VOCABULARY)

    def documents(self) -> str:
        """The columns `DOC_COLUMN`, `id` and `text`, and one for each metadata field."""
        fields = self.manifest.fields
        structure = literal(json.dumps(fields or {"id": "VARCHAR"}))
        columns = "".join(f", struct_extract(metadata, {literal(name)}) AS {identifier(name)}" for name in fields)
        query = statement("store/documents", doc=DOC_COLUMN, structure=structure, fields=columns)
        return f"({with_steps(query, stored=f'FROM {self.live(DOCUMENTS)}')})"

    def files_by_segment(self, table: Table) -> list[Files]:
        return [files for segment in self.manifest.segments if (files := segment.tables.get(table.name))]

    def _define(self, name: str, query: str) -> str:
        view = f"internal.{identifier(name)}"
        self.definitions.append(f"CREATE OR REPLACE VIEW {view} AS\n{query}")
        return view


class EngineRelations(Relations):
    """Keeps results as tables of a running engine, for as long as this object lives."""

    def __init__(self, snapshot: Snapshot, engine: Engine) -> None:
        # A snapshot of its own holds no lock, so later versions with the same segments can share this object.
        unlocked = Snapshot(snapshot.folder, snapshot.manifest, None, None)
        super().__init__(snapshot.manifest, lambda file: str(unlocked.path(file)))
        self._engine = engine

    def _define(self, name: str, query: str) -> str:
        table = f"memory.internal.t{disk.unique_name()}"
        self._engine.rows(f"CREATE TABLE {table} AS\n{query}")
        self._engine.run_when_collected(self, f"DROP TABLE {table}")
        return table


def accumulated(table: Table, rows: str) -> str:
    summed = ", ".join(f"sum({name})::BIGINT AS {name}" for name in table.sums)
    not_zero = " OR ".join(f"sum({name}) <> 0" for name in table.sums)
    return statement("store/accumulate", keys=", ".join(table.keys), summed=summed, rows=rows, not_zero=not_zero)
