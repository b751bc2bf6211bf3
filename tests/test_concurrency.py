import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from oracle import random_texts

import vsmdb

# Every document that the writers add has one "tick tock", so three tables of one whole version agree.
TICKS = """
SELECT (SELECT count(*) FROM documents WHERE text = 'tick tock'), (SELECT n FROM vocabulary WHERE word = 'tick'),
       (SELECT n FROM words.counts WHERE target = 'tick'), (SELECT n FROM words.contexts WHERE context = 'tock')
"""
WRITER = """
import sys, vsmdb
with vsmdb.open(sys.argv[1], wait=300) as db:
    for number in range(6):
        db.add([{"id": f"{sys.argv[2]}{number}", "text": "tick tock"}, {"id": sys.argv[2], "text": f"w1 w{number}"}])
        db.compact() if number % 2 else db.fit()
"""


def read_one_version(db):
    (counts,) = db.sql(TICKS).fetchall()
    assert len(set(counts)) == 1
    assert len(db.words.neighbors("w1")) == len(db.words.neighbors("w1", mode="sparse")) == 10
    return counts[0]


def test_readers_see_whole_versions_while_other_processes_write_and_no_commit_is_lost(store):
    pinned = store([*random_texts(0), "tick tock"], dim=4)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, pinned.path, name]) for name in "ab"]
    seen = []
    while any(writer.poll() is None for writer in writers):
        with vsmdb.open(pinned.path) as db:
            seen.append(read_one_version(db))
    assert [writer.returncode for writer in writers] == [0, 0]
    assert seen == sorted(seen)
    assert read_one_version(pinned) == 1
    pinned.refresh()
    assert read_one_version(pinned) == 13


def test_threads_share_a_handle_while_it_writes(store):
    db, done = store([*random_texts(1), "tick tock"], dim=4), threading.Event()

    def read():
        seen = [read_one_version(db)]
        while not done.is_set():
            seen.append(read_one_version(db))
        return seen == sorted(seen)

    def write():
        for _ in range(3):
            db.add("tick tock")
            db.fit()
            db.compact()

    with ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            for writer in [pool.submit(write) for _ in range(2)]:
                writer.result()
        finally:
            done.set()
        assert all(reader.result() for reader in readers)
    assert read_one_version(db) == 7


def test_a_second_writer_waits_and_then_says_so(store):
    db = store(["a b"])

    def slow_documents():
        with (
            vsmdb.open(db.path, wait=0.05) as other,
            pytest.raises(vsmdb.BusyError, match=r"another writer.*0.05 seconds"),
        ):
            other.add("c d")
        yield "e f"

    db.add(slow_documents())
    assert db.words.keys() == ["a", "b", "e", "f"]


def test_a_stale_handle_writes_on_top_of_the_newest_version(store):
    db = store(["a b"])
    with vsmdb.open(db.path) as other:
        other.add("c d")
    db.add("e f")
    assert db.words.keys() == list("abcdef")


def test_a_closed_handle_says_so(store):
    db = store(["a b"])
    words = db.words
    db.close()
    for use in (lambda: words.neighbors("a"), lambda: db.add("c"), lambda: db.sql("SELECT 1")):
        with pytest.raises(vsmdb.StoreError, match="closed"):
            use()
