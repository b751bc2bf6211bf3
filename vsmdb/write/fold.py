"""Keeping dense vectors right between fits: keys that are new, changed or gone get a row in a new layer."""

from dataclasses import replace

import numpy as np

from vsmdb.count.kinds import space_of
from vsmdb.runtime.threads import slices
from vsmdb.smooth.layers import Layer, Layers
from vsmdb.smooth.model import Model, has_moved
from vsmdb.storage.manifest import Fit
from vsmdb.storage.version import Version
from vsmdb.weight.space import Keys, Side
from vsmdb.weight.weights import Weights
from vsmdb.write.draft import Draft
from vsmdb.write.merge import first_to_merge

_SMALL_LAYER = 500  # rows; every layer costs each query about as much as this many do


def fold_in_changes(draft: Draft, at_peak: Version, changed_tokens: int) -> None:
    """`at_peak` is the store after this commit's additions and before its deletions."""
    fits = {}
    for name, fit in draft.manifest.fits.items():
        weights = Weights(draft.version, name, space_of(draft.manifest, name))
        keys, model = weights.keys(Side.TARGET), Model(weights, fit)
        layers = model.layers(Side.TARGET)
        fits[name] = fit = replace(fit, changed_tokens=fit.changed_tokens + changed_tokens)
        only_added = at_peak.manifest.tokens == draft.manifest.tokens
        peak = keys if only_added else weights.settings.keys(at_peak, Side.TARGET)
        if len(stale := _stale_ids(layers, keys.counts, peak.counts)):
            scratch = draft.version.scratch(0.2)
            fresh = Layer.of(stale, keys.counts[stale], model.fold_in(Side.TARGET, stale, scratch), scratch)
            stack = [*layers.layers, fresh]
            fits[name] = _merged(
                draft, fit, stack, first_to_merge([max(len(each.ids), _SMALL_LAYER) for each in stack]), keys
            )
    draft.amend(fits=fits)


def merge_all_layers(draft: Draft) -> None:
    fits = dict(draft.manifest.fits)
    for name, fit in fits.items():
        if len(fit.layers) > 1:
            keys = space_of(draft.manifest, name).keys(draft.version, Side.TARGET)
            fits[name] = _merged(draft, fit, list(Layers.stored(draft.version.snapshot, fit.layers).layers), 0, keys)
    draft.amend(fits=fits)


def _stale_ids(layers: Layers, counts: np.ndarray, peak_counts: np.ndarray) -> np.ndarray:
    ids = np.union1d(np.flatnonzero(counts), layers.ids).astype(np.int32)
    rows = layers.rows_of(ids)
    # A key without a vector is tried again at any change.
    before = np.append(layers.counts, 0)[rows]
    moved = has_moved(before * layers.has_vector(ids), counts[ids] - before)
    # Replacing a key's documents can change its meaning and leave its count alone.
    churned = has_moved(before, peak_counts[ids] - counts[ids]) & (counts[ids] > 0)
    return ids[moved | churned]


def _merged(draft: Draft, fit: Fit, stack: list[Layer], first: int, keys: Keys) -> Fit:
    """The fit with its layers from `first` on written as one."""
    layer = stack[-1]
    if first < len(stack) - 1:
        layers, scratch = Layers(stack[first:]), draft.version.scratch(0.2)
        # Only a layer with others below it must remember the keys that are gone.
        rows = layers.current if first else layers.current[layers.counts[layers.current] > 0]
        vectors = scratch.array((len(rows), layers.dim), np.float32)
        for slab in slices(len(rows), 4096):
            vectors[slab] = layers.take(rows[slab])
        layer = Layer.of(layers.ids[rows], layers.counts[rows], vectors, scratch)
    return replace(fit, layers=(*fit.layers[:first], layer.write(draft.commit, keys)))
