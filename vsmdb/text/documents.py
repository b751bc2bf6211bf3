"""Documents, and how a user's rows and Python objects become them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

import pyarrow as pa

from vsmdb.errors import InputError
from vsmdb.text.fields import is_missing

_TABLE_BATCH_ROWS = 1024


class Document(NamedTuple):
    id: str | None
    text: str
    metadata: dict[str, Any]
    source: str | None = None  # the file that it came from
    line: int = 0  # its line or row there, or its position among Python objects
    edition: str | None = None  # of the file, if the id was made from the file's name


def place(source: str | None, line: int) -> str:
    if source is None:
        return f"document {line}"
    return f"{source}, line {line}" if line else source


@dataclass(frozen=True)
class Columns:
    """The columns that hold a row's text and id, in any letter case. Without a name, the id column is optional."""

    text: str = "text"
    id: str | None = None

    def document(self, row: Mapping[Any, Any], source: str | None, line: int) -> Document:
        metadata = dict(row)
        try:
            text = _take(metadata, self.text, "text_column")
            given = _take(metadata, self.id or "id", "id_column" if self.id else None)
            if not isinstance(text, str) and not is_missing(text):
                raise InputError(f"the column {self.text!r} must hold text; got {text!r:.60}")
            return Document(id_text(given), text if isinstance(text, str) else "", metadata, source, line)
        except InputError as error:
            raise InputError(f"{place(source, line)}: {error}") from None


def _take(row: dict[Any, Any], column: str, required_by: str | None) -> Any:
    if column in row:
        return row.pop(column)
    for name in row:
        if str(name).strip().casefold() == column.casefold():
            return row.pop(name)
    if required_by:
        option = "--" + required_by.replace("_", "-")
        raise InputError(f"there is no column {column!r} among {list(row)}; name one with {option} ({required_by}=)")
    return None


def id_text(value: object) -> str | None:
    if isinstance(value, str):
        return value or None
    if is_missing(value):
        return None
    if isinstance(value, Integral) or (isinstance(value, float) and value.is_integer()):
        return str(int(value))
    raise InputError(f"an id must be text or a whole number; got {value!r:.60}")


def from_objects(objects: object, columns: Columns) -> Iterator[Document]:
    """The documents of a string, a mapping, a table, or an iterable of strings and mappings."""
    if isinstance(objects, str | Mapping):
        objects = [objects]
    elif (hasattr(objects, "__arrow_c_stream__") and hasattr(objects, "columns")) or isinstance(
        objects, pa.RecordBatchReader
    ):
        objects = rows_of(pa.RecordBatchReader.from_stream(objects))
    if isinstance(objects, bytes) or not isinstance(objects, Iterable):
        raise _not_a_document(objects, "documents must be strings, mappings or a table")
    for position, item in enumerate(objects, 1):
        if isinstance(item, str):
            yield Document(None, item, {}, None, position)
        elif isinstance(item, Mapping):
            yield columns.document(item, None, position)
        else:
            raise _not_a_document(item, f"{place(None, position)} must be a string or a mapping with a 'text' key")


def rows_of(batches: Iterable[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        kept = batch.select([name for name in batch.schema.names if not name.startswith("__index_level_")])
        for start in range(0, len(kept), _TABLE_BATCH_ROWS):
            yield from kept.slice(start, _TABLE_BATCH_ROWS).to_pylist()


def _not_a_document(value: object, rule: str) -> InputError:
    hint = "; add_files() reads files" if isinstance(value, PathLike) else ""
    return InputError(f"{rule}; got {value!r:.60}{hint}")
