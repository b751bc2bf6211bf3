"""Reading a user's list of stop words or terms."""

from pathlib import Path

from vsmdb.text import decoding


def read_word_list(path: Path, encoding: str) -> list[str]:
    """One entry a line. Blank lines, and comments that begin with "# ", are left out."""
    decoding.require_encoding(encoding)
    entries = (line.strip() for line in decoding.lines(path.expanduser(), encoding))
    return [entry for entry in entries if entry and not entry.startswith("# ")]
