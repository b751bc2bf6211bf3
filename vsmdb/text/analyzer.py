"""The one definition of a word, for documents and queries alike."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex

from vsmdb.errors import SettingError, require_choice, require_flag
from vsmdb.text import chinese, spelling
from vsmdb.text.stop_words import STOP_WORDS
from vsmdb.text.terms import Terms
from vsmdb.text.token_rules import token_pattern

KEYS = tuple(base + tag for tag in ("", "/pos", "/tag", "/sense") for base in ("form", "lemma"))

_OTHER_HAN_LANGUAGES = ("ja", "ko")  # their Han characters are not Chinese words
_ABBREVIATIONS = {
    "en": "mr mrs ms dr prof st mt jr sr rev lt col capt sgt gov sen vs cf ca approx fig vol pp inc ltd corp",
    "de": "dr prof hr fr st nr bzw vgl ca evtl ggf abb bd",
    "fr": "mme mlle dr st ste cf env vol",
    "es": "sr sra srta dr dra ud uds pág vol",
}


@dataclass(frozen=True)
class Analyzer:
    """How text becomes words. It is stored with the store, and applied to every document and query.

    A token is a run of letters, marks and digits, which may hold apostrophes (`can't`) and, between digits, points
    and commas (`3.14`). Its word is its NFKC form, case-folded. docs/language.md has every rule.

    stem: reduce words to their Snowball stems.
    fold_accents: read `café` as `cafe`.
    segment: cut Chinese into words, and other scripts without spaces into short units.
    simplify: read traditional Chinese characters as simplified ones.
    stop_words: "default" for the language's function words, a list of one's own, or None.
    terms: expressions that count as one word; `hong kong` becomes `hong_kong`.
    key: what stands for an annotated token: "form" or "lemma", alone or with "/pos", "/tag" or "/sense".
    """

    language: str = "en"
    _: KW_ONLY
    stem: bool = False
    fold_accents: bool = False
    segment: bool = True
    simplify: bool = True
    stop_words: Collection[str] | None = "default"
    terms: Collection[str] = ()
    key: str = "form"

    def __post_init__(self) -> None:
        if not isinstance(self.language, str) or not re.fullmatch("[a-z]{2,3}", self.language):
            raise SettingError(f"language must be a lower-case code such as 'en' or 'tr'; got {self.language!r}")
        for flag in ("stem", "fold_accents", "segment", "simplify"):
            require_flag(flag, getattr(self, flag))
        if self.stem and self.language not in spelling.STEMMERS:
            raise SettingError(f"{self.language!r} has no stemmer; these have: {' '.join(sorted(spelling.STEMMERS))}")
        if not (isinstance(self.stop_words, str) and self.stop_words == "default"):
            object.__setattr__(self, "stop_words", _word_list("stop_words", self.stop_words))
        object.__setattr__(self, "terms", _word_list("terms", self.terms))
        require_choice("key", self.key, KEYS)
        if self.terms and self.key_tag:
            raise SettingError(f"terms cannot go with key={self.key!r}, as a term has no tag; use 'form' or 'lemma'")

    def words(self, text: str) -> list[str]:
        """The words of a text, in order, with each multi-word term as one."""
        pieces = self.split(text)
        words = self.fold(pieces[1::2])
        if not self.terms:
            return words
        terms = self.term_finder.find(range(len(words)), dict(enumerate(words)).get, pieces[::2].__getitem__)
        for first, stop, key in reversed(list(terms)):
            words[first:stop] = [key]
        return words

    def split(self, text: str) -> list[str]:
        """Cut a text into gap, token, gap, ... gap, losing no character. No token holds white space."""
        if self._segments_chinese and chinese.has_han(text):
            return [text[start:stop] for start, stop in pairwise([0, *self.edges(text).tolist(), len(text)])]
        return self.pattern.split(text, concurrent=False)

    def edges(self, text: str) -> np.ndarray:
        """The positions at which `split` cuts: the start and the stop of each token in turn."""
        pieces = self.pattern.split(text, concurrent=False)
        edges = chinese.ends_of(pieces)[:-1]
        if not self._segments_chinese or text.isascii():
            return edges
        breaks = chinese.word_breaks(text, pieces[1::2], edges[::2], tuple(self.terms))
        return np.sort(np.concatenate([edges, breaks.repeat(2)]), kind="stable")

    def fold(self, tokens: list[str]) -> list[str]:
        """The word of each token."""
        words = self._unstemmed(tokens)
        return spelling.stemmed(words, self.language) if self.stem else words

    def token_keys(self, spellings: list[str], tags: Iterable[str]) -> list[str]:
        """The words of tokens that were cut elsewhere, and so may hold anything. An empty tag is left out."""
        words = self.fold([_unbroken(token) for token in spellings])
        return [f"{word}/{_unbroken(tag)}" if tag else word for word, tag in zip(words, tags, strict=True)]

    def untagged(self, word: str) -> str:
        """A word without the tag that `key` gave it, as `stop_set` and `words` have it."""
        return (word.rpartition("/")[0] or word) if self.key_tag else word

    @property
    def key_tag(self) -> str:
        """The annotation that follows the slash of a word, if any."""
        return self.key.partition("/")[2]

    @property
    def pattern(self) -> regex.Pattern[str]:
        return token_pattern(self.language, self.segment)

    @cached_property
    def stop_set(self) -> frozenset[str]:
        """The words of the stop list. They stay among the tokens; each space decides what to do with them."""
        if self.stop_words == "default":
            return frozenset(self.fold(STOP_WORDS.get(self.language, "").split()))
        # An entry of several tokens says nothing about each of them: to stop "e-mail" is not to stop "mail".
        entries = [entry.strip() for entry in self.stop_words or () if entry.strip()]
        single = [words[0] for words in map(self.words, entries) if len(words) == 1]
        return frozenset(single + self.token_keys(entries, [""] * len(entries)))

    @cached_property
    def term_finder(self) -> Terms:
        return Terms(self._analysed_terms())

    @property
    def abbreviations(self) -> list[str]:
        """Words whose full stop does not end a sentence."""
        return self.fold(_ABBREVIATIONS.get(self.language, "").split())

    @property
    def _segments_chinese(self) -> bool:
        return self.segment and self.language not in _OTHER_HAN_LANGUAGES

    def _unstemmed(self, tokens: list[str]) -> list[str]:
        words = spelling.without_clitics(spelling.case_folded(tokens, self.language), self.language)
        if self.simplify and self.language not in _OTHER_HAN_LANGUAGES:
            words = chinese.simplified(words)
        # Before stemming, so that a word typed without its accents is sure to get the same stem.
        return list(map(spelling.without_accents, words)) if self.fold_accents else words

    def _analysed_terms(self) -> Iterator[tuple[list[str], list[str]]]:
        for term in self.terms:
            pieces = self.split(" ".join(term.split()))
            if tokens := pieces[1::2]:
                yield self.fold(tokens), pieces[2:-1:2]
                # `phrases` proposes stems, and stemming a stem can change it.
                yield self._unstemmed(tokens), pieces[2:-1:2]


def _unbroken(token: str) -> str:
    return token if token.isalnum() else re.sub(r"[\s\0]+", "_", token.strip())


def _word_list(name: str, given: object) -> tuple[str, ...]:
    """One form for equal lists, whether they come from a user or from a manifest."""
    if given is None:
        return ()
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingError(f"{name} must be a list of strings; got {given!r:.60}")
    words = list(given)
    for word in words:
        if not isinstance(word, str):
            raise SettingError(f"{name} must hold only strings; got {word!r:.60}")
    return tuple(sorted(set(words)))
