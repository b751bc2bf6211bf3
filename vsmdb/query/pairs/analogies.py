"""Analogies between pairs, and between whole lists of terms."""

from collections.abc import Sequence
from itertools import chain, combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from vsmdb.count.pairs.notation import Pair
from vsmdb.errors import SettingError
from vsmdb.query.pairs.pair_reader import PairReader
from vsmdb.query.ranking import DECIMALS, Match

MOST_TERMS = 9  # every assignment is tried, and ten terms have 3.6 million


class Correspondence(NamedTuple):
    """`score` is the mean similarity of the source's pairs with the other sources to those of the target."""

    source: str
    target: str
    score: float


def ranked_choices(reader: PairReader, stem: Any, choices: Sequence[Any], mode: str | None) -> list[Match]:
    """The choices as they were given, best first."""
    pairs = [Pair(*map(str, reader.keys.notation.pair_words(choice))) for choice in choices]
    scores = reader.similarities([(stem, pair) for pair in pairs], mode, "error")
    matches = (Match(pair, score or 0.0) for pair, score in zip(pairs, scores, strict=True))
    return sorted(matches, key=lambda match: (-match.score, match.key))


def best_mapping(
    reader: PairReader, sources: list[str], targets: list[str], mode: str | None, unknown: str = "error"
) -> list[Correspondence]:
    """The one-to-one assignment whose pairs are most alike in sum (Turney 2008). Ties go by the targets' spelling."""
    size = len(sources)
    if size != len(targets) or not 2 <= size <= MOST_TERMS:
        raise SettingError(
            f"a mapping takes two lists of 2 to {MOST_TERMS} terms, equally long; got {size} and {len(targets)}"
        )
    if not all(isinstance(term, str) for term in (*sources, *targets)):
        raise SettingError(f"terms must be strings; got {sources} and {targets}")
    if len(set(sources)) < size or len(set(targets)) < size:
        raise SettingError(f"the terms of a list must differ; got {sources} and {targets}")
    targets = sorted(targets)
    a, b = ([head_word(reader, term) for term in terms] for terms in (sources, targets))
    source_pairs, target_pairs = list(combinations(range(size), 2)), list(permutations(range(size), 2))
    queries = [((a[i], a[j]), (b[p], b[q])) for i, j in source_pairs for p, q in target_pairs]
    scores = np.zeros((len(source_pairs), size, size))
    found = [score or 0.0 for score in reader.similarities(queries, mode, unknown)]
    scores[:, ~np.eye(size, dtype=bool)] = np.reshape(found, (len(source_pairs), -1))

    if unknown == "error" and not scores.any():
        raise SettingError("these terms cannot be mapped: the store has neither patterns nor word vectors for them")

    orders = np.fromiter(chain.from_iterable(permutations(range(size))), np.int8).reshape(-1, size)
    totals = sum(table[orders[:, i], orders[:, j]] for table, (i, j) in zip(scores, source_pairs, strict=True))
    best, support = orders[np.round(totals, DECIMALS).argmax()], np.zeros(size)
    for table, (i, j) in zip(scores, source_pairs, strict=True):
        support[[i, j]] += table[best[i], best[j]] / (size - 1)
    return [
        Correspondence(source, targets[best[i]], round(float(support[i]), DECIMALS)) for i, source in enumerate(sources)
    ]


def head_word(reader: PairReader, term: str) -> str:
    """A compound such as "solar system" stands for its last word, unless the store has it as one."""
    notation = reader.keys.notation
    if notation.words.find(term) is not None:
        return term
    return (notation.analyzer.words(term) or [term])[-1]
