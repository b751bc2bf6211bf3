"""Reading gold standards: pairs of keys with a rating, or analogies of four keys."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from vsmdb.errors import InputError
from vsmdb.text import decoding
from vsmdb.text.documents import place

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_RATING_NAME = re.compile("score|sim|rating|human|mean|relatedness|gold")
_FIRST_KEY_NAME = re.compile(r"(word|term|concept|item|key|w)[ _]?[1a]|a")
_FORMS = "two words and a rating, or the four words of an analogy"

Row = tuple[int, list[str]]


class Gold(NamedTuple):
    items: list[list[str]]
    ratings: list[float] | None  # None for analogies


def read_gold(path: Path, encoding: str) -> Gold:
    header, rows = _table(path, encoding)
    numeric = [
        column for column in range(len(rows[0][1])) if 2 * sum(_is_number(row[column]) for _, row in rows) > len(rows)
    ]
    words = [column for column in range(len(rows[0][1])) if column not in numeric]
    if header and (named := [column for column in words if _FIRST_KEY_NAME.fullmatch(header[column])]):
        words = words[words.index(named[0]) :]
    ratings = [column for column in numeric if len(words) >= 2 and column > words[1]]
    if ratings:
        rating = next((column for column in ratings if header and _RATING_NAME.search(header[column])), ratings[0])
        for line, row in rows:
            if not _is_number(row[rating]):
                raise InputError(f"{place(str(path), line)}: the rating {row[rating]!r} is not a number")
        return Gold(
            [[row[words[0]], row[words[1]]] for _, row in rows],
            [float(row[rating].replace(",", ".")) for _, row in rows],
        )
    if len(words) not in (4, 5):  # a fifth, in front, is the category
        raise InputError(f"{place(str(path), rows[0][0])}: expected {_FORMS}; got {rows[0][1]}")
    return Gold([[row[column] for column in words[-4:]] for _, row in rows], None)


def _table(path: Path, encoding: str) -> tuple[list[str] | None, list[Row]]:
    """The header in lower case, if there is one, and the rows under it. Titles, comments and totals are left out."""
    decoding.require_encoding(encoding)
    # A colon begins a section in word2vec's own list of analogies.
    lines = [
        (number, line)
        for number, line in enumerate(decoding.lines(path, encoding), 1)
        if not line.startswith(("#", ":"))
    ]
    for separator in ("\t", ";", ",", "|", " "):
        rows = [(number, cells) for number, line in lines if any(cells := _cells(line, separator))]
        width, agreeing = Counter(len(cells) for _, cells in rows).most_common(1)[0] if rows else (0, 0)
        if width >= 3 and 2 * agreeing >= len(rows):
            break
    else:
        raise InputError(f"{path} is no gold standard: each line must have {_FORMS}")
    rows = rows[next(start for start, (_, cells) in enumerate(rows) if len(cells) == width) :]
    for line, cells in rows:
        if len(cells) != width:
            raise InputError(f"{place(str(path), line)}: expected {width} columns like the other lines; got {cells}")
    first, rest = [cell.lower() for cell in rows[0][1]], rows[1:]
    has_ratings_below = any(_is_number(cell) for _, cells in rest[:1] for cell in cells[2:])
    names_columns = any(map(_FIRST_KEY_NAME.fullmatch, first)) or (
        has_ratings_below and not any(map(_is_number, first))
    )
    return (first, rest) if rest and names_columns and not any(map(_is_number, first)) else (None, rows)


def _cells(line: str, separator: str) -> list[str]:
    cells = [
        cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=separator != "\t"), [])
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None
