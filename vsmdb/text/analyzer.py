"""The one definition of a word, for documents and queries alike."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import regex

from vsmdb.errors import SettingError
from vsmdb.text.stop_words import STOP_WORDS

_INVISIBLE = "\u00ad\u2060\ufeff"  # soft hyphen, word joiner and its older form
_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*+"
# Joiners are part of Persian and Indic spelling. A full stop or comma joins only digits.
_LINK = rf"(?:['’\u200c\u200d{_INVISIBLE}]|(?<=\d)[.,](?=\d))"
_PLAIN_MARKS = str.maketrans("’", "'", _INVISIBLE)
_DOTLESS_I_LANGUAGES = ("tr", "az")
_ABBREVIATIONS = {
    "en": "mr mrs ms dr prof st mt jr sr rev lt col capt sgt gov sen vs cf ca approx fig vol pp inc ltd corp",
    "de": "dr prof hr fr st nr bzw vgl ca evtl ggf abb bd",
    "fr": "mme mlle dr st ste cf env vol",
    "es": "sr sra srta dr dra ud uds pág vol",
}


@cache
def _token_pattern() -> regex.Pattern[str]:
    return regex.compile(rf"({_LETTERS}(?:{_LINK}[\p{{L}}\p{{M}}\p{{N}}]++)*+)")


@dataclass(frozen=True)
class Analyzer:
    """How text becomes words. It is stored with the store, and applied to every document and query.

    A token is a run of letters, marks and digits, which may hold apostrophes (`can't`) and, between digits, points
    and commas (`3.14`). Its word is its NFKC form, case-folded. English drops a possessive `'s`.
    """

    language: str = "en"
    stop_words: Collection[str] | None = "default"

    def __post_init__(self) -> None:
        if not isinstance(self.language, str) or not re.fullmatch("[a-z]{2,3}", self.language):
            raise SettingError(f"language must be a lower-case code such as 'en' or 'tr'; got {self.language!r}")
        if not (isinstance(self.stop_words, str) and self.stop_words == "default"):
            object.__setattr__(self, "stop_words", _word_list("stop_words", self.stop_words))

    def words(self, text: str) -> list[str]:
        """The words of a text, in order."""
        return self.fold(self.split(text)[1::2])

    def split(self, text: str) -> list[str]:
        """Cut a text into gap, token, gap, ... gap, losing no character. No token holds white space."""
        return _token_pattern().split(text, concurrent=False)

    def fold(self, tokens: list[str]) -> list[str]:
        """The word of each token."""
        # Most tokens are ASCII, which every step but lower-casing leaves alone.
        shortcut = self.language not in _DOTLESS_I_LANGUAGES
        words = [token.lower() if shortcut and token.isascii() else self._fold_unicode(token) for token in tokens]
        return [word.removesuffix("'s") for word in words] if self.language == "en" else words

    @cached_property
    def stop_set(self) -> frozenset[str]:
        """The words of the stop list. They stay among the tokens; each space decides what to do with them."""
        listed = [STOP_WORDS.get(self.language, "")] if self.stop_words == "default" else self.stop_words or ()
        return frozenset(self.words("\n\n".join(listed)))

    @property
    def abbreviations(self) -> list[str]:
        """Words whose full stop does not end a sentence."""
        return self.fold(_ABBREVIATIONS.get(self.language, "").split())

    def _fold_unicode(self, token: str) -> str:
        token = unicodedata.normalize("NFKC", token.translate(_PLAIN_MARKS))
        if self.language in _DOTLESS_I_LANGUAGES:
            token = token.replace("I", "ı")
        # A few ligatures expand to text with spaces, which no word may hold.
        return unicodedata.normalize("NFC", token.replace("İ", "i").casefold()).replace(" ", "_")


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
