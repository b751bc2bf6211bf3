"""After any sequence of writes, a store equals a fresh count of the documents that survive."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from oracle import Oracle, assert_matches_oracle, random_texts
from pair_oracle import PairOracle, pair_cells

import vsmdb

WORDS = st.sampled_from([*(f"w{number}" for number in range(6)), "rare", "novel", "\n\n"])
TEXTS = st.lists(WORDS, max_size=9).map(" ".join)
DOCUMENTS = st.dictionaries(
    st.sampled_from("abcdefg"), st.tuples(TEXTS, st.none() | st.integers(0, 3)), min_size=1, max_size=4
)
SETTINGS = {"window": 3, "decay": "harmonic", "min_count": 2, "min_docs": 2}
PAIR_SETTINGS = {"between": 1, "max_pairs": 30}


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        spaces = {"words": vsmdb.WordContext(**SETTINGS, dim=4), "pairs": vsmdb.PairPattern(**PAIR_SETTINGS, dim=4)}
        self.db = vsmdb.create(Path(self.folder.name, "s.vsm"), spaces=spaces)
        self.documents = {}

    @initialize(size=st.sampled_from([0, 60]))
    def begin(self, size):
        """A large first segment keeps later ones apart from it."""
        self.add({f"base{n}": (text, None) for n, text in enumerate(random_texts(0, size, words=80, length=60))})

    @rule(documents=DOCUMENTS)
    def add(self, documents):
        change = self.db.add({"id": key, "text": text, "year": year} for key, (text, year) in documents.items())
        assert change.added == len(documents.keys() - self.documents.keys())
        assert change.unchanged == len(documents.items() & self.documents.items())
        self.documents |= documents

    @precondition(lambda self: self.documents)
    @rule(data=st.data())
    def delete(self, data):
        ids = data.draw(
            st.sets(st.sampled_from(sorted(self.documents)[:12] + sorted(self.documents)[-6:]), min_size=1, max_size=3)
        )
        assert self.db.delete(ids).deleted == len(ids)
        self.documents = {key: value for key, value in self.documents.items() if key not in ids}

    @precondition(lambda self: any(year is not None for _, year in self.documents.values()))
    @rule(year=st.integers(0, 3))
    def delete_where(self, year):
        self.db.delete(where=f"year = {year}")
        self.documents = {key: value for key, value in self.documents.items() if value[1] != year}

    @rule()
    def compact(self):
        self.db.compact()
        assert self.db.info()["segments"] <= 1

    @rule()
    def fit(self):
        with contextlib.suppress(vsmdb.FitError):
            self.db.fit()

    @rule()
    def reopen(self):
        self.db.close()
        self.db = vsmdb.open(self.db.path)
        assert self.db.check() == []

    @invariant()
    def equals_a_fresh_count(self):
        texts = {key: text for key, (text, _) in self.documents.items()}
        assert sorted(self.db.sql("SELECT id, text FROM documents").fetchall()) == sorted(texts.items())
        assert_matches_oracle(self.db, oracle := Oracle(texts.values(), **SETTINGS))
        pairs = PairOracle(texts.values(), **PAIR_SETTINGS)
        assert (pair_cells(self.db, "counts"), sorted(self.db.pairs.keys())) == (dict(pairs.counts), pairs.pairs)
        for match in self.db.words.neighbors_batch(oracle.keys[:8], None).to_pylist():
            assert match["key"] in oracle.keys
            assert np.isfinite(match["score"])

    def teardown(self):
        self.db.close()
        self.folder.cleanup()


@pytest.mark.parametrize(("parts", "examples"), [("usual", 10), ("tiny", 3)])
def test_any_history_equals_a_fresh_count(request, parts, examples):
    if parts == "tiny":
        request.getfixturevalue("tiny_parts")
    limits = {
        "max_examples": examples,
        "stateful_step_count": 12,
        "deadline": None,
        "suppress_health_check": list(HealthCheck),
    }
    run_state_machine_as_test(
        Histories, settings=settings(**limits, derandomize=True, database=None, phases=[Phase.generate])
    )
