from collections import Counter

import numpy as np
import pandas as pd
import pytest
from stored import rows, table, texts, tokens, vocabulary

import vsmdb
from vsmdb import Analyzer
from vsmdb.text import decoding
from vsmdb.text.gap_kinds import DOCUMENT, PARAGRAPH, PUNCTUATION, SENTENCE, SPACE

TREEBANK = """\
# newdoc id = 007
# sent_id = s1
1 Banks bank NOUN NNS _ 5 nsubj _ Sense=money|SpaceAfter=No
2 , , PUNCT , _ 1 punct _ _
3-4 don't _ _ _ _ _ _ _ _
3 do do AUX VBP _ 5 aux _ _
4 n't not PART RB _ 5 advmod _ _
5 bank bank VERB VB _ 0 root _ _
5.1 gone go VERB VB _ _ _ _ _

1 New New PROPN NNP _ 2 compound _ _
2 York York PROPN NNP _ 3 nsubj _ _
3 sleeps sleep VERB VBZ _ 0 root _ _

# newpar
1 Yes yes INTJ UH _ 0 root _ _

# newdoc id = two
1-2 au _ _ _ _ _ _ _ _
1 à à ADP _ _ 0 root _ _
2 le le DET _ _ 1 det _ _
"""


def conllu(path, text=TREEBANK):
    path.write_text("\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in text.split("\n")))
    return path


@pytest.fixture
def treebank(store, tmp_path):
    def make(lines=False, **settings):
        db = store(analyzer=Analyzer(**settings))
        db.add_files(conllu(tmp_path / "bank.conllu"), lines=lines)
        return db

    return make


def arcs(db):
    return [(row["position"], row["head"], row["relation"]) for row in table(db, "annotations")]


def test_conllu_gives_text_tokens_and_boundaries(treebank):
    db = treebank(key="lemma")
    assert texts(db) == {"007": "Banks, don't bank New York sleeps\n\nYes", "two": "au"}
    assert tokens(db) == {
        "007": [
            ("bank", "Banks", DOCUMENT),
            ("do", "do", PUNCTUATION),
            ("not", "n't", SPACE),
            ("bank", "bank", SPACE),
            ("new", "New", SENTENCE),
            ("york", "York", SPACE),
            ("sleep", "sleeps", SPACE),
            ("yes", "Yes", PARAGRAPH),
        ],
        "two": [("à", "a", DOCUMENT), ("le", "u", SPACE)],
    }
    assert arcs(db)[:5] == [(0, 3, "nsubj"), (1, 2, "aux"), (2, 1, "advmod"), (3, 0, "root"), (4, 1, "compound")]


@pytest.mark.parametrize(
    ("key", "banks"),
    [
        ("form", {"banks": 1, "bank": 1}),
        ("lemma", {"bank": 2}),
        ("lemma/pos", {"bank/NOUN": 1, "bank/VERB": 1}),
        ("form/pos", {"banks/NOUN": 1, "bank/VERB": 1}),
        ("lemma/sense", {"bank/money": 1, "bank": 1}),
    ],
)
def test_the_key_chooses_what_a_word_is(treebank, key, banks):
    assert {word: n for word, n in vocabulary(treebank(key=key)).items() if word.startswith("bank")} == banks


def test_tagged_words_are_queried_with_their_tag(treebank):
    db = treebank(key="lemma/pos")
    assert {match.key for match in db.words.top_contexts("Bank/NOUN")} == {"do/AUX", "not/PART"}
    with pytest.raises(vsmdb.UnknownKeyError, match="did you mean 'bank/NOUN', 'bank/VERB'"):
        db.words.top_contexts("bank")
    assert [found.phrase for found in db.phrases(min_count=1) if "/AUX" in found.phrase] == []


def test_a_term_takes_the_arc_of_its_head_word(treebank):
    assert arcs(treebank(terms=["new york"]))[4:6] == [(4, 1, "nsubj"), (5, 0, "root")]


def test_annotations_follow_deletes_and_merges(treebank):
    db = treebank()
    db.add(["plain text", [{"form": "dogs", "head": 1, "relation": "nsubj"}, {"form": "bark"}], ["bare", "tokens"]])
    db.delete("007")
    assert arcs(db) == [(0, 0, "root"), (1, -1, "det"), (0, 1, "nsubj"), (1, 0, "")]
    assert db.check() == []


def test_sentences_are_documents_with_lines(treebank):
    found = rows(treebank(lines=True), "SELECT id, newdoc, sent_id FROM documents ORDER BY id LIMIT 2")
    assert found == [("bank.conllu:1", "007", "s1"), ("bank.conllu:11", "007", None)]


def test_a_file_without_newdoc_is_one_document(store, tmp_path):
    db = store()
    db.add_files(conllu(tmp_path / "a.conllu", "1 Hi _ _ _ _ _ _ _ _\n\n1 there _ _ _ _ _ _ _ _"))
    assert texts(db) == {"a.conllu": "Hi there"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# c\n1 a a X", "line 2: a CoNLL-U row has 10 columns"),
        ("1 a a X _ _ 0 root _ _\n1 b b X _ _ 0 root _ _", "line 2: expected word 2"),
        ("1 a a X _ _ 2 root _ _", "line 1: the head must be from 0 to 1"),
    ],
)
def test_bad_conllu_is_refused_with_its_line(store, tmp_path, text, message):
    with pytest.raises(vsmdb.InputError, match=f"bad.conllu, {message}"):
        store().add_files(conllu(tmp_path / "bad.conllu", text))


def test_a_real_treebank_keeps_its_arcs(store, shared_data, tmp_path):
    lines = decoding.lines(shared_data / "documents" / "ewt-train.conllu.zst", "utf-8")
    sentences = "\n".join(next(lines) for _ in range(9000)).split("\n\n")[:-1]
    (tmp_path / "part.conllu").write_text("\n\n".join(sentences), "utf-8")
    expected = Counter()
    for sentence in sentences:
        words = {cells[0]: cells for line in sentence.split("\n") if len(cells := line.split("\t")) == 10}
        objects = [cells for cells in words.values() if cells[7] == "obj" and cells[3] == "NOUN"]
        expected.update((words[cells[6]][2], cells[2]) for cells in objects if cells[1] != "%")
    db = store()
    db.add_files(tmp_path / "part.conllu")
    stored = table(db, "annotations")
    objects = [(at, row) for at, row in enumerate(stored) if (row["relation"], row["pos"]) == ("obj", "NOUN")]
    assert Counter((stored[at + row["head"]]["lemma"], row["lemma"]) for at, row in objects) == expected
    assert len(stored) == db.tokens


def test_lists_of_tokens_are_not_cut_again(store):
    db = store([["E-mail", "ice cream", "C++", ".", "我爱", "'s", "", "🙂"], [], ["..."]])
    assert tokens(db)["#1"] == [
        ("e-mail", "E-mail", DOCUMENT),
        ("ice_cream", "ice cream", SPACE),
        ("c++", "C++", SPACE),
        ("我爱", "我爱", SENTENCE),
        ("'s", "'s", SPACE),
        ("🙂", "🙂", SPACE),
    ]
    assert len(texts(db)) == 3
    assert db.words.top_contexts("E-Mail") == db.words.top_contexts("e-mail")


def test_tokens_come_in_tables_arrays_and_pairs(store):
    db = store(pd.DataFrame({"text": [["a", "b"], ["a"]]}))
    db.add([np.array(["a", "c"])])
    assert vocabulary(db) == {"a": 3, "b": 1, "c": 1}
    assert vocabulary(store([[("Dogs", "NNS")]], Analyzer(key="form/pos"))) == {"dogs/NNS": 1}


def test_other_annotations_replace_a_document_with_the_same_text(store):
    db = store({"id": "1", "text": [{"form": "saw", "lemma": "see"}]}, Analyzer(key="lemma"))
    assert db.add({"id": "1", "text": [{"form": "saw", "lemma": "see"}]}).unchanged == 1
    assert db.add({"id": "1", "text": [{"form": "saw", "lemma": "saw"}]}).replaced == 1
    assert vocabulary(db) == {"saw": 1}


def test_spacy_documents_are_read(store):
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["Dogs", "ran", ".", "Cats", "sat"],
        spaces=[True, False, True, True, False],
        lemmas=["dog", "run", ".", "cat", "sit"],
        heads=[1, 1, 1, 4, 4],
        deps=["nsubj", "ROOT", "punct", "nsubj", "ROOT"],
    )
    db = store([doc, doc[3:]], Analyzer(key="lemma"))
    assert texts(db) == {"#1": "Dogs ran. Cats sat", "#2": "Cats sat"}
    assert [(word, gap) for word, _, gap in tokens(db)["#1"]][1:3] == [("run", SPACE), ("cat", SENTENCE)]
    assert [head for _, head, _ in arcs(db)] == [1, 0] * 3


@pytest.mark.parametrize(
    ("key", "document", "message"),
    [
        ("lemma", "plain text", "has no lemma"),
        ("lemma/pos", [{"form": "a", "lemma": "a"}], "has no pos"),
        ("form", [{"form": "a", "upos": "X"}], "token 0 must be"),
        ("form", ["a", 5], "token 1 must be"),
        ("form", [{"form": "a", "head": 1}], "position from 0 to 0"),
        ("form", [{"form": "a", "pos": 3}], "pos of token 0 must be text"),
        ("form", ["\ud800"], "surrogate"),
    ],
)
def test_bad_tokens_are_refused(store, key, document, message):
    with pytest.raises(vsmdb.InputError, match=f"document 1: .*{message}"):
        store([document], Analyzer(key=key))
