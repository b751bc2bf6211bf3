"""Chinese words. The dictionaries take a tenth of a second to load, so they wait until Han text is met."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
import regex

from vsmdb.text.token_rules import HAN_RUN


def has_han(text: str) -> bool:
    return not text.isascii() and _runs().search(text, concurrent=False) is not None


def simplified(text: str) -> str:
    """As many characters as `text` has, with the traditional ones replaced."""
    return _converter().convert(text)


def word_breaks(text: str, terms: tuple[str, ...]) -> np.ndarray:
    """The positions within runs of Han characters at which a new word begins. Han `terms` join the dictionary."""
    pieces = _runs().split(text, concurrent=False)
    if len(pieces) == 1:
        return np.empty(0, np.int64)
    # The dictionary is of simplified words. A line feed keeps runs apart, and comes back as a word of its own.
    ends = ends_of(_segmenter(terms).cut(simplified("\n".join(pieces[1::2]))))
    edges = ends_of(pieces)
    lengths = edges[1::2] - edges[:-1:2]
    joined_starts = np.cumsum(lengths + 1) - lengths - 1
    run = joined_starts.searchsorted(ends, side="right") - 1
    offsets = ends - joined_starts[run]
    return (edges[:-1:2][run] + offsets)[(offsets > 0) & (offsets < lengths[run])]


def ends_of(pieces: list[str]) -> np.ndarray:
    return np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()


@cache
def _runs() -> regex.Pattern[str]:
    return regex.compile(f"({HAN_RUN})", regex.V1)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@lru_cache(maxsize=2)
def _segmenter(terms: tuple[str, ...]) -> Any:
    import rjieba

    own_words = sorted({simplified(term) for term in terms if _runs().fullmatch(term)})
    if not own_words:
        return rjieba
    segmenter = rjieba.Jieba()
    for word in own_words:
        segmenter.add_word(word, None, None)
    return segmenter
