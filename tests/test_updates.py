import math
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import zarr
from oracle import Oracle, assert_matches_oracle, cells_of, random_texts

import vsmdb
from vsmdb.smooth.subwords import ngrams


def texts_by_id(db):
    return dict(db.sql("SELECT id, text FROM documents").fetchall())


def test_a_word_crosses_its_threshold_over_two_commits(store):
    db = store(["zinc ore"], min_count=2)
    assert db.words.keys() == []
    db.add("zinc ore")
    assert db.words.keys() == ["ore", "zinc"]
    assert cells_of(db, "words.counts")["zinc", "ore"] == 2


def test_weights_follow_the_totals(store):
    db = store(["tea cup", "tea pot"])
    db.add("jam jar")
    assert cells_of(db, "words.pmi")["tea", "cup"] == pytest.approx(math.log2(3))


def test_a_deleted_word_is_gone_from_every_result(store):
    db = store([{"id": 1, "text": "red fox"}, {"id": 2, "text": "red hen"}, *random_texts(0)])
    db.fit()
    assert db.words.neighbors("fox")[0].key == "hen"
    assert db.delete([2]).deleted == 1
    for space in (db.words, db.words.T):
        for mode in ("sparse", "dense"):
            assert "hen" not in dict(space.neighbors("fox", None, mode=mode))
    assert "hen" not in db.words
    assert_matches_oracle(db, Oracle(["red fox", *random_texts(0)]))


def test_a_known_id_replaces_its_document(store):
    db = store([{"id": "1", "text": "old barn"}])
    assert db.add([{"id": 1, "text": "new barn"}]) == (0, 1, 0, 0, ())
    assert texts_by_id(db) == {"1": "new barn"}
    assert db.words.keys() == ["barn", "new"]


def test_adding_the_same_documents_makes_no_new_version(store):
    db = store(documents := [{"id": "a", "text": "x y", "year": 1}])
    version = db.info()["version"]
    assert db.add(documents).unchanged == 1
    assert db.info()["version"] == version
    assert db.add([documents[0] | {"year": 2}]).replaced == 1


def test_a_fresh_id_never_replaces_a_document(store):
    db = store([{"id": "#2", "text": "mine"}])
    db.add(["one", "two"])
    assert sorted(texts_by_id(db).values()) == ["mine", "one", "two"]


def test_fields_may_appear_later_and_select_what_to_delete(store):
    db = store([{"id": "a", "text": "x"}])
    db.add([{"id": "b", "text": "y", "year": 1980}, {"id": "c", "text": "z", "Year": 2000.5}])
    assert db.sql("SELECT id, year FROM documents ORDER BY id").fetchall() == [("a", None), ("b", 1980), ("c", 2000.5)]
    assert db.delete(where="year < 1990 -- old").deleted == 1
    assert db.delete(where="year < 1990").deleted == 0
    assert sorted(texts_by_id(db)) == ["a", "c"]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda db: db.delete(["a", "typo"]),
        lambda db: db.delete(where="false) OR (true"),
        lambda db: db.delete(where="true; SELECT 1"),
        lambda db: db.delete(where=""),
        lambda db: db.delete(where="doc = 0"),
        lambda db: db.fit(["words"]),
        lambda db: db.delete([True, False]),
        lambda db: db.add(Path("absent").read_text() for _ in range(1)),
        lambda db: db.add([{"id": "b", "text": "p"}, {"id": "b", "text": "q"}]),
        lambda db: db.add(["fine", 7]),
        lambda db: db.add_space("words"),
        lambda db: db.add_space("bad name", vsmdb.WordContext()),
        lambda db: db.configure("words", colour=1),
        lambda db: db.drop_space("absent"),
    ],
)
def test_a_refused_write_changes_nothing(store, mistake):
    db = store([{"id": "a", "text": "x y"}])
    before = sorted(db.path.glob("data/**/*"))
    with pytest.raises(vsmdb.Error):
        mistake(db)
    db.refresh()
    assert (texts_by_id(db), sorted(db.path.glob("data/**/*"))) == ({"a": "x y"}, before)


def test_deleting_everything_leaves_a_usable_store(store):
    db = store(random_texts(1), dim=4)
    db.fit()
    db.delete(where="true")
    db.compact()
    assert_matches_oracle(db, Oracle([]))
    assert db.info()["spaces"]["words"]["fit"] is None
    db.add(["p q", "r q"])
    assert db.words.neighbors("p") == [("r", 1)]


class TestFiles:
    @pytest.fixture
    def notes(self, tmp_path):
        (tmp_path / "notes.txt").write_text("one\ntwo\n")
        return tmp_path / "notes.txt"

    @pytest.mark.parametrize("lines", [False, True])
    def test_the_same_file_adds_nothing_again(self, store, notes, lines):
        db = store()
        first = db.add_files(notes, lines=lines)
        assert db.add_files(notes, lines=lines) == (0, 0, 0, first.added, ())
        assert sorted(texts_by_id(db)) == (["notes.txt:1", "notes.txt:2"] if lines else ["notes.txt"])

    def test_a_changed_file_needs_the_users_word(self, store, notes):
        db = store()
        db.add_files(notes, lines=True)
        notes.write_text("three\n")
        with pytest.raises(vsmdb.InputError, match=r"notes.txt has changed.*--replace.*--append"):
            db.add_files(notes, lines=True)
        db.add_files(notes, lines=True, if_changed="append")
        assert sorted(texts_by_id(db).values()) == ["one", "three", "two"]
        assert db.add_files(notes, lines=True).added == 0
        db.add_files(notes, lines=True, if_changed="replace")
        assert texts_by_id(db) == {"notes.txt:1": "three"}

    def test_appending_a_grown_file_adds_its_new_lines_alone(self, store, notes):
        db = store()
        db.add_files(notes, lines=True)
        db.delete("notes.txt:2")
        notes.write_text("one\ntwo\nthree\n")
        db.add_files(notes, lines=True, if_changed="append")
        assert sorted(texts_by_id(db).values()) == ["one", "three"]

    def test_replacing_with_an_earlier_edition_keeps_its_documents(self, store, notes):
        db = store()
        for text, if_changed in [("one\n", "error"), ("one\ntwo\n", "append"), ("one\n", "replace")]:
            notes.write_text(text)
            db.add_files(notes, lines=True, if_changed=if_changed)
        assert texts_by_id(db) == {"notes.txt:1": "one"}

    def test_a_file_that_was_read_wrongly_can_be_replaced(self, store, notes):
        db = store()
        notes.write_text("café", "utf-8")
        db.add_files(notes, encoding="latin1")
        db.add_files(notes, if_changed="replace")
        assert texts_by_id(db) == {"notes.txt": "café"}


def test_many_commits_leave_few_segments_and_layers(store):
    db = store(texts := random_texts(2, documents=100), dim=5)
    db.fit()
    for number in range(30):
        texts.append(f"w1 new{number} w2")
        db.add(texts[-1])
    assert db.info()["segments"] <= 4
    assert len(list(db.path.glob("data/*.zarr"))) <= 3
    assert_matches_oracle(db, Oracle(texts))


@pytest.mark.parametrize("subwords", [False, True])
def test_compaction_erases_what_was_deleted(store, subwords):
    def holders():
        files = [path for path in db.path.rglob("*") if path.is_file()]
        contents = [
            str(pq.read_table(path).to_pylist()).encode() if path.suffix == ".parquet" else path.read_bytes()
            for path in files
        ]
        return [path for path, content in zip(files, contents, strict=True) if b"xyzzy" in content.lower()]

    db = store([*random_texts(3), {"id": "xyzzy", "text": "w1 Xyzzy w2", "note": "xyzzy"}], subwords=subwords)
    db.fit()
    db.words.neighbors("xyzzy", mode="sparse")
    db.sql("FROM documents").fetchall()
    with vsmdb.open(db.path) as older:
        db.delete("xyzzy")
        db.compact()
        assert holders()
        assert older.words.neighbors("xyzzy")
    db.compact()
    assert holders() == []
    with pytest.raises(vsmdb.UnknownKeyError):
        db.words.neighbors("xyzzy")
    for hashes in db.path.glob("data/*/ngram_hash"):
        assert not set(zarr.open_array(hashes)[:]) & set(ngrams(["xyzzy"])[0])


def test_a_space_is_added_from_the_stored_tokens_and_dropped(store, tiny_parts):
    db = store(texts := random_texts(4))
    db.delete(["#1", "#2"])
    db.add_space("wide", vsmdb.WordContext(window=5, decay="linear", min_count=2))
    db.add(extra := "w1 w2 novel novel")
    db.delete("#3")
    assert_matches_oracle(db, Oracle([*texts[3:], extra], window=5, decay="linear", min_count=2), "wide")
    db.drop_space("wide")
    assert db.spaces == ["words"]
    assert not list(db.path.glob("data/*/wide.*"))
    assert db.check() == []


def test_another_weighting_needs_no_recount_and_discards_the_fit(store):
    db, oracle = store(texts := random_texts(5)), Oracle(texts, min_count=9)
    db.fit()
    cells = list(db.path.glob("data/*/words.cells.*"))
    db.configure("words", weighting="ppmi", min_count=9)
    assert list(db.path.glob("data/*/words.cells.*")) == cells
    assert cells_of(db, "words.weights") == pytest.approx(oracle.cells(oracle.hide_rare(oracle.ppmi())))
    assert db.info()["spaces"]["words"]["fit"] is None
    db.configure("words", window=4, weighting="smoothed_ppmi")
    assert_matches_oracle(db, Oracle(texts, window=4, min_count=9))
