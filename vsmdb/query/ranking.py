"""Choosing the best keys, the same way on every run."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from vsmdb.weight.space import Keys

DECIMALS = 9

_BLOCKS_PER_RESULT = 8


class Match(NamedTuple):
    key: Any
    score: float


def ranked(keys: Keys, ids: np.ndarray, scores: np.ndarray, k: int | None, decimals: int = DECIMALS) -> list[Match]:
    """The k highest scores after rounding, with ties in order of key."""
    scores = scores.round(decimals) + 0.0  # no negative zero
    if k is not None and k < len(ids):
        kept = scores >= np.partition(scores, -k)[-k]
        ids, scores = ids[kept], scores[kept]
    ordered = sorted(zip((-scores).tolist(), keys.names(ids), strict=True))
    return [Match(key, -score) for score, key in ordered[:k]]


def contenders(
    ceilings: np.ndarray, exact: Callable[[np.ndarray], np.ndarray], k: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Every row that can be among the best k, with its exact score.

    No row scores above its ceiling, and a ceiling of minus infinity rules its row out.
    """
    bar = -np.inf
    if k is not None and (width := len(ceilings) // (k * _BLOCKS_PER_RESULT)) > 1:
        # Any k rows set a bar that the best k must reach; the peaks of blocks set a high one without a sort.
        blocks = ceilings[: len(ceilings) // width * width].reshape(-1, width)
        peaks = blocks.argmax(axis=1) + np.arange(0, blocks.size, width)
        peaks = peaks[ceilings[peaks].argpartition(-k)[-k:]]
        if ceilings[peaks].min() > -np.inf:
            bar = float(exact(peaks).min()) - 2 * 10.0**-DECIMALS
    rows = np.flatnonzero(ceilings > bar)
    return rows, exact(rows)
