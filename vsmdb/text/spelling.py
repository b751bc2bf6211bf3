"""The steps that bring the spellings of a word together."""

import re
import unicodedata

from vsmdb.text.token_rules import ELIDED, INVISIBLE

STEMMERS = {
    "ar", "ca", "cs", "da", "de", "el", "en", "eo", "es", "et", "eu", "fa", "fi", "fr", "ga", "hi", "hu", "hy", "id",
    "it", "lt", "ne", "nl", "no", "pl", "pt", "ro", "ru", "sr", "st", "sv", "ta", "tr", "yi",
}  # fmt: skip

_DOTLESS_I_LANGUAGES = ("tr", "az")
_VARIATION_SELECTORS = [*range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]
_PLAIN_MARKS = {ord("’"): "'"} | dict.fromkeys([*map(ord, INVISIBLE), *_VARIATION_SELECTORS])
# Accents on Latin and Greek letters, the dots of ё, stress marks, and the vowel points of Hebrew and Arabic.
# Other marks, such as those of Indic scripts or the breve of й, make different letters.
_ACCENTS = re.compile(
    "(?<![\u0400-\u052f])[\u0300-\u036f]+|(?<=е)\u0308|[\u0300\u0301]"
    "|[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670]"
)
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


def case_folded(tokens: list[str], language: str) -> list[str]:
    # Most tokens are ASCII, which every step but lower-casing leaves alone.
    dotless = language in _DOTLESS_I_LANGUAGES
    return [token.lower() if token.isascii() and not dotless else _case_folded(token, dotless) for token in tokens]


def without_clitics(words: list[str], language: str) -> list[str]:
    """Less an English possessive, a Turkish suffix after a name, or the apostrophe of an elided word."""
    if language == "en":
        return [word.removesuffix("'s") or word for word in words]
    if language == "tr":
        return [word.partition("'")[0] or word for word in words]
    return [word.removesuffix("'") or word for word in words] if language in ELIDED else words


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    plain = _ACCENTS.sub("", unicodedata.normalize("NFD", word)).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", plain) or word


def stemmed(words: list[str], language: str) -> list[str]:
    import Stemmer

    # A stemmer serves one thread, and costs next to nothing without its cache.
    return [stem or word for stem, word in zip(Stemmer.Stemmer(language, 0).stemWords(words), words, strict=True)]


def _case_folded(token: str, dotless: bool) -> str:
    token = unicodedata.normalize("NFKC", token.translate(_PLAIN_MARKS) or token)
    if dotless:
        token = token.replace("I", "ı")
    # A few ligatures expand to text with spaces, which no word may hold.
    return unicodedata.normalize("NFC", token.replace("İ", "i").casefold()).replace(" ", "_")
