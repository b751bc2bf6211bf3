"""Where things are inside a store's folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vsmdb.errors import DamagedStoreError, SettingError

_MANIFEST_NAME = re.compile(r"\d{12}\.json")


def as_path(given: Any) -> Path:
    """A user's path, once it is known that the system and DuckDB can take it."""
    try:
        path = Path(given).expanduser()
        str(path.resolve()).encode()
        path.exists()
    except (TypeError, ValueError, RuntimeError, OSError) as error:
        raise SettingError(f"{given!r:.200} cannot be used as a path: {error!s:.200}") from None
    return path


@dataclass(frozen=True)
class Folder:
    root: Path  # absolute, with links resolved

    @property
    def manifests(self) -> Path:
        return self.inside("manifests")

    @property
    def data(self) -> Path:
        return self.inside("data")

    @property
    def cache(self) -> Path:
        return self.inside("cache")

    @property
    def writer_lock(self) -> Path:
        return self.inside("writer.lock")

    @property
    def views(self) -> Path:
        return self.root / "views.sql"

    def manifest(self, version: int) -> Path:
        return self.inside(f"manifests/{version:012}.json")

    def versions(self) -> list[int]:
        """The published versions that are still on disk, oldest first."""
        if not self.manifests.is_dir():
            return []
        return sorted(int(path.stem) for path in self.manifests.iterdir() if _MANIFEST_NAME.fullmatch(path.name))

    def inside(self, relative: str) -> Path:
        """The path of a part of the store, which no link may lead out of it."""
        path = (self.root / relative).resolve()
        if not path.is_relative_to(self.root):
            raise DamagedStoreError(f"{self.root / relative} is a link to a place outside the store")
        return path
