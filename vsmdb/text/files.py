"""Finding the input files that a user's paths stand for."""

import codecs
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from vsmdb.errors import InputError
from vsmdb.text import decoding

_BINARY_SIGNATURES = (b"%PDF-", b"{\\rtf")  # formats that need not begin with a NUL


class InputFiles(NamedTuple):
    paths: list[Path]
    skipped: list[str]  # in a folder, but not text


def find_files(inputs: Iterable[object]) -> InputFiles:
    """Each file once. A folder stands for the text files below it, less hidden ones and stores."""
    found: dict[Path, None] = {}
    skipped = []
    groups = (item if isinstance(item, Iterable) and not isinstance(item, str | bytes) else [item] for item in inputs)
    for given in chain.from_iterable(groups):
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"expected the path of a file or a folder; got {given!r:.60}")
        path = Path(given).expanduser()
        if path.is_dir():
            for member in _files_below(path):
                if _is_text(member):
                    found[member.resolve()] = None
                else:
                    skipped.append(str(member))
        elif path.is_file():
            found[path.resolve()] = None
        else:
            raise InputError(f"{given} is not a regular file" if path.exists() else f"{given} does not exist")
    return InputFiles(list(found), skipped)


def source_name(path: Path, store: Path) -> str:
    """How a store names a file: relative to its parent folder, so that both can move together."""
    name = os.path.relpath(path, store.parent) if path.drive == store.drive else str(path)
    return os.fsencode(Path(name).as_posix()).decode(errors="backslashreplace")


def _files_below(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        is_store = "manifests" in folders and "views.sql" in names
        folders[:] = [] if is_store else sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not is_store and not name.startswith("."))


def _is_text(path: Path) -> bool:
    if not path.is_file():
        return False
    head = next(decoding.byte_blocks(path), b"")
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return is_utf16 or not (b"\0" in head or head.startswith(_BINARY_SIGNATURES))
