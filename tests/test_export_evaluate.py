import numpy as np
import pyarrow.parquet as pq
import pytest
import scipy.sparse
import scipy.stats
from oracle import Oracle, cosines, random_texts

import vsmdb
from vsmdb.spaces.export import word2vec_keys

TEXTS = [*random_texts(0), "émile w1"]


def read_bin(path):
    with path.open("rb") as file:
        size, dim = map(int, file.readline().split())
        rows = [
            (b"".join(iter(lambda: file.read(1), b" ")).strip().decode(), np.frombuffer(file.read(4 * dim), "<f4"))
            for _ in range(size)
        ]
    return [key for key, _ in rows], np.array([vector for _, vector in rows])


def read_vec(path):
    rows = [line.split(" ") for line in path.read_text("utf-8").splitlines()[1:]]
    return [row[0] for row in rows], np.array([row[1:] for row in rows], np.float32)


def read_parquet(path):
    table = pq.read_table(path)
    return table["key"].to_pylist(), np.array(table["vector"].to_pylist())


def read_npz(path):
    with np.load(path) as arrays:
        return arrays["keys"].tolist(), arrays["vectors"]


@pytest.mark.parametrize("read", [read_bin, read_vec, read_parquet, read_npz])
def test_exports_hold_the_vectors_most_frequent_first(store, tmp_path, read):
    db, oracle = store(TEXTS, dim=8), Oracle(TEXTS)
    db.fit()
    path = tmp_path / f"out.{read.__name__[5:]}"
    assert db.words.export(path) == len(oracle.words)
    keys, vectors = read(path)
    assert keys == sorted(oracle.words, key=lambda word: -oracle.frequency[word])
    assert (vectors == db.words.vector_batch(keys)).all()


def test_an_unfitted_space_exports_its_weights(store, tmp_path):
    db, oracle = store(TEXTS), Oracle(TEXTS)
    expected = pytest.approx(oracle.cells(oracle.weights()))
    db.words.export(tmp_path / "w.parquet")
    assert {
        (row["target"], row["context"]): row["weight"] for row in pq.read_table(tmp_path / "w.parquet").to_pylist()
    } == expected
    db.words.export(tmp_path / "w.npz")
    with np.load(tmp_path / "w.npz") as names:
        cells = scipy.sparse.load_npz(tmp_path / "w.npz").todok().items()
        assert {(names["keys"][row], names["contexts"][column]): weight for (row, column), weight in cells} == expected


@pytest.mark.parametrize(
    ("name", "cause"), [("v.bin", "fit words"), ("v.xlsx", ".bin, .vec"), ("absent/v.npz", "does not exist")]
)
def test_a_refused_export_names_the_cause(store, tmp_path, name, cause):
    with pytest.raises(vsmdb.Error, match=cause):
        store(TEXTS).words.export(tmp_path / name)


def test_word2vec_keys_stay_distinct_or_are_refused():
    assert word2vec_keys(["ice cream", "tea"]) == ["ice_cream", "tea"]
    with pytest.raises(vsmdb.Error, match=r"'ice cream' from 'ice_cream'"):
        word2vec_keys(["ice cream", "ice_cream"])


def test_rated_pairs_give_spearmans_rho_and_coverage(store, tmp_path):
    db, oracle = store(TEXTS), Oracle(TEXTS)
    pairs = [(f"w{n}", f"w{n + 3}", n * 7 % 5) for n in range(9)]
    lines = ["word1\tword2\tscore", *(f"{a.upper()}\t{b}\t{rating}" for a, b, rating in pairs), "w1\tunheard\t3"]
    (tmp_path / "gold.tsv").write_text("\n".join(lines))
    similar = [cosines(oracle.weights())[oracle.index[a], oracle.index[b]] for a, b, _ in pairs]
    expected = scipy.stats.spearmanr(similar, [rating for *_, rating in pairs])[0]
    assert db.words.evaluate(tmp_path / "gold.tsv") == ("gold.tsv", "spearman", pytest.approx(expected), 9, 10, 0.9)


def test_analogies_give_accuracy_and_coverage(store, tmp_path):
    db = store(TEXTS, dim=8)
    db.fit()
    right, wrong = (match.key for match in db.words.analogy("w4", "w2", "w3", 2))
    (tmp_path / "q.txt").write_text(
        f": section\nw4 w2 w3 {right}\nw4 w2 w3 {wrong}\nw4 w2 w3 unheard\nw4 w4's w3 w3's\nw4 w2 w3 {right}\n"
    )
    assert db.words.evaluate(tmp_path / "q.txt")[1:5] == ("accuracy", 2 / 3, 3, 5)


def test_a_gold_file_without_known_words_has_no_score(store, tmp_path):
    (tmp_path / "gold.csv").write_text("x,y,1\nz,y,2\n")
    assert store(TEXTS).words.evaluate(tmp_path / "gold.csv")[2:5] == (None, 0, 2)
