"""Rank filters. NaN ranks above all numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from operator import index
from typing import Any

import numpy as np

from clxp._caller import warn
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp._layout import as_axis
from clxp.ndimage._arguments import (
    Axes,
    Destination,
    Modes,
    Origin,
    Output,
    Size,
    Table,
    axes_of,
    first_offset,
    image_of,
    mode_of,
    narrow_real_of,
    per_axis,
    spread,
    table_of,
)
from clxp.ndimage._footprints import Footprint, choose, choose_raised, mask_of
from clxp.ndimage._linear import box_pass, box_passes
from clxp.ndimage._loops import Choice
from clxp.ndimage._separable import filtered


def _placed(mask: Table, taps: int, origins: Sequence[int]) -> Footprint:
    return Footprint(mask, taps, tuple(map(first_offset, mask.shape, origins)))


def _given_mask(x: Array, size: Size, footprint: Values | None) -> Table | None:
    if size is not None and footprint is not None:
        warn("ignoring size because footprint is set", UserWarning)
    return None if footprint is None else mask_of(footprint, x)


def extreme_filter(
    choice: Choice,
    x: Array,
    size: Size,
    footprint: Values | None,
    structure: Values | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Origin,
    axes: Axes,
) -> Array:
    mask, heights = _given_mask(x, size, footprint), None
    if structure is not None:
        heights = table_of(structure, x)
        mask = np.ones(heights.shape, bool) if mask is None else mask
        if heights.shape != mask.shape:
            raise RuntimeError(f"structure has shape {heights.shape}, and footprint {mask.shape}")
    elif mask is None and size is None:
        raise RuntimeError("no footprint provided, and no size")
    taps = 0 if mask is None else int(mask.sum())
    if mask is not None and not taps:
        raise ValueError("All-zero footprint is not supported.")
    out, along = Destination(output, x), axes_of(axes, x.ndim)
    if mask is None or (heights is None and taps == mask.size):
        passes = box_passes(choice, along, size if mask is None else mask.shape, origin, mode)
        return out.filter(x, partial(filtered, passes), cval)
    mask, origins = spread(mask, origin, along, x.ndim)
    placed = _placed(mask, taps, origins)
    if heights is None:
        return out.filter(x, partial(choose, placed, choice, mode_of(mode)), cval)
    heights = heights.reshape(placed.mask.shape)
    return out.filter(x, partial(choose_raised, placed, heights, choice, mode_of(mode)), cval)


def _along_one(
    choice: Choice,
    input: Values,
    size: int,
    axis: int,
    output: Output,
    mode: str,
    cval: float,
    origin: int,
) -> Array:
    x = image_of(input, output, is_real=True)
    passes = [box_pass(choice, as_axis(axis, x.ndim), size, origin, mode)]
    return Destination(output, x).filter(x, partial(filtered, passes), cval)


def minimum_filter1d(
    input: Values,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """Return the least of `size` neighbours along `axis`."""
    return _along_one("lower", input, size, axis, output, mode, cval, origin)


def maximum_filter1d(
    input: Values,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """Return the greatest of `size` neighbours along `axis`."""
    return _along_one("higher", input, size, axis, output, mode, cval, origin)


def minimum_filter(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the least element in a box of `size`, or under a `footprint`."""
    x = image_of(input, footprint, output, is_real=True)
    return extreme_filter("lower", x, size, footprint, None, output, mode, cval, origin, axes)


def maximum_filter(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the greatest element in a box of `size`, or under a `footprint`."""
    x = image_of(input, footprint, output, is_real=True)
    return extreme_filter("higher", x, size, footprint, None, output, mode, cval, origin, axes)


def _ranked(
    rank_among: Callable[[int], int],
    input: Values,
    size: Any,
    footprint: Values | None,
    output: Output,
    mode: Modes,
    cval: float,
    origin: Origin,
    axes: Axes,
) -> Array:
    x = image_of(input, footprint, output, is_real=True)
    mask, along = _given_mask(x, size, footprint), axes_of(axes, x.ndim)
    if mask is None:
        if size is None:
            raise RuntimeError("no footprint or filter size provided")
        mask = np.ones(per_axis(size, len(along), "size"), bool)
    taps, (mask, origins) = int(mask.sum()), spread(mask, origin, along, x.ndim)
    placed = _placed(mask, taps, origins)
    if not -taps <= (rank := rank_among(taps)) < taps:
        raise RuntimeError(f"rank {rank} is not within the footprint's {taps} elements")
    if rank % taps in (0, taps - 1):
        choice: Choice = "higher" if rank % taps else "lower"
        if not isinstance(mode, str):
            modes = dict(zip(along, per_axis(mode, len(along), "mode"), strict=True))
            mode = [modes.get(axis, "constant") for axis in range(x.ndim)]
        return extreme_filter(choice, x, None, mask, None, output, mode, cval, origins, None)
    return Destination(output, x).filter(
        x, partial(choose, placed, rank % taps, mode_of(mode)), cval
    )


def rank_filter(
    input: Values,
    rank: int,
    size: Size = None,
    footprint: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the element of a `rank` under the footprint. Negative ones count from the top."""
    rank = index(rank)
    return _ranked(lambda _: rank, input, size, footprint, output, mode, cval, origin, axes)


def median_filter(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the middle element under the footprint: of two, the greater."""
    return _ranked(lambda taps: taps // 2, input, size, footprint, output, mode, cval, origin, axes)


def percentile_filter(
    input: Values,
    percentile: float,
    size: Size = None,
    footprint: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the element at a `percentile` under the footprint. Negative ones count from 100."""
    if not -100 <= (percentile := narrow_real_of(percentile, "percentile")) <= 100:
        raise RuntimeError(f"invalid percentile {percentile}: it lies from -100 to 100")
    share = percentile + 100.0 if percentile < 0 else percentile

    def rank_among(taps: int) -> int:
        return min(int(taps * share / 100), taps - 1)

    return _ranked(rank_among, input, size, footprint, output, mode, cval, origin, axes)
