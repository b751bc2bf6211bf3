"""Fitting a space: its weights are factorised, and the factors and vectors written to Zarr."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import xxhash

from vsmdb.count.kinds import settings_by_space, space_of
from vsmdb.errors import NothingToFitError
from vsmdb.runtime.threads import run_all, slices
from vsmdb.smooth.layers import Layer, unit_rows
from vsmdb.smooth.model import FACTORS, Model, centred, scaled
from vsmdb.smooth.subwords import ngrams
from vsmdb.smooth.svd import Factors, truncated_svd
from vsmdb.smooth.warm import warm_start
from vsmdb.storage.arrays import GroupWriter
from vsmdb.storage.manifest import Fit
from vsmdb.weight.space import Keys, Side
from vsmdb.weight.weights import Weights
from vsmdb.write.draft import Draft
from vsmdb.write.results import Fitted
from vsmdb.write.spaces import configure_space

_SLAB = 2048


def fit_spaces(draft: Draft, space: str | None, settings: dict[str, Any], *, cold: bool) -> list[Fitted]:
    """A space with nothing to fit loses its old vectors and does not hold up the others; if none has anything, fail."""
    names = list(draft.manifest.spaces) if space is None else [space]
    for name, own in settings_by_space({name: space_of(draft.manifest, name) for name in names}, settings).items():
        configure_space(draft, name, own)
    fits = []
    for name in names:
        with closing(Weights(draft.version, name, space_of(draft.manifest, name), keep=False)) as weights:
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
        return Fitted(name, 0, 0, 0.0, f"nothing to fit: {settings.why_empty(version)}")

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
        writer.write(side.id, (side,), ids[side])
    writer.write("context_n", (Side.CONTEXT,), weights.keys(Side.CONTEXT).counts[ids[Side.CONTEXT]])
    writer.write("context_norm", (Side.CONTEXT,), norms[Side.CONTEXT])

    def scale(slab: slice) -> None:
        projections = left[slab] * singular_values.astype(np.float32)
        left[slab] = scaled(projections, norms[Side.TARGET][slab], singular_values, settings.exponent)

    run_all(scale, slices(len(left), _SLAB), version.budget.threads)
    targets, vectors = ids[Side.TARGET], left
    if settings.uses_subwords:
        _write_subword_index(writer, keys, targets, vectors)
    fit = Fit(writer.finish(), (), settings.exponent, settings.uses_subwords, residual, draft.manifest.tokens)
    Model(weights, fit).add_spelling(targets, vectors)
    layer = Layer.of(targets, keys.counts[targets], vectors, scratch)
    draft.amend(fits=draft.manifest.fits | {name: replace(fit, layers=(layer.write(draft.commit, keys),))})
    dim = len(singular_values)
    note = f"{dim} dimensions instead of {wanted}, as that is the rank of its matrix" if dim < wanted else ""
    return Fitted(name, len(targets), dim, residual, note)


def _factorise(weights: Weights, earlier: Fit | None, dim: int) -> Factors:
    short = min(Side, key=lambda side: len(weights.ids(side)))
    ids, keys, version = weights.ids(short), weights.keys(short), weights.version
    names = (name for slab in slices(len(ids), 1 << 16) for name in keys.names(ids[slab]))
    seeds = np.fromiter((xxhash.xxh3_64_intdigest(str(name).encode()) for name in names), np.uint64, len(ids))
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


def _write_subword_index(writer: GroupWriter, keys: Keys, ids: np.ndarray, vectors: np.ndarray) -> None:
    slabs = slices(len(ids), _SLAB)
    present = np.concatenate([slab.start + np.flatnonzero(vectors[slab].any(axis=1)) for slab in slabs]).astype(
        np.int32
    )
    centre = sum(unit_rows(vectors[slab]).sum(axis=0) for slab in slabs) / np.float32(len(present))
    writer.write("centre", ("dimension",), centre)
    writer.write_rows(
        "plain", (Side.TARGET, "dimension"), vectors.shape, "float32", lambda part: centred(vectors[part], centre)
    )
    hash_lists, row_lists = [], []
    for slab in slices(len(present), _SLAB):
        hashes, owners = ngrams(keys.names(ids[present[slab]]))
        hash_lists.append(hashes)
        row_lists.append(present[slab][owners])
    hashes, rows = np.concatenate(hash_lists), np.concatenate(row_lists)
    del hash_lists, row_lists
    order = np.argsort(hashes, kind="stable")
    for name, values in (("ngram_hash", hashes), ("ngram_row", rows)):
        writer.write_rows(
            name, ("ngram",), values.shape, values.dtype.name, lambda part, values=values: values[order[part]]
        )
