"""Fitting a space: its weights are factorised, and the factors and vectors written to Zarr."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from vsmdb.count.kinds import settings_by_space, space_of
from vsmdb.errors import NothingToFitError
from vsmdb.runtime.threads import run_all, slices
from vsmdb.smooth.layers import Layer, lengths, unit_rows
from vsmdb.smooth.model import FACTORS, Model, centred, scaled
from vsmdb.smooth.subwords import write_index
from vsmdb.smooth.svd import Factors, truncated_svd
from vsmdb.smooth.warm import warm_start
from vsmdb.storage.arrays import GroupWriter
from vsmdb.storage.manifest import Fit, Group
from vsmdb.weight.space import Keys, Side
from vsmdb.weight.weights import Weights
from vsmdb.write.draft import Draft
from vsmdb.write.results import Fitted
from vsmdb.write.spaces import configure_space

_SLAB = 2048


def fit_spaces(draft: Draft, space: str | None, settings: dict[str, Any], *, cold: bool) -> list[Fitted]:
    """A space with nothing to fit loses its old vectors and does not hold up the others; if none has anything, fail."""
    names = list(draft.manifest.spaces) if space is None else [space]
    kinds = [space_of(draft.manifest, name) for name in names]
    for name, own in settings_by_space(dict(zip(names, kinds, strict=True)), settings).items():
        configure_space(draft, name, own)
    fits = []
    for name in names:
        with closing(space_of(draft.manifest, name).weights(draft.version, name, keep=False)) as weights:
            draft.version.budget.tidy()
            fits.append(_fit_space(draft, weights, cold=cold))
    if not any(fit.dim for fit in fits):
        raise NothingToFitError(
            "; ".join(f"{fit.space} has {fit.note}" for fit in fits) or "this store has no space", fits
        )
    return fits


def _fit_space(draft: Draft, weights: Weights, *, cold: bool) -> Fitted:
    name, settings, version = weights.name, weights.settings, draft.version
    ids, norms = ({side: read(side) for side in Side} for read in (weights.ids, weights.norms))
    if not norms[Side.TARGET].any():
        draft.amend(fits={other: fit for other, fit in draft.manifest.fits.items() if other != name})
        return Fitted(name, 0, 0, 0.0, f"nothing to fit: {weights.why_empty()}")

    wanted = settings.dim or settings.default_dim(draft.manifest.tokens)
    left, singular_values, right, residual = _factorise(
        weights, None if cold else draft.manifest.fits.get(name), wanted
    )
    weights.close()
    keys, scratch = weights.keys(Side.TARGET), version.scratch(0.15)

    writer = GroupWriter(draft.commit)
    writer.write("singular_values", ("dimension",), singular_values)
    for side, factor in zip(Side, (left, right), strict=True):
        writer.write(FACTORS[side], (side, "dimension"), factor)
        writer.write(side.id, (side,), weights.keys(side).lasting(ids[side]))
    writer.write("context_norm", (Side.CONTEXT,), norms[Side.CONTEXT])

    def scale(slab: slice) -> None:
        projections = left[slab] * singular_values.astype(np.float32)
        left[slab] = scaled(projections, norms[Side.TARGET][slab], singular_values, settings.exponent)

    run_all(scale, slices(len(left), _SLAB), version.budget.threads)
    targets, vectors = ids[Side.TARGET], left
    spelling = _spelling_index(draft, keys, targets, vectors) if settings.uses_subwords else None
    fit = Fit(writer.finish(), spelling, (), settings.exponent, residual, draft.manifest.tokens)
    Model(weights, fit).add_spelling(targets, vectors)
    layer = Layer.of(keys.lasting(targets), keys.counts[targets], vectors, scratch)
    draft.amend(fits=draft.manifest.fits | {name: replace(fit, layers=(layer.write(draft.commit, keys),))})
    dim = len(singular_values)
    note = f"{dim} dimensions instead of {wanted}, as that is the rank of its matrix" if dim < wanted else ""
    return Fitted(name, len(targets), dim, residual, note)


def _factorise(weights: Weights, earlier: Fit | None, dim: int) -> Factors:
    short = min(Side, key=lambda side: len(weights.ids(side)))
    ids, keys, version = weights.ids(short), weights.keys(short), weights.version
    names = (name for slab in slices(len(ids), 1 << 16) for name in keys.labels(ids[slab]))
    seeds = np.fromiter((xxhash.xxh3_64_intdigest(name.encode()) for name in names), np.uint64, len(ids))
    scratch = version.scratch(0.55)
    factors = truncated_svd(
        weights.matrix(short),
        weights.matrix(short.other),
        seeds,
        warm_start(Model(weights, earlier), short, ids) if earlier else None,
        dim=dim,
        tolerance=weights.settings.tolerance,
        scratch=scratch,
        threads=version.budget.threads,
    )
    return factors if short is Side.TARGET else factors._replace(left=factors.right, right=factors.left)


def _spelling_index(draft: Draft, keys: Keys, ids: np.ndarray, vectors: np.ndarray) -> Group:
    sums, present = np.zeros(vectors.shape[1]), 0
    for slab in slices(len(ids), _SLAB):
        sums += unit_rows(vectors[slab]).sum(axis=0)
        present += int(np.count_nonzero(lengths(vectors[slab])))
    centre = (sums / present).astype(np.float32)
    return write_index(draft.commit, keys, ids, centre, lambda part: centred(vectors[part], centre))
