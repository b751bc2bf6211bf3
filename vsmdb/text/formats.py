"""The documents in one file, by its format."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from vsmdb.errors import InputError
from vsmdb.text import decoding
from vsmdb.text.conllu import read_conllu
from vsmdb.text.delimited import read_delimited
from vsmdb.text.documents import TABLE_BATCH_ROWS, Document, rows_of
from vsmdb.text.json_files import read_json, read_json_lines
from vsmdb.text.source import ReadOptions, Source


def read_documents(
    path: Path, name: str, options: ReadOptions, scratch_file: Callable[[], IO[bytes]]
) -> Iterator[Document]:
    """A document that brings no id has None. A file of no known format is plain text."""
    source = Source(path, name, options, scratch_file)
    return _READERS.get(source.format, _read_text)(source)


def _read_text(source: Source) -> Iterator[Document]:
    if source.options.lines:
        yield from (Document(None, line, {}, source.name, number) for number, line in source.filled_lines())
    else:
        yield Document(None, source.joined(decoding.within_limit(source.text_blocks(), source.name)), {}, source.name)


def _read_parquet(source: Source) -> Iterator[Document]:
    try:
        # The footer is read first, which a stream does not allow.
        is_plain = source.path.is_file() and not source.compression
        with (
            pa.memory_map(str(source.path))
            if is_plain
            else pa.BufferReader(source.mapped(source.byte_blocks())) as file
        ):
            batches = pq.ParquetFile(file, pre_buffer=False).iter_batches(TABLE_BATCH_ROWS, use_threads=False)
            for number, row in enumerate(rows_of(batches), 1):
                yield source.options.columns.document(row, source.name, number)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"cannot read {source.name} as Parquet: {error}") from None


_READERS: dict[str, Callable[[Source], Iterator[Document]]] = {
    "jsonl": read_json_lines,
    "ndjson": read_json_lines,
    "json": read_json,
    "csv": read_delimited,
    "tsv": read_delimited,
    "parquet": _read_parquet,
    "conllu": read_conllu,
}
