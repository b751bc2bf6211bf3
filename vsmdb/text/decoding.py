"""A file's bytes as text: decompressed, decoded, and with every line ending in a line feed."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import webencodings

from vsmdb.errors import InputError, SettingError

MOST_DOCUMENT_BYTES = 10**9

_BLOCK_BYTES = 1 << 20
_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(str(path), "zstd", _BLOCK_BYTES),
}


def format_suffix(path: Path) -> str:
    """The suffix that tells a file's format, whether or not it is compressed."""
    return (Path(path.stem) if path.suffix.lower() in _DECOMPRESSORS else path).suffix.lower()


def require_encoding(label: str) -> None:
    if not isinstance(label, str) or webencodings.lookup(label) is None:
        raise SettingError(f"unknown encoding {label!r}; use a name such as utf-8, windows-1252, latin1 or gb18030")


def byte_blocks(path: Path) -> Iterator[bytes]:
    try:
        with _DECOMPRESSORS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path) as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def text_blocks(path: Path, encoding: str) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    try:
        for decoded in webencodings.iter_decode(byte_blocks(path), encoding, errors="strict")[0]:
            block = newlines.decode(decoded)
            if "\0" in block:
                line += block.count("\n", 0, block.index("\0"))
                raise _undecodable(path, line, encoding)
            line += block.count("\n")
            yield block
    except UnicodeDecodeError as error:
        raise _undecodable(path, line + error.object.count(b"\n", 0, error.start), encoding) from None
    yield newlines.decode("", final=True)


def whole_text(path: Path, encoding: str) -> str:
    blocks, size = [], 0
    for block in text_blocks(path, encoding):
        blocks.append(block)
        size += len(block)
        _require_within_limit(path, size)
    return "".join(blocks)


def lines(path: Path, encoding: str) -> Iterator[str]:
    """Each line, without its ending."""
    unfinished: list[str] = []
    for block in text_blocks(path, encoding):
        *finished, rest = block.split("\n")
        if finished:
            finished[0], unfinished = "".join([*unfinished, finished[0]]), []
            yield from finished
        unfinished.append(rest)
        _require_within_limit(path, sum(map(len, unfinished)))
    if last := "".join(unfinished):
        yield last


def _require_within_limit(path: Path, characters: int) -> None:
    if characters > MOST_DOCUMENT_BYTES:
        raise InputError(f"{path} has a document of over {MOST_DOCUMENT_BYTES:,} bytes; split it, or try --lines")


def _undecodable(path: Path, line: int, encoding: str) -> InputError:
    return InputError(
        f"{path}, line {line}: this is not {encoding} text; "
        "name the file's encoding with --encoding (encoding=), such as windows-1252"
    )
