"""Documents in JSON Lines and JSON, read one at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from vsmdb.errors import InputError
from vsmdb.text import decoding
from vsmdb.text.documents import Document, from_object
from vsmdb.text.source import Source

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
# Part of a string's inside that cuts no character, escape or surrogate pair.
_STRING_PART = re.compile(rb"(?:[^\\]{1,2048}+[\x80-\xbf]*+|\\u[dD][89abAB]..\\u....|\\u....|\\.){1,512}+")
_STAND_IN = "\0the long string"
_SOLID = re.compile(r"[^ \t\n]")
_LONGEST_LITERAL = 16  # an error this near the end of what has been read may only be a value cut short


def read_json_lines(source: Source) -> Iterator[Document]:
    for number, line in source.filled_lines():
        try:
            value = json.loads(line) if isinstance(line, str) else _long_value(source, line)
        except (ValueError, RecursionError) as error:
            reason = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            hint = "; for one array over many lines, say --input-format json (format=)" if line[:1] == "[" else ""
            raise InputError(f"{source.name}, line {number}: not valid JSON: {reason}{hint}") from None
        yield from_object(value, source.options.columns, source.name, number)


def read_json(source: Source) -> Iterator[Document]:
    """The items of an array, or values one after another."""
    for number, value in enumerate(_Values(source), 1):
        yield from_object(value, source.options.columns, source.name, number)


def _long_value(source: Source, line: memoryview) -> Any:
    """The value of a very long line. If its longest string is the text, that never enters memory whole."""
    if longest := max(_STRING.finditer(line), key=lambda match: match.end() - match.start(), default=None):
        start, stop = longest.span()
        value = json.loads(b"".join([line[:start], json.dumps(_STAND_IN).encode(), line[stop:]]))
        if (
            isinstance(value, dict)
            and (column := source.options.columns.text_name(value))
            and value[column] == _STAND_IN
        ):
            parts = _STRING_PART.finditer(line, start + 1, stop - 1)
            return value | {column: source.joined(json.loads(b'"%b"' % part[0]) for part in parts)}
    return json.loads(bytes(line))


class _Values:
    def __init__(self, source: Source) -> None:
        self._name, self._blocks = source.name, source.text_blocks()
        self._decoder = json.JSONDecoder()
        self._text, self._at, self._line = "", 0, 1

    def __iter__(self) -> Iterator[Any]:
        if not self._skip("["):
            while self._peek():
                yield self._value()
            return
        while not self._skip("]"):
            yield self._value()
            if not self._skip(",") and self._peek() != "]":
                raise self._error("Expecting ',' or ']'", self._at)
        if self._peek():
            raise self._error("Extra data after the array", self._at)

    def _peek(self) -> str:
        """The next character that is not white space; none at the end."""
        while not (solid := _SOLID.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = solid.start()
        return solid[0]

    def _skip(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, self._at = self._decoder.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                failure = self._error(error.msg, error.pos)
                cut_short = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - _LONGEST_LITERAL
            except (ValueError, RecursionError) as error:
                failure, cut_short = self._error(error, self._at), False
            if not (cut_short and self._read_on()):
                raise failure

    def _read_on(self) -> bool:
        """At least double what is unread, so that a long value is parsed only a few times."""
        parts, added = [self._text[self._at :]], 0
        for block in decoding.within_limit(self._blocks, self._name):
            parts.append(block)
            if (added := added + len(block)) > len(parts[0]):
                break
        self._line += self._text.count("\n", 0, self._at)
        self._text, self._at = "".join(parts), 0
        return added > 0

    def _error(self, reason: object, at: int) -> InputError:
        line = self._line + self._text.count("\n", 0, at)
        return InputError(f"{self._name}, line {line}: not valid JSON: {reason}")
