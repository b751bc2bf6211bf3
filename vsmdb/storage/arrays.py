"""Zarr arrays: written through zarr, and read by mapping their uncompressed chunks."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from vsmdb.errors import DamagedStoreError
from vsmdb.runtime.threads import slices
from vsmdb.storage.cache import map_array
from vsmdb.storage.commit import Commit
from vsmdb.storage.manifest import Array, Files, Group
from vsmdb.storage.snapshot import Snapshot

_CHUNK_BYTES = 24 << 20


class ChunkedArray:
    """Equal runs of rows, the last perhaps shorter."""

    def __init__(self, chunks: list[np.ndarray]) -> None:
        self.chunks = chunks
        self.step = max(len(chunks[0]), 1)
        self.shape = (sum(map(len, chunks)), *chunks[0].shape[1:])

    @classmethod
    def mapped(cls, snapshot: Snapshot, array: Array) -> "ChunkedArray":
        rows, *rest = array.shape
        chunks = []
        for file, part in zip(array.chunks, slices(rows, array.chunk_rows), strict=True):
            try:
                chunk = snapshot.load(file, _bytes_of).view(array.dtype).reshape(array.chunk_rows, *rest)
            except ValueError:
                raise DamagedStoreError(f"{snapshot.path(file)} does not have the shape in the manifest") from None
            chunks.append(chunk[: part.stop - part.start])
        return cls(chunks or [np.empty(array.shape, array.dtype)])

    def __len__(self) -> int:
        return self.shape[0]

    def parts(self) -> Iterator[tuple[slice, np.ndarray]]:
        return zip(slices(len(self), self.step), self.chunks, strict=False)

    def row(self, index: int) -> np.ndarray:
        return self.chunks[index // self.step][index % self.step]

    def take(self, rows: np.ndarray) -> np.ndarray:
        if len(self.chunks) == 1:
            return self.chunks[0][rows]
        homes, places = np.divmod(rows, self.step)
        taken = np.empty((len(rows), *self.shape[1:]), self.chunks[0].dtype)
        for home in set(homes.tolist()):
            here = homes == home
            taken[here] = self.chunks[home][places[here]]
        return taken

    def whole(self) -> np.ndarray:
        return self.chunks[0] if len(self.chunks) == 1 else np.concatenate(self.chunks)


def _bytes_of(path: Path) -> np.ndarray:
    return map_array(path, "uint8", [-1])


class GroupWriter:
    def __init__(self, commit: Commit) -> None:
        import zarr

        self._commit = commit
        self.path = commit.new_folder(".zarr")
        self._group = zarr.create_group(zarr.storage.LocalStore(self.path))
        self._arrays: dict[str, Array] = {}

    def write(self, name: str, axes: tuple[str, ...], values: np.ndarray) -> None:
        self.write_rows(name, axes, values.shape, values.dtype.name, values.__getitem__)

    def write_rows(
        self, name: str, axes: tuple[str, ...], shape: tuple[int, ...], dtype: str, rows: Callable[[slice], np.ndarray]
    ) -> None:
        """Write an array one chunk at a time, asking `rows` for each."""
        size = np.dtype(dtype).itemsize * int(np.prod(shape))
        # Equal chunks, as Zarr pads the last one to the full size.
        step = max(1, -(-shape[0] // (size // _CHUNK_BYTES + 1)))
        array = self._group.create_array(
            name,
            shape=shape,
            dtype=dtype,
            chunks=(step, *shape[1:]),
            compressors=None,
            dimension_names=axes,
            chunk_key_encoding={"name": "default", "separator": "."},
            # A chunk that is absent must mean damage, not zeros.
            config={"write_empty_chunks": True},
        )
        chunks = []
        for index, part in enumerate(slices(shape[0], step)):
            array[part] = rows(part)
            chunks.append(self._commit.seal(self.path / name / f"c.{index}{'.0' * (len(shape) - 1)}"))
        self._arrays[name] = Array(dtype, shape, step, tuple(chunks))

    def finish(self, keys: Files = ()) -> Group:
        metadata = tuple(map(self._commit.seal, sorted(self.path.rglob("zarr.json"))))
        return Group(self._arrays, metadata, keys)
