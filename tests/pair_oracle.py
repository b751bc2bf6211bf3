"""Pairs and patterns counted naively, sharing no code with vsmdb. Texts are lower-case words, spaces and full stops."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

STOP_WORDS = ["the", "of", "in"]


def random_sentences(seed, documents=25, words=8, length=40):
    rng = random.Random(seed)
    vocabulary = [*STOP_WORDS, *(f"w{number}" for number in range(words))]
    weights = [1 / (rank + 2) for rank in range(len(vocabulary))]
    endings = [" "] * 12 + [", ", ". ", ". ", "\n\n"]
    return [
        "".join(word + rng.choice(endings) for word in rng.choices(vocabulary, weights, k=rng.randrange(length)))
        for _ in range(documents)
    ]


def sentences_of(text):
    return [part.replace(",", "").split() for part in text.replace("\n\n", ".").split(".")]


class PairOracle:
    def __init__(self, texts, between=3, min_count=1, max_pairs=10**6, max_patterns=10**6):
        self.links, self.counts = Counter(), Counter()
        for words in (words for text in texts for words in sentences_of(text)):
            for first in range(len(words)):
                for last in range(first + 1, min(first + between + 2, len(words))):
                    a, *middle, b = words[first : last + 1]
                    if a in STOP_WORDS or b in STOP_WORDS:
                        continue
                    for pair, (left, right) in (((a, b), "XY"), ((b, a), "YX")):
                        self.links[pair, " ".join([left, *middle, right])] += 1
                        for shape in product(*([word, "*"] for word in middle)):
                            self.counts[pair, " ".join([left, *shape, right])] += 1
        self.targets, self.contexts = summed(self.counts, 0), summed(self.counts, 1)
        self.pairs = most_frequent(summed(self.links, 0), min_count, max_pairs)
        self.patterns = most_frequent(self.contexts, 1, max_patterns)

    def pmi(self):
        total = self.counts.total()
        return {(t, c): np.log2(n * total / self.targets[t] / self.contexts[c]) for (t, c), n in self.counts.items()}

    def weight(self, pair, pattern):
        """Smoothed PPMI, normalised over the offered patterns."""
        if not self.counts[pair, pattern]:
            return 0
        offered = np.array([self.contexts[each] for each in self.patterns], float)
        expected = offered.sum() / self.counts.total() * self.targets[pair] * self.contexts[pattern] ** 0.75
        weight = np.log2(self.counts[pair, pattern] * np.sum(offered**0.75) / expected)
        return weight if weight > 1e-9 else 0

    def row(self, pair):
        return np.array([self.weight(pair, pattern) for pattern in self.patterns])

    def matrix(self):
        return np.array([self.row(pair) for pair in self.pairs])


def summed(cells, side):
    sums = Counter()
    for key, n in cells.items():
        sums[key[side]] += n
    return sums


def most_frequent(counts, least, most):
    while sum(n >= least for n in counts.values()) > most:
        least += 1
    return sorted(key for key, n in counts.items() if n >= least)


def pair_cells(db, view):
    rows = db.sql(f"FROM pairs.{view}").fetchall()
    assert all(target == f"{x}:{y}" for target, _, _, x, y in rows)
    cells = {((x, y), context): value for _, context, value, x, y in rows}
    assert len(cells) == len(rows)
    return cells


def assert_pairs_match(db, oracle):
    assert pair_cells(db, "counts") == dict(oracle.counts)
    assert {(x, y): n for _, n, x, y in db.sql("FROM pairs.targets").fetchall()} == dict(oracle.targets)
    assert dict(db.sql("FROM pairs.contexts").fetchall()) == dict(oracle.contexts)
    assert (sorted(db.pairs.keys()), sorted(db.pairs.T.keys())) == (oracle.pairs, oracle.patterns)
    pairs, patterns = set(oracle.pairs), set(oracle.patterns)
    weights = {(t, c): w for t, c in oracle.counts if t in pairs and c in patterns and (w := oracle.weight(t, c))}
    assert pair_cells(db, "weights") == pytest.approx(weights)
    for pair in sorted(oracle.targets)[:: len(oracle.targets) // 3 + 1]:
        expected = {
            pattern: weight for pattern, weight in zip(oracle.patterns, oracle.row(pair), strict=True) if weight
        }
        assert dict(db.pairs.top_contexts(pair, None)) == pytest.approx(expected, abs=1e-5)
