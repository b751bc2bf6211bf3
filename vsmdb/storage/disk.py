"""The file operations on which durability rests. Fault tests interrupt each of them."""

import os
import shutil
from pathlib import Path

import xxhash


def write(path: Path, content: bytes) -> None:
    path.write_bytes(content)


def sync(path: Path) -> None:
    """Make a file's bytes, or a folder's entries, survive a power cut."""
    if os.name == "nt" and path.is_dir():
        return  # Windows cannot open a folder, and journals its entries itself
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def rename(source: Path, destination: Path) -> None:
    source.replace(destination)


def replace_content(path: Path, content: bytes) -> None:
    """Readers, and whoever comes after a crash, see the old content or the new."""
    partial = path.with_name(path.name + ".partial")
    partial.unlink(missing_ok=True)  # never write through a link that someone left there
    write(partial, content)
    sync(partial)
    rename(partial, path)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def checksum(path: Path, size: int | None = None) -> str:
    """XXH3-64 of a file, or of its first `size` bytes."""
    digest = xxhash.xxh3_64()
    with path.open("rb", buffering=0) as file:
        left = path.stat().st_size if size is None else size
        while block := file.read(min(left, 1 << 18)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest()


def unique_name() -> str:
    return os.urandom(8).hex()
