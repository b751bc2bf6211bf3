"""A set of small integers that empties in ascending order, so kernels can emit sorted rows without sorting.

It has two levels: a bit for each member, and a bit for each 64 of those.
"""

import numpy as np

from vsmdb.runtime.jit import inlined, kernel, lowest_bit


@kernel
def new_bitmap(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(64 * (size // 4096 + 1), np.uint64), np.zeros(size // 4096 + 1, np.uint64)


@inlined
def mark(bits: np.ndarray, blocks: np.ndarray, member: np.uint64) -> None:
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    bits[member >> six] |= one << (member & low)
    blocks[member >> (six + six)] |= one << (member >> six & low)


@kernel
def drain(bits: np.ndarray, blocks: np.ndarray, members: np.ndarray, out: int) -> int:
    """Move the members to `members[out:]` and return where they end."""
    one = np.uint64(1)
    for high in range(len(blocks)):
        filled, blocks[high] = blocks[high], 0
        while filled:
            block = high * 64 + lowest_bit(filled)
            filled &= filled - one
            present, bits[block] = bits[block], 0
            while present:
                members[np.uint64(out)] = block * 64 + lowest_bit(present)
                present &= present - one
                out += 1
    return out
