"""The public views of one version."""

from vsmdb.count.kinds import spaces_of
from vsmdb.query.phrases import phrases_query
from vsmdb.storage.relations import DOC_COLUMN, Relations
from vsmdb.storage.sql import identifier


def view_statements(relations: Relations, database: str = "") -> list[str]:
    """`database` is empty, or a name and a dot."""
    documents = f"SELECT * EXCLUDE ({DOC_COLUMN}) FROM {relations.documents()}"
    statements = [
        f"CREATE OR REPLACE VIEW {database}main.documents AS\n{documents}",
        f"CREATE OR REPLACE VIEW {database}main.vocabulary AS\nSELECT word, n, docs FROM {relations.vocabulary()}",
        f"CREATE OR REPLACE VIEW {database}main.phrases AS\n{phrases_query(relations)}",
    ]
    for name, settings in spaces_of(relations.manifest).items():
        schema = database + identifier(name)
        statements.append(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        views = settings.sql(relations, name).views()
        statements += [f"CREATE OR REPLACE VIEW {schema}.{view} AS\n{query}" for view, query in views]
    return statements
