"""Relational similarity from patterns and word vectors together, as patterns alone are thin on a small corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

# Offsets weigh 1, and each other part this much. A pair with itself then scores 1, if it has patterns.
_SHARE = 0.15
_WHOLE = 1 + 2 * _SHARE
PATTERN_SHARE = _SHARE / _WHOLE


class Shape(NamedTuple):
    """Of the unit vectors of pairs' two words. A word that is too rare for a vector has a zero one."""

    closeness: np.ndarray  # their cosine
    offset_length: np.ndarray
    complete: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Shape":
        closeness, present = np.einsum("ij,ij->i", x, y), np.sum([x.any(axis=1), y.any(axis=1)], axis=0)
        squared = present - 2 * closeness
        return cls(closeness, np.where(squared > 1e-9, np.sqrt(np.abs(squared)), np.inf), present == 2)


def word_parts(
    a: Shape, b: Shape, xx: np.ndarray, xy: np.ndarray, yx: np.ndarray, yy: np.ndarray
) -> dict[str, np.ndarray]:
    """What the word vectors add to the score of pairs a and b; `xy` is the cosine of a's x with b's y, and so on."""
    return {
        "word offsets": (xx + yy - xy - yx) / (a.offset_length * _WHOLE * b.offset_length),
        # Both words should resemble their counterparts (compare Turney 2012), so the weaker likeness counts.
        "corresponding words": np.minimum(xx, yy) * (_SHARE / _WHOLE),
        "closeness within the pairs": np.abs(a.closeness - b.closeness)
        * (a.complete & b.complete)
        * (-_SHARE / _WHOLE),
    }


def words_ceiling(
    examples: Sequence[tuple[Shape, np.ndarray, np.ndarray]], x: np.ndarray, y: np.ndarray, shapes: Shape
) -> np.ndarray:
    """A cheap upper bound on the mean of `word_parts` over examples, for the pairs of the words at `x` and `y`.

    Each example is its shape and the cosines of its two words with all words.
    """
    along_offsets = (
        np.mean([(with_y - with_x) / shape.offset_length for shape, with_x, with_y in examples], axis=0) / _WHOLE
    )
    like_x = np.mean([with_x for _, with_x, _ in examples], axis=0) * (_SHARE / _WHOLE)
    ceilings = along_offsets.take(y)
    ceilings -= along_offsets.take(x)
    ceilings /= shapes.offset_length
    ceilings += like_x.take(x)
    return ceilings
