"""Filters that choose among the elements under a footprint."""

from __future__ import annotations

from functools import partial, reduce
from math import prod
from typing import Final, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.operands import Values, on_host
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import DType, Scalar
from clxp._layout import Shape
from clxp.ndimage import _loops
from clxp.ndimage._arguments import Table, as_stored, precision, table_of
from clxp.ndimage._long_ranks import is_long, ranks_in_runs
from clxp.ndimage._loops import Choice
from clxp.ndimage._neighbours import MOST_TAPS, Neighbours, as_element, expression, shifted
from clxp.ndimage._order import as_keys, chosen, from_keys, selected

# The comparisons for a rank among more taps take the host too long as nodes.
_MOST_RANKED: Final = 13


def mask_of(values: Values, x: Array) -> Table:
    """Return a footprint as bools. A small one shapes an expression, so it comes to the host."""
    table = table_of(values, x)
    table = cast(table, _dtypes.bool_) if isinstance(table, Array) else table.astype(bool)
    return on_host(table) if table.size <= MOST_TAPS else table


class Footprint(NamedTuple):
    """The `taps` true elements of `mask`, whose first corner is at the offsets `first`."""

    mask: Table
    taps: int
    first: Shape

    def offsets(self, most: int) -> tuple[Shape, ...] | None:
        """Return those of each tap, if they are few and known."""
        if self.taps > most or isinstance(self.mask, Array):
            return None
        return tuple(map(tuple, (np.argwhere(self.mask) + np.array(self.first, int)).tolist()))

    def around(self, x: Array, mode: int, fill: Scalar) -> Array:
        growth = [length - 1 for length in self.mask.shape]
        return shifted(x, self.first, [mode] * x.ndim, fill, growth)

    def distances_in(self, wide: Array) -> Array:
        is_box = self.taps == prod(self.mask.shape)
        return _loops.distances_in(wide, self.mask.shape, None if is_box else self.mask)


def _choice_among(
    around: Neighbours, fill: Scalar, offsets: tuple[Shape, ...], choice: Choice | int
) -> Array:
    taps = [around.tap(own, around.dtype, fill) for own in offsets]
    return (
        reduce(partial(chosen, choice), taps) if isinstance(choice, str) else selected(taps, choice)
    )


def choose(
    footprint: Footprint, choice: Choice | int, mode: int, x: Array, dtype: DType, fill: float
) -> Array:
    """Return the lowest or the highest tap, or that of a rank."""
    x = x if fill in (0, 1) else cast(x, as_stored(x.dtype))
    fill = as_element(fill, x.dtype)
    if offsets := footprint.offsets(MOST_TAPS if isinstance(choice, str) else _MOST_RANKED):
        found = expression(
            _choice_among, x, [mode] * x.ndim, fill, len(offsets), (), (offsets, choice)
        )
    elif isinstance(choice, str):
        wide = footprint.around(x, mode, fill)
        found = _loops.extreme(wide, x.shape, footprint.distances_in(wide), choice)
    else:
        keys = as_keys(footprint.around(x, mode, fill))
        if footprint.taps == footprint.mask.size == max(footprint.mask.shape) and is_long(
            keys, footprint.taps
        ):
            found = ranks_in_runs(
                keys, footprint.mask.shape.index(footprint.taps), footprint.taps, choice
            )
        else:
            found = _loops.of_rank(keys, x.shape, footprint.distances_in(keys), choice)
        found = from_keys(found, x.dtype)
    return cast(found, dtype)


def choose_raised(
    footprint: Footprint,
    heights: Table,
    choice: Choice,
    mode: int,
    x: Array,
    dtype: DType,
    fill: float,
) -> Array:
    """Return the lowest tap less its height, or the highest plus its height."""
    if footprint.taps < heights.size:
        mask = footprint.mask
        if isinstance(mask, Array) or isinstance(heights, Array):
            heights = on_device(heights, pool_of(x))[on_device(mask, pool_of(x))]
        else:
            heights = heights[mask]
    x = cast(x, as_stored(x.dtype))
    total = precision(x, dtype)
    heights = cast(heights, total) if isinstance(heights, Array) else heights.astype(float)
    table = _loops.as_vector(-heights if choice == "lower" else heights, total, x)
    wide = footprint.around(x, mode, as_element(fill, x.dtype))
    return cast(_loops.extreme(wide, x.shape, footprint.distances_in(wide), choice, table), dtype)
