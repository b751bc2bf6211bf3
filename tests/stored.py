"""Reading a store's files and views back, for the tests of input and language."""

import pyarrow.parquet as pq


def rows(db, query, parameters=None):
    return db.sql(query, parameters).fetchall()


def vocabulary(db):
    return dict(rows(db, "SELECT word, n FROM vocabulary"))


def texts(db):
    return dict(rows(db, "SELECT id, text FROM documents"))


def table(db, name):
    """The stored rows of a table, after compaction, in the order of their documents."""
    db.compact()
    manifest = db._current().version.manifest
    files = [file for segment in manifest.segments for file in segment.tables.get(name, ())]
    return [row for file in files for row in pq.read_table(db.path / file.path, partitioning=None).to_pylist()]


def tokens(db):
    """For each document id, its tokens as (word, original spelling, gap before)."""
    words = {row["word_id"]: row["word"] for row in table(db, "vocabulary")}
    documents = {row["doc"]: (row["id"], row["text"].encode()) for row in table(db, "documents")}
    found = {name: [] for name, _ in documents.values()}
    for row in table(db, "tokens"):
        name, text = documents[row["doc"]]
        found[name].append(
            (words[row["word_id"]], text[row["start"] : row["start"] + row["length"]].decode(), row["gap"])
        )
    return found
