"""One version of a store, open for reading."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from vsmdb.errors import DamagedStoreError, StoreError
from vsmdb.runtime.memo import Memo
from vsmdb.storage import disk
from vsmdb.storage.folder import Folder
from vsmdb.storage.locks import Lock
from vsmdb.storage.manifest import File, Manifest

Value = TypeVar("Value")


class Snapshot:
    """While a snapshot is referenced, its shared lock on the manifest keeps clean-up away from its files."""

    def __init__(self, folder: Folder, manifest: Manifest, lock: Lock | None, earlier: "Snapshot | None") -> None:
        self.folder = folder
        self.manifest = manifest
        self._lock = lock
        # Files never change, so what was loaded from them stays good in later versions.
        kept = set(manifest.files()) if earlier else set()
        loaded: dict[Any, Any] = earlier._loaded.values.copy() if earlier else {}
        self._loaded: Memo = Memo({key: value for key, value in loaded.items() if key[0] in kept})

    @classmethod
    def latest(cls, folder: Folder, earlier: "Snapshot | None" = None) -> "Snapshot":
        while versions := folder.versions():
            path = folder.manifest(versions[-1])
            try:
                lock = Lock(path)
            except FileNotFoundError:
                if folder.versions() == versions:
                    raise DamagedStoreError(f"{path} is missing") from None
                continue
            lock.share()
            # Clean-up never takes the newest version, so a lock that was won while it was newest is in time.
            if folder.versions()[-1] == versions[-1]:
                manifest = Manifest.decode(lock.file.read(), str(path))
                if manifest.version != versions[-1]:
                    raise DamagedStoreError(f"{path} is damaged: it describes version {manifest.version}")
                return cls(folder, manifest, lock, earlier)
        problem = "is not a vsmdb store: it has no manifest" if folder.root.exists() else "does not exist"
        raise StoreError(f"{folder.root} {problem}; make a store with `vsmdb build` or vsmdb.create()")

    def drafted(self, manifest: Manifest) -> "Snapshot":
        """A version that a writer has not published yet."""
        return Snapshot(self.folder, manifest, None, self)

    def release(self) -> None:
        if self._lock is not None:
            self._lock.release()

    def path(self, file: File) -> Path:
        """Where a file is, once it is known to be there in its whole length."""
        return self.load(file, _same)

    def verify(self, files: Iterable[File]) -> None:
        """Before content is rewritten under a new checksum, which would hide any damage for good."""
        for file in files:
            if disk.checksum(self.path(file)) != file.checksum:
                raise _damaged(self.path(file), "is altered: its checksum differs")

    def load(self, file: File, loader: Callable[[Path], Value]) -> Value:
        """What `loader` makes of a file, computed once."""
        return self._loaded.get((file, loader), lambda: loader(self._verified(file)))

    def _verified(self, file: File) -> Path:
        path = self.folder.inside(file.path)
        if problem := size_problem(path, file):
            raise _damaged(path, problem)
        return path


def size_problem(path: Path, file: File) -> str | None:
    if not path.is_file():
        return "is missing"
    size = path.stat().st_size
    return None if size == file.size else f"has {size:,} bytes instead of {file.size:,}"


def _damaged(path: Path, problem: str) -> DamagedStoreError:
    return DamagedStoreError(f"{path} {problem}; `vsmdb check` lists all damage, which a backup must repair")


def _same(path: Path) -> Path:
    return path
