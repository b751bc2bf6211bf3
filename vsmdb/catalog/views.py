"""The public views of one version."""

from collections.abc import Iterator

from vsmdb.count.kinds import spaces_of
from vsmdb.query.phrases import phrases_query
from vsmdb.storage.relations import DOC_COLUMN, Relations
from vsmdb.storage.sql import identifier
from vsmdb.weight.formula import Formula
from vsmdb.weight.space import Side
from vsmdb.weight.views import SpaceSql


def view_statements(relations: Relations, database: str = "") -> list[str]:
    """`database` is empty, or a name and a dot."""
    statements = [
        f"CREATE OR REPLACE VIEW {database}main.documents AS\nSELECT * EXCLUDE ({DOC_COLUMN}) FROM {relations.documents()}",
        f"CREATE OR REPLACE VIEW {database}main.vocabulary AS\nSELECT word, n, docs FROM {relations.vocabulary()}",
        f"CREATE OR REPLACE VIEW {database}main.phrases AS\n{phrases_query(relations)}",
    ]
    for name, settings in spaces_of(relations.manifest).items():
        schema = database + identifier(name)
        statements.append(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        views = _space_views(SpaceSql(relations, name, settings))
        statements += [f"CREATE OR REPLACE VIEW {schema}.{view} AS\n{query}" for view, query in views]
    return statements


def _space_views(sql: SpaceSql) -> Iterator[tuple[str, str]]:
    cells, n = sql.named_cells(), "n::BIGINT AS n" if sql.settings.unit == 1 else "n"
    yield "counts", f"SELECT target, context, {n} FROM ({cells})"
    for side in Side:
        yield f"{side}s", f"SELECT key AS {side}, {n} FROM {sql.marginals(side)} JOIN {sql.keys(side)} USING (id)"
    for name in ("pmi", "ppmi"):
        yield name, f"SELECT target, context, weight FROM ({sql.weighted(Formula.parse(name), cells, offered=False)})"
    yield "weights", f"SELECT target, context, weight FROM ({sql.own_weights(cells)})"
