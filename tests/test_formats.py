"""A store of each format is kept in tests/stores, and every later version must open it whole."""

import shutil
from pathlib import Path

import pytest
from oracle import Oracle, assert_matches_oracle
from pair_oracle import PairOracle, assert_pairs_match

import vsmdb
from vsmdb.storage.manifest import FORMAT

STORES = Path(__file__).parent / "stores"
# What a kept store holds: these two were fitted, and then "a dog" was replaced by the third.
FITTED = ["cat purrs in the sun", "cow moos in the barn"]
SURVIVORS = [*FITTED, "lynx purrs in the sun"]


def make_store(path):
    """How a kept store is made, once, when its format is new."""
    spaces = {
        "words": vsmdb.WordContext(window=2, decay="none", min_count=1, subwords=True),
        "pairs": vsmdb.PairPattern(),
    }
    with vsmdb.create(path, spaces=spaces, analyzer=vsmdb.Analyzer(stop_words=["the", "of", "in"])) as db:
        db.add([*FITTED, {"id": "third", "text": "a dog", "year": 1999}])
        db.fit()
        db.add([{"id": "third", "text": SURVIVORS[-1], "year": 2001}])


@pytest.mark.parametrize("number", [*range(1, FORMAT + 1), "made now"])
def test_a_store_of_each_format_opens_whole_and_takes_updates(tmp_path, number):
    if number == "made now":
        make_store(tmp_path / "s")
    else:
        shutil.copytree(STORES / f"format{number}.vsm", tmp_path / "s")
    with vsmdb.open(tmp_path / "s") as db:
        assert db.check() == []
        assert db.sql("FROM documents WHERE year > 0").fetchall() == [("third", SURVIVORS[-1], 2001)]
        assert_matches_oracle(db, Oracle(SURVIVORS))
        assert_pairs_match(db, PairOracle(SURVIVORS))
        assert db.words.neighbors("lynx", mode="dense")[0].key == "cat"
        assert db.pairs.similarity("lynx:purrs", "cat:purrs", mode="dense") > 0.9
        assert db.concordance("lynx")[0].right == " purrs in the sun"
        db.delete("third")
        db.fit()
        assert_matches_oracle(db, Oracle(FITTED))
