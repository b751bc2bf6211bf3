"""Numbering byte strings in order of first appearance, without a Python object for each."""

import numpy as np
import pyarrow as pa

from vsmdb.runtime.jit import kernel


class Interner:
    """An open-addressing hash table. A slot holds 32 bits of a string's hash above its number plus one."""

    def __init__(self) -> None:
        self._count = 0
        self._slots = np.zeros(1 << 12, np.uint64)
        self._offsets = np.zeros(len(self._slots) // 2 + 1, np.int64)
        self._bytes = np.empty(1 << 14, np.uint8)

    def __len__(self) -> int:
        return self._count

    @property
    def nbytes(self) -> int:
        return self._slots.nbytes + self._offsets.nbytes + int(self._offsets[self._count])

    def number(self, data: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """The number of each string `data[start:stop]`; new strings get the next numbers."""
        numbers = np.empty(len(starts), np.int32)
        done = 0
        while True:
            done, self._count = _number(
                data, starts, stops, numbers, done, self._slots, self._offsets, self._bytes, self._count
            )
            if done == len(starts):
                return numbers
            self._grow(int(stops[done] - starts[done]))

    def strings(self, first: int = 0) -> pa.Array:
        """The strings numbered `first` and up."""
        buffers = [None, pa.py_buffer(self._offsets), pa.py_buffer(self._bytes)]
        return pa.Array.from_buffers(pa.large_string(), self._count - first, buffers, offset=first)

    def _grow(self, wanted_bytes: int) -> None:
        if self._count + 1 == len(self._offsets):
            self._slots = _rehash(self._slots, np.zeros(2 * len(self._slots), np.uint64))
            self._offsets = _extended(self._offsets, len(self._slots) // 2 + 1)
        else:
            self._bytes = _extended(self._bytes, 2 * len(self._bytes) + wanted_bytes)


def _extended(array: np.ndarray, length: int) -> np.ndarray:
    longer = np.empty(length, array.dtype)
    longer[: len(array)] = array
    return longer


@kernel
def _number(
    data: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    numbers: np.ndarray,
    first: int,
    slots: np.ndarray,
    offsets: np.ndarray,
    known: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Number strings from `first` until they end or the table is full; return how far it got and the new count."""
    mask, half, one = np.uint64(len(slots) - 1), np.uint64(32), np.uint64(1)
    for item in range(first, len(starts)):
        start, size = np.uint64(starts[item]), np.uint64(stops[item] - starts[item])
        mixed = np.uint64(0xCBF29CE484222325)
        for step in range(size):
            mixed = (mixed ^ np.uint64(data[start + np.uint64(step)])) * np.uint64(0x9E3779B97F4A7C15)
        tag = mixed >> half
        place = tag & mask
        while True:
            slot = slots[place]
            if slot == 0:
                used = offsets[count]
                if count + 1 == len(offsets) or used + np.int64(size) > len(known):
                    return item, count
                for step in range(size):
                    known[np.uint64(used) + np.uint64(step)] = data[start + np.uint64(step)]
                numbers[item] = count
                count += 1
                offsets[count] = used + np.int64(size)
                slots[place] = tag << half | np.uint64(count)
                break
            if slot >> half == tag:
                number = (slot & np.uint64(0xFFFFFFFF)) - one
                stored = np.uint64(offsets[number])
                if np.uint64(offsets[number + one]) - stored == size:
                    same = np.uint64(0)
                    while same < size and known[stored + same] == data[start + same]:
                        same += one
                    if same == size:
                        numbers[item] = number
                        break
            place = (place + one) & mask
    return len(starts), count


@kernel
def _rehash(old: np.ndarray, slots: np.ndarray) -> np.ndarray:
    mask = np.uint64(len(slots) - 1)
    for slot in old:
        if slot != 0:
            place = (slot >> np.uint64(32)) & mask
            while slots[place] != 0:
                place = (place + np.uint64(1)) & mask
            slots[place] = slot
    return slots
