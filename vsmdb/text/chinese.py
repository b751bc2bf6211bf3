"""Chinese words. The dictionaries take a tenth of a second to load, so they wait until Han text is met."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
import regex

from vsmdb.text.token_rules import HAN_RUN

_FIRST_HAN = ord("々")


def has_han(text: str) -> bool:
    return not text.isascii() and _runs().search(text, concurrent=False) is not None


def simplified(words: list[str]) -> list[str]:
    """The words with their traditional characters replaced, one for one."""
    foreign = [word for word in words if not word.isascii()]
    if not has_han(joined := "\n".join(foreign)):
        return words
    converted = iter(_converter().convert(joined).split("\n"))
    return [word if word.isascii() else next(converted) for word in words]


def word_breaks(text: str, tokens: list[str], starts: np.ndarray, terms: tuple[str, ...]) -> np.ndarray:
    """The positions in `text` at which a word begins inside one of its `tokens`. Han `terms` join the dictionary."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    runs = np.flatnonzero(_are_han(codes[starts]))
    if not len(runs):
        return runs
    spellings = [tokens[run] for run in runs.tolist()]
    # The dictionary is of simplified words. A line feed keeps runs apart, and comes back as a word of its own.
    ends = ends_of(_segmenter(terms).cut(_converter().convert("\n".join(spellings))))
    run_ends = ends_of(spellings) + np.arange(len(runs))
    run = run_ends.searchsorted(ends)
    offsets = ends - np.concatenate([[0], run_ends + 1])[run]
    breaks = (starts[runs][run] + offsets)[(offsets > 0) & (ends < run_ends[run])]
    return breaks[_are_han(codes[breaks])]  # a mark stays with its character


def ends_of(pieces: list[str]) -> np.ndarray:
    return np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()


def _are_han(codes: np.ndarray) -> np.ndarray:
    met = np.flatnonzero(np.bincount(codes[codes >= _FIRST_HAN]))
    han = "".join(_runs().findall("".join(map(chr, met.tolist()))))
    return np.isin(codes, np.frombuffer(han.encode("utf-32-le"), np.uint32), kind="table")


@cache
def _runs() -> regex.Pattern[str]:
    return regex.compile(HAN_RUN, regex.V1)


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


@lru_cache(maxsize=2)
def _segmenter(terms: tuple[str, ...]) -> Any:
    import rjieba

    own_words = sorted(set(simplified([term for term in terms if _runs().fullmatch(term)])))
    if not own_words:
        return rjieba
    segmenter = rjieba.Jieba()
    for word in own_words:
        segmenter.add_word(word, None, None)
    return segmenter
