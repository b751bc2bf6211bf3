"""The documents in one file, by its format."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from vsmdb.errors import InputError
from vsmdb.text import decoding
from vsmdb.text.documents import Columns, Document, place


@dataclass(frozen=True)
class ReadOptions:
    lines: bool = False
    encoding: str = "utf-8"
    columns: Columns = field(default_factory=Columns)

    def __post_init__(self) -> None:
        decoding.require_encoding(self.encoding)


def read_documents(path: Path, source: str, options: ReadOptions) -> Iterator[Document]:
    """A document that brings no id has None."""
    return _READERS.get(decoding.format_suffix(path), _plain_text)(path, source, options)


def _plain_text(path: Path, source: str, options: ReadOptions) -> Iterator[Document]:
    if not options.lines:
        yield Document(None, decoding.whole_text(path, options.encoding), {}, source)
        return
    for number, line in enumerate(decoding.lines(path, options.encoding), 1):
        if line and not line.isspace():
            yield Document(None, line, {}, source, number)


def _json_lines(path: Path, source: str, options: ReadOptions) -> Iterator[Document]:
    for number, line in enumerate(decoding.lines(path, options.encoding), 1):
        if not line or line.isspace():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(f"{place(source, number)}: not valid JSON: {reason}") from None
        if not isinstance(row, dict):
            raise InputError(f'{place(source, number)}: expected an object such as {{"text": "..."}}; got {line:.60}')
        yield options.columns.document(row, source, number)


_READERS: dict[str, Callable[[Path, str, ReadOptions], Iterator[Document]]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
