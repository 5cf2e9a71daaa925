"""Sums of products of an array and a kernel that slides over it, in any rank."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import constant
from clxp._layout import Layout, Shape, dense
from clxp._manipulation.padding import pad
from clxp._numerics.convolution import sliding_sums
from clxp._statistics import reductions
from clxp.signal._operands import contiguous

# Up to these sizes a kernel is an expression, which fuses with the work around it.
_FUSED_TAPS: Final = 49
_FUSED_WIDTH: Final = 7
# How many sums a pass over flat memory may make for each one that is wanted.
_MOST_WASTE: Final = 8


def _as_expression(x: Array, taps: Array, shape: Shape) -> Array:
    first, *others = (
        x[tuple([slice(k, k + n) for k, n in zip(index, shape, strict=True)])] * taps[index]
        for index in np.ndindex(taps.shape)
    )
    return sum(others, first)


def _over_flat_memory(x: Array, taps: Array, shape: Shape, outputs: int) -> Array:
    """Slide rows of taps over all of `x` as one line. Sums that straddle two rows are left out."""
    strides, offset = dense(x.shape).strides, x._layout.offset
    # One launch adds up the rows along this axis.
    across = max(range(x.ndim - 1), key=taps.shape.__getitem__)
    lines = (taps.shape[across], outputs + taps.shape[-1] - 1), (strides[across], 1)
    total = None
    for index in np.ndindex(*taps.shape[:across], 1, *taps.shape[across + 1 : -1]):
        start = offset + sum([k * stride for k, stride in zip(index, strides, strict=False)])
        rows = taps[(*index[:across], slice(None), *index[across + 1 :])]
        sums = sliding_sums(view_of(x, Layout(*lines, start)), rows, 0, outputs)
        total = sums if total is None else total + sums
    assert total is not None
    return view_of(total, Layout(shape, strides))


def correlated(
    x: Array,
    taps: Array,
    widths: Sequence[tuple[int, int]],
    mode: str = "constant",
    fill: Array | None = None,
) -> Array:
    """Return the sums of `padded[m + k] * taps[k]` over `k`, wherever all of those exist.

    Both have the same dtype and rank. `widths`, `mode` and `fill` say how to pad `x`.
    """
    sizes = zip(x.shape, widths, taps.shape, strict=True)
    shape = tuple([max(n + sum(pair) - k + 1, 0) for n, pair, k in sizes])
    if not taps.size or 0 in shape:
        return constant(0, x.dtype, dense(shape), pool_of(x))
    if x.ndim == 1:
        return correlated(x[None], taps[None], [(0, 0), *widths], mode, fill)[0]
    if any(map(any, widths)):
        x = pad(x, widths, mode) if fill is None else pad(x, widths, constant_values=fill)
    if taps.size <= _FUSED_TAPS and max(taps.shape) <= _FUSED_WIDTH:
        return _as_expression(x, taps, shape)
    flat = 1 + sum([(n - 1) * step for n, step in zip(shape, dense(x.shape).strides, strict=True)])
    if flat <= _MOST_WASTE * dense(shape).size:
        return _over_flat_memory(contiguous(x), taps, shape, flat)
    _, strides, offset = x._layout
    windows = view_of(x, Layout(shape + taps.shape, strides * 2, offset))
    return reductions.sum(windows * taps, axis=tuple(range(x.ndim, 2 * x.ndim)), dtype=x.dtype)
