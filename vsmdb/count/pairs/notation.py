"""Pairs and patterns as users write them, and as word ids."""

import re
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vsmdb.count.pairs.tables import ABSENT, MOST_BETWEEN, WILDCARD
from vsmdb.count.word_keys import WordKeys
from vsmdb.errors import SettingError
from vsmdb.storage.version import Version
from vsmdb.text.analyzer import Analyzer

PairIds = tuple[int, int]
PatternIds = tuple[int, int, int, int]  # flipped, w1, w2, w3

_OPEN_SLOTS = (None, "", "?", "*")
_PATTERN_FORM = (
    "a pattern is X and Y in either order with words or * between them, such as 'X * capital of Y' or 'Y of X'"
)


class Pair(NamedTuple):
    x: str
    y: str

    def __str__(self) -> str:
        return f"{self.x}:{self.y}"


def looks_like_pair(query: Any) -> bool:
    return isinstance(query, tuple | list) or (
        isinstance(query, str) and re.fullmatch(r"[^\s:]+:[^\s:]+", query) is not None
    )


def looks_like_pattern(query: Any) -> bool:
    return isinstance(query, str) and {"X", "Y"} <= set(query.split())


def pair_words(pair: Any, *, open_slot: bool = False) -> list[str | None]:
    """The two words of `("paris", "france")` or "paris:france". With `open_slot`, one may be None or ?."""
    words = pair.split(":") if isinstance(pair, str) else list(pair) if isinstance(pair, tuple | list) else []
    words = [None if word in _OPEN_SLOTS else word for word in (w.strip() if isinstance(w, str) else w for w in words)]
    if len(words) != 2 or not all(isinstance(word, str | None) for word in words) or words.count(None) > open_slot:
        raise SettingError(f"a pair is two words, written ('paris', 'france') or 'paris:france'; got {pair!r:.60}")
    return words


def pattern_words(pattern: Any, most_between: int) -> tuple[bool, list[str | None]]:
    """Whether Y comes first, and the words in between, with None for a wildcard."""
    tokens = pattern.split() if isinstance(pattern, str) else []
    between = tokens[1:-1]
    if len(tokens) < 2 or {tokens[0].upper(), tokens[-1].upper()} != {"X", "Y"} or {"X", "Y"} & set(between):
        raise SettingError(f"{_PATTERN_FORM}; got {pattern!r:.60}")
    if len(between) > most_between:
        problem = f"{pattern!r} has {len(between)} words between X and Y, and at most {most_between} are counted"
        raise SettingError(f"{problem}; {_PATTERN_FORM}")
    return tokens[0].upper() == "Y", [None if token == "*" else token for token in between]


class Notation:
    """Any word of the store can be part of a pair or a pattern, however rare."""

    def __init__(self, version: Version, most_between: int = MOST_BETWEEN) -> None:
        self.words, self.analyzer = WordKeys(version), Analyzer(**version.manifest.analyzer)
        self._vocabulary, self.most_between = version.vocabulary, most_between

    @cached_property
    def stop_ids(self) -> np.ndarray:
        words = self.analyzer.stop_set
        if self.analyzer.key_tag:
            everything = self.words.names(np.flatnonzero(self.words.counts))
            words = frozenset(word for word in everything if self.analyzer.untagged(word) in words)
        return np.array([found for word in words if (found := self._vocabulary.find(word)) is not None])

    def word_id(self, word: str) -> int:
        if (found := self.words.find(word)) is None:
            raise self.words.unknown(word)
        return found

    def pair_ids(self, pair: Any) -> PairIds:
        x, y = (self.word_id(word or "") for word in pair_words(pair))
        return x, y

    def pattern_ids(self, pattern: Any) -> PatternIds:
        flipped, between = pattern_words(pattern, self.most_between)
        ids = [WILDCARD if word is None else self.word_id(word) for word in between] + [ABSENT] * MOST_BETWEEN
        return int(flipped), ids[0], ids[1], ids[2]

    def pairs(self, x: np.ndarray, y: np.ndarray) -> list[Pair]:
        return list(map(Pair, self.words.names(x), self.words.names(y)))

    def patterns(self, patterns: np.ndarray) -> list[str]:
        """The text of rows of flipped, w1, w2 and w3."""
        ids = np.unique(patterns[:, 1:][patterns[:, 1:] >= 0])
        spelling = dict(zip(ids.tolist(), self.words.names(ids), strict=True)) | {WILDCARD: "*"}
        return [
            " ".join(["XY"[flipped], *(spelling[word] for word in between if word != ABSENT), "YX"[flipped]])
            for flipped, *between in patterns.tolist()
        ]
