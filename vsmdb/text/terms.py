"""Finding a user's multi-word terms in a row of words: from the left, and the longest first."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

_HYPHENS = frozenset("-‐‑–_")
_BLANK_LINE = re.compile(r"\u2029|(?:\r\n|[\n\r\x85\u2028])(?<!\r(?=\n))\s*[\n\r\x85\u2028]")


class Found(NamedTuple):
    first: int
    stop: int
    key: str


class Terms:
    """Spaces or a hyphen may stand between a term's words, and so may the punctuation that it was listed with."""

    def __init__(self, listed: Iterable[tuple[Sequence[str], Sequence[str]]]) -> None:
        """Each term comes as its words and the gaps between them."""
        self.keys: dict[tuple[str, ...], str] = {}
        self._links: dict[tuple[str, ...], set[str]] = {}  # what may come before the last word of a term's beginning
        for words, gaps in listed:
            key = words[0]
            for stop, gap in enumerate(gaps, 2):
                self._links.setdefault(tuple(words[:stop]), {""}).add(_link(gap))
                key += "_" * bool(gap) + words[stop - 1]
            if gaps:
                self.keys.setdefault(tuple(words), key)

    def find(
        self, firsts: Iterable[int], word_at: Callable[[int], str | None], gap_before: Callable[[int], str]
    ) -> Iterator[Found]:
        """The terms that begin at any of the ascending `firsts`. `word_at` is None where no term can go on."""
        free = 0
        for first in firsts:
            if first < free:
                continue
            words: tuple[str, ...] = (word_at(first) or "",)
            found = None
            while links := self._links.get(words := (*words, word_at(first + len(words)) or "")):
                if _link(gap_before(first + len(words) - 1)) not in links:
                    break
                if words in self.keys:
                    found = Found(first, first + len(words), self.keys[words])
            if found:
                free = found.stop
                yield found


def _link(gap: str) -> str:
    if gap == " " or gap in _HYPHENS:
        return ""
    return "\n" if _BLANK_LINE.search(gap) else "".join(gap.split()).replace("’", "'")
