"""Incoming documents in bounded batches, each given an id and compared with those that the store has."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import xxhash

from vsmdb.errors import InputError
from vsmdb.runtime.arrow import from_numpy, from_utf8, table_of, to_numpy
from vsmdb.storage import disk
from vsmdb.storage.sql import statement
from vsmdb.storage.tables import DOCUMENTS
from vsmdb.storage.version import Version
from vsmdb.text.decoding import MOST_DOCUMENT_BYTES
from vsmdb.text.documents import Document, place
from vsmdb.text.fields import Fields

_BATCH_BYTES = 1 << 22
_BATCH_DOCUMENTS = 1 << 14
_FRESH_ID = re.compile(r"#([0-9]{1,15})")


class _Row(NamedTuple):
    digest: int
    line: int
    id: bytes
    text: bytes
    metadata: bytes
    source: bytes
    edition: bytes


class Intake:
    def __init__(self, version: Version) -> None:
        self.fields = Fields(version.manifest.fields)
        self.next_doc = version.manifest.next_doc
        self.next_fresh_id = version.manifest.next_fresh_id
        self.replaced = [np.empty(0, np.int32)]
        self.unchanged = 0
        self._version = version
        # In DuckDB, which can spill, as there may be more ids than memory.
        self._seen = f"memory.internal.t{disk.unique_name()}"
        version.engine.rows(f"CREATE TABLE {self._seen} (id VARCHAR, source VARCHAR, line BIGINT)")
        version.engine.run_when_collected(self, f"DROP TABLE {self._seen}")

    def batches(self, documents: Iterable[Document]) -> Iterator[pa.Table]:
        """Rows for the documents table, without those that the store already has unchanged."""
        for rows in self._bounded(documents):
            numbers = {
                name: np.array(values, np.int64)
                for name, values in zip(_Row._fields[:2], zip(*rows, strict=True), strict=False)
            }
            texts = {name: from_utf8([getattr(row, name) for row in rows]) for name in _Row._fields[2:]}
            rows.clear()
            batch = self._without_unchanged(table_of(numbers | texts))
            docs = np.arange(self.next_doc, self.next_doc + len(batch), dtype=np.int32)
            self.next_doc += len(batch)
            if len(batch):
                yield batch.add_column(0, "doc", from_numpy(docs))
        self._refuse_duplicates()

    def _bounded(self, documents: Iterable[Document]) -> Iterator[list[_Row]]:
        rows, size = [], 0
        for document in documents:
            try:
                rows.append(self._row(document))
            except (InputError, UnicodeEncodeError) as error:
                reason = (
                    error if isinstance(error, InputError) else "it holds half of a surrogate pair, which is not text"
                )
                raise InputError(f"{place(document.source, document.line)}: {reason}") from None
            size += len(rows[-1].text) + len(rows[-1].metadata)
            if size >= _BATCH_BYTES or len(rows) >= _BATCH_DOCUMENTS:
                yield rows
                rows, size = [], 0
        if rows:
            yield rows

    def _row(self, document: Document) -> _Row:
        text = document.text.encode()
        if len(text) > MOST_DOCUMENT_BYTES:
            raise InputError(f"a document has at most {MOST_DOCUMENT_BYTES:,} bytes; split this one")
        metadata = self.fields.encode(document.metadata).encode() if document.metadata else b"{}"
        edition = (document.edition or "").encode()
        digest = xxhash.xxh3_64_intdigest(text, xxhash.xxh3_64_intdigest(metadata + edition)) >> 1
        source = (document.source or "").encode()
        return _Row(digest, document.line, self._id(document.id).encode(), text, metadata, source, edition)

    def _id(self, given: str | None) -> str:
        given = given or f"#{self.next_fresh_id}"
        # Also past any that a user brings, so that a fresh id never replaces a document.
        if fresh := _FRESH_ID.fullmatch(given):
            self.next_fresh_id = max(self.next_fresh_id, int(fresh[1]) + 1)
        return given

    def _without_unchanged(self, batch: pa.Table) -> pa.Table:
        engine = self._version.engine
        engine.rows(f"INSERT INTO {self._seen} FROM batch", batch=batch.select(["id", "source", "line"]))
        if not self._version.manifest.documents:
            return batch
        incoming = batch.select(["id", "digest"]).add_column(0, "position", from_numpy(np.arange(len(batch))))
        query = statement("store/known_documents", stored=self._version.relations.live(DOCUMENTS))
        positions, docs, same = map(to_numpy, engine.table(query, incoming=incoming).columns)
        self.replaced.append(docs[same == 0])
        self.unchanged += int(same.sum())
        changed = np.setdiff1d(np.arange(len(batch)), positions[same == 1])
        return batch if len(changed) == len(batch) else batch.take(from_numpy(changed))

    def _refuse_duplicates(self) -> None:
        if twice := self._version.engine.rows(statement("store/duplicate_ids", seen=self._seen)):
            places = " and ".join(place(source or None, line) for _, source, line in twice)
            raise InputError(f"the id {twice[0][0]!r} is given twice, at {places}; ids must differ within one add")
