r"""Where tokens begin and end.

No rule looks outside its own token, so a text can be cut at white space or where a token begins, and read in parts.
"""

from functools import cache

import regex

INVISIBLE = "\u00ad\u2060\ufeff"  # soft hyphen, word joiner and its older form
# The segmenter's work and memory grow with a run, and real text has punctuation long before this.
HAN_RUN = r"[\p{Han}&&[\p{L}\p{Nl}]]{1,1000}+"
# Words that lose their vowel before another, as in "l'homme".
ELIDED = {
    "ca": "d l m n s t",
    "fr": "c d j l m n s t qu jusqu lorsqu puisqu quoiqu",
    "it": "c d l m s t v un all coll dall dell nell sull quell quest",
}

_KANA_SIGNS = r"\p{M}ーｰﾞﾟ"
_SOUTHEAST_ASIAN = r"[\p{Line_Break=Complex_Context}&&\p{L}]"
_UNSPACED = rf"[[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}{_SOUTHEAST_ASIAN}]&&[\p{{L}}\p{{Nl}}]]"
_UNSPACED_TOKENS = [
    rf"{HAN_RUN}\p{{M}}*+",
    *(rf"[\p{{{kana}}}&&\p{{L}}][[\p{{{kana}}}&&\p{{L}}]{_KANA_SIGNS}]*+" for kana in ("Hiragana", "Katakana")),
    # A letter with the vowels written before and after it, and the letters stacked under it.
    rf"[เ-ไເ-ໄ]?{_SOUTHEAST_ASIAN}(?:[\u17d2\u1039]{_SOUTHEAST_ASIAN}|[\p{{M}}ะาำະາຳ])*+",
]
# Joiners are part of Persian and Indic spelling. A full stop or comma joins only digits.
_LINK = rf"(?:['’\u200c\u200d{INVISIBLE}]|(?<=\d)[.,](?=\d))"


@cache
def token_pattern(language: str, segment: bool) -> regex.Pattern[str]:
    """Its one group is a token, or a run of Han characters that may hold several."""
    first, later = r"[\p{L}\p{N}]", r"[\p{L}\p{M}\p{N}]"
    if segment:
        first, later = (f"[{letters}--{_UNSPACED}]" for letters in (first, later))
    elided = [rf"(?i:{'|'.join(ELIDED[language].split())})['’]"] if language in ELIDED else []
    any_token = "|".join([rf"{first}{later}*+(?:{_LINK}{later}++)*+", *(_UNSPACED_TOKENS if segment else [])])
    # The full classes are slow to test, so plain ASCII words and ASCII gaps never reach them.
    shortcut = rf"[a-zA-Z0-9]++(?![^\x00-\x7f]|'|[.,]\d)|(?=[a-zA-Z0-9\x80-\U0010ffff])(?:{any_token})"
    return regex.compile(f"({'|'.join([*elided, shortcut])})", regex.V1)
