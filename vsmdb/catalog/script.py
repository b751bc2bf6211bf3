"""views.sql, with which the stock DuckDB client can query a store. vsmdb never reads it."""

from contextlib import suppress

from vsmdb.catalog.views import view_statements
from vsmdb.storage import disk
from vsmdb.storage.folder import Folder
from vsmdb.storage.manifest import Manifest
from vsmdb.storage.relations import Relations

_HEAD = """\
-- The views of version {version} of this vsmdb store. Every commit rewrites this file.
-- From inside the store's folder: duckdb -init views.sql
CREATE SCHEMA IF NOT EXISTS internal"""


def write_script(folder: Folder, manifest: Manifest) -> None:
    relations = Relations(manifest, lambda file: file.path)
    views = view_statements(relations)
    script = ";\n\n".join([_HEAD.format(version=manifest.version), *relations.definitions, *views]) + ";\n"
    try:
        disk.replace_content(folder.views, script.encode())
    except OSError:
        # The commit stands. No script is better than one for files that are about to go.
        with suppress(OSError):
            folder.views.unlink()
