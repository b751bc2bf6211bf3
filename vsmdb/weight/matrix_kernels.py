"""The loops on either side of the SQL formula when a whole matrix is weighted."""

import numpy as np

from vsmdb.runtime.bitmap import drain, mark, new_bitmap
from vsmdb.runtime.jit import kernel, prefetch


@kernel
def merge_runs(
    owners: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
    bounds: np.ndarray,
    wanted: np.ndarray,
    member_ids: np.ndarray,
    member_positions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Add up the sorted runs `bounds[i]:bounds[i + 1]`, keeping the `wanted` owners and the listed members.

    Returns where each owner's row ends, and each cell's owner, member and count.
    """
    ends = np.empty(len(wanted), np.int64)
    new_owners, new_members, new_counts = np.empty_like(owners), np.empty_like(members), np.empty_like(counts)
    sums, found = np.zeros(len(member_ids), np.int64), np.empty(len(member_ids), np.uint32)
    bits, blocks = new_bitmap(len(member_ids))
    cursors, out = bounds[:-1].astype(np.uint64), np.uint64(0)
    one, known = np.uint64(1), np.uint64(len(member_positions))
    for row, owner in enumerate(wanted):
        for run in range(len(cursors)):
            at, stop = cursors[run], np.uint64(bounds[run + 1])
            while at < stop and owners[at] < owner:
                at += one
            while at < stop and owners[at] == owner:
                if np.uint64(members[at]) < known and member_positions[np.uint64(members[at])] >= 0:
                    position = np.uint64(member_positions[np.uint64(members[at])])
                    sums[position] += counts[at]
                    mark(bits, blocks, position)
                at += one
            cursors[run] = at
        for position in found[: drain(bits, blocks, found, 0)]:
            new_owners[out], new_members[out], new_counts[out] = owner, member_ids[position], sums[position]
            out += np.uint64(sums[position] != 0)
            sums[position] = 0
        ends[row] = out
    return ends, new_owners[:out], new_members[:out], new_counts[:out]


@kernel
def place_weights(places: np.ndarray, weights: np.ndarray, by_place: np.ndarray) -> None:
    for item in range(len(places)):
        by_place[np.uint64(places[item])] = weights[item]


@kernel
def keep_weighted(
    ends: np.ndarray,
    members: np.ndarray,
    weights: np.ndarray,
    member_positions: np.ndarray,
    entries: np.ndarray,
    member_squares: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Move the cells with a weight to `entries`; return each row's length and sum of squares."""
    lengths, squares = np.empty(len(ends), np.int64), np.empty(len(ends), np.float64)
    start, out = 0, np.uint64(0)
    for row, stop in enumerate(ends):
        first, total = out, 0.0
        for cell in range(start, stop):
            weight, position = weights[np.uint64(cell)], member_positions[np.uint64(members[np.uint64(cell)])]
            entries[out].member, entries[out].weight = position, weight
            out += np.uint64(weight != 0)
            square = np.float64(weight) * np.float64(weight)
            total += square
            member_squares[np.uint64(position)] += square
        lengths[row], squares[row], start = out - first, total, stop
    return lengths, squares


@kernel
def count_members(entries: np.ndarray, width: int) -> np.ndarray:
    counts = np.zeros(width, np.int64)
    for item in range(len(entries)):
        if 0 <= entries[item].member < width:
            counts[entries[item].member] += 1
    return counts


@kernel
def scatter_rows(
    starts: np.ndarray, entries: np.ndarray, first: int, stop: int, fill: np.ndarray, out: np.ndarray
) -> None:
    """Append each entry of the rows `first` to `stop` to its member's row of the transpose."""
    width, last = np.uint64(len(fill)), len(entries) - 1
    for row in range(first, stop):
        for item in range(starts[row], starts[row + 1]):
            ahead = np.uint64(entries[min(item + 16, last)].member)
            if ahead < width:
                prefetch(out, fill[ahead])
            member = np.uint64(entries[item].member)
            if member < width:
                place = np.uint64(fill[member])
                out[place].member, out[place].weight = row, entries[item].weight
                fill[member] += 1
