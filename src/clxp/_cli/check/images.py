"""Image filters, beside their definitions in NumPy. All sums are of small whole numbers."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import clxp
from clxp._cli.check.trial import Host, Trial


def _windows(a: Host, box: tuple[int, ...]) -> Host:
    """Return the neighbours of each element along a last axis, with the image reflected."""
    wide = np.pad(a, [(n // 2, (n - 1) // 2) for n in box], "symmetric")
    return sliding_window_view(wide, box).reshape(*a.shape, -1)


def _correlated(xp: Any, a: Any, weights: Any) -> Any:
    if xp is np:
        return _windows(a, weights.shape) @ weights.ravel()
    if len(weights) == 1:
        return xp.ndimage.correlate1d(a, weights[0])
    return xp.ndimage.correlate(a, weights)


def _ranked(rank: int, box: tuple[int, ...], xp: Any, a: Any) -> Any:
    return (
        np.sort(_windows(a, box))[..., rank] if xp is np else xp.ndimage.rank_filter(a, rank, box)
    )


def _labelled(xp: Any, mask: Any) -> Any:
    if xp is not np:
        return xp.ndimage.label(mask, np.ones((3, 3)))[0]
    first, before = np.where(mask, np.arange(mask.size).reshape(mask.shape), mask.size), None
    while before is None or (first != before).any():
        before, first = first, np.where(mask, _windows(first, (3, 3)).min(-1), mask.size)
        first = np.append(first, mask.size)[first]
    return np.where(mask, np.unique(first, return_inverse=True)[1] + 1, 0)


def _distances(xp: Any, mask: Any) -> Any:
    if xp is not np:
        return xp.ndimage.distance_transform_edt(mask)
    gaps = np.indices(mask.shape)[..., None] - np.array(np.nonzero(~mask))[:, None, None]
    return np.sqrt((gaps**2).sum(0).min(-1))


def images(t: Trial) -> None:
    a = t.small((67, 259), "float32")
    for box in (3, 3), (1, 13), (6, 7):
        t.like_numpy("correlate", _correlated, a, t.small(box, "float32"))
    pixels = t.integers((67, 259), "uint8")
    for rank, box, image in (
        (4, (3, 3), a),
        (20, (7, 6), pixels),
        (70, (9, 15), a),
        (0, (9, 1), pixels),
    ):
        t.like_numpy("rank_filter", partial(_ranked, rank, box), image)
    t.like_numpy("label", _labelled, pixels < 104)
    t.like_numpy("distance_transform_edt", _distances, pixels > 1, ulps=4)
    with t.case("a cubic spline through the elements"):
        t.near(
            clxp.ndimage.shift(clxp.asarray(a), (3, -5), mode="grid-wrap"),
            np.roll(a, (3, -5), (0, 1)),
        )
