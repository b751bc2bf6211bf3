"""Vectors from spelling: a character n-gram speaks for the fitted words that hold it.

The idea is fastText's (Bojanowski et al. 2017), applied after the fit and not during training.
"""

from collections.abc import Callable, Sequence

import numpy as np

from vsmdb.runtime.threads import slices
from vsmdb.smooth.layers import lengths, unit_rows
from vsmdb.smooth.sums import weighted_sums
from vsmdb.storage.arrays import ChunkedArray, GroupWriter
from vsmdb.storage.commit import Commit
from vsmdb.storage.manifest import Group
from vsmdb.weight.space import Keys

SPELLING_SHARE = 0.5

_SIZES = range(3, 7)
_DAMPING = 0.8  # an n-gram's vector is the sum of its words' over their number to this power
_LONGEST_WORD = 60
_SLAB = 2048
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def ngrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each distinct n-gram of each `<word>`, and the position of its word, word by word."""
    marked = [f"<{word[:_LONGEST_WORD]}>" for word in words]
    letters = np.frombuffer("".join(marked).encode("utf-32-le", "replace"), "<u4")
    owners = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) for word in marked])
    hashes = np.zeros((len(letters), _SIZES[-1] + 1), np.uint64)
    within = np.zeros(hashes.shape, bool)
    for size in range(1, min(_SIZES[-1], len(letters)) + 1):
        starts = len(letters) - size + 1
        mixed = (hashes[:starts, size - 1] ^ letters[size - 1 :]) * _MULTIPLIER
        hashes[:starts, size] = mixed ^ (mixed >> np.uint64(32))
        within[:starts, size] = (owners[:starts] == owners[size - 1 :]) & (size in _SIZES)
    found, owners = hashes[within], owners[np.nonzero(within)[0]]
    order = np.lexsort((found, owners))
    found, owners = found[order], owners[order]
    first = np.append(True, (found[1:] != found[:-1]) | (owners[1:] != owners[:-1]))[: len(found)]
    return found[first], owners[first]


def spelling_vectors(
    words: Sequence[str],
    own_rows: np.ndarray,
    hashes: ChunkedArray,
    rows: ChunkedArray,
    plain: ChunkedArray,
    *,
    present: np.ndarray,
) -> np.ndarray:
    """The unit sum of each word's n-gram vectors, as the other words make them.

    The sorted `hashes` and their `rows` index the `plain` vectors, among which a word has its own row, or -1.
    """
    own_hashes, owners = ngrams(words)
    distinct, own_grams = np.unique(own_hashes, return_inverse=True)
    gram_lists, row_lists = [np.empty(0, np.int64)], [np.empty(0, np.int32)]
    for part, chunk in hashes.parts():
        starts, stops = chunk.searchsorted(distinct, "left"), chunk.searchsorted(distinct, "right")
        grams = np.repeat(np.arange(len(distinct)), stops - starts)
        places = np.arange(len(grams)) + (stops - np.cumsum(stops - starts))[grams]
        gram_lists.append(grams)
        row_lists.append(rows.take(part.start + places))
    grams, members = np.concatenate(gram_lists), np.concatenate(row_lists)
    grams, members = grams[present[members]], members[present[members]]  # a word that is gone leaves no trace
    sums = ChunkedArray([weighted_sums(plain, grams, members, np.ones(len(grams)), len(distinct))])
    # A word's own vector would drown the others, above all in the n-grams that it alone has.
    indexed = (own_rows >= 0) & (lengths(own_vectors := plain.take(np.maximum(own_rows, 0))) > 0)
    holds = indexed[owners]
    others = np.bincount(grams, minlength=len(distinct))[own_grams] - holds
    shares = (others > 0) / np.maximum(others, 1) ** _DAMPING
    own = np.bincount(owners, shares * holds, len(words)).astype(np.float32)[:, None] * own_vectors
    return unit_rows(weighted_sums(sums, owners, own_grams, shares, len(words)) - own)


def write_index(
    commit: Commit, keys: Keys, ids: np.ndarray, centre: np.ndarray, plain: Callable[[slice], np.ndarray]
) -> Group:
    """Store the centred vectors of the fitted words, and which of them hold each n-gram. An id of -1 is left out."""
    writer, slabs = GroupWriter(commit), slices(len(ids), _SLAB)
    writer.write("centre", ("dimension",), centre)
    writer.write_rows(
        "plain",
        ("target", "dimension"),
        (len(ids), len(centre)),
        "float32",
        lambda part: plain(part) * (ids[part, None] >= 0),
    )
    hash_lists, row_lists = [], []
    for slab in slabs:
        rows = slab.start + np.flatnonzero((lengths(plain(slab)) > 0) & (ids[slab] >= 0)).astype(np.int32)
        hashes, owners = ngrams(keys.names(ids[rows]))
        hash_lists.append(hashes)
        row_lists.append(rows[owners])
    hashes, rows = np.concatenate(hash_lists), np.concatenate(row_lists)
    del hash_lists, row_lists
    order = np.argsort(hashes, kind="stable")
    writer.write_rows("ngram_hash", ("ngram",), hashes.shape, "uint64", lambda part: hashes[order[part]])
    writer.write_rows("ngram_row", ("ngram",), rows.shape, "int32", lambda part: rows[order[part]])
    return writer.finish()
