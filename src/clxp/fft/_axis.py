"""One transform along one axis, by the host or by kernels."""

from __future__ import annotations

from math import sqrt

from clxp import _dtypes
from clxp._arguments import pool_of
from clxp._array import Array
from clxp._fusion.storage import buffers_of
from clxp._host_calls import host_call, shares_host
from clxp._kernels.fft.launch import transform_lines
from clxp._kernels.fft.plan import Kind
from clxp._layout import Layout, check_shape, dense, merge_axes
from clxp._results import constant, copy_of, uninitialised
from clxp.fft._host import Norm, transform_on_host


def _as_three_axes(layout: Layout, order: tuple[int, ...], axis: int) -> Layout | None:
    """Merge the axes before `axis` in `order`, and those after it, if the strides allow."""
    shape, strides, offset = layout
    place = order.index(axis)
    before = merge_axes(shape, (strides,), order[:place]) or [(1, (0,))]
    after = merge_axes(shape, (strides,), order[place + 1 :]) or [(1, (0,))]
    if len(before) > 1 or len(after) > 1:
        return None
    (outer, (outer_stride,)), (inner, (inner_stride,)) = before[0], after[0]
    return Layout((outer, shape[axis], inner), (outer_stride, strides[axis], inner_stride), offset)


def _scale(n: int, inverse: bool, norm: Norm) -> float:
    if norm == "ortho":
        return 1 / sqrt(n)
    return 1 / n if inverse == (norm == "backward") else 1.0


def transform_axis(x: Array, kind: Kind, inverse: bool, n: int, axis: int, norm: Norm) -> Array:
    """Return the transform of `n` points along `axis`, with its axes in memory as those of `x`.

    `x` is real for the kind "from_real", complex for "to_real", and either for "complex".
    """
    pool, order = pool_of(x), x._layout.order()
    dtype = _dtypes.real_of(x.dtype) if kind == "to_real" else _dtypes.complex_of(x.dtype)
    length = n // 2 + 1 if kind == "from_real" else n
    layout = dense(check_shape((*x.shape[:axis], length, *x.shape[axis + 1 :])), order)
    if not x.size:
        return constant(0, dtype, layout, pool)
    out = uninitialised(dtype, layout, pool)
    backend = pool.backend
    if shares_host(pool):
        with host_call(x, out=out) as (a, b):
            transform_on_host(a, b, kind, inverse, n, axis, norm, backend.limits.compute_units)
        return out
    while (lines := _as_three_axes(x._layout, order, axis)) is None:
        x = copy_of(x, layout=dense(x.shape, order))
    scale = _scale(n, inverse, norm)
    with buffers_of(x._storage, out._storage) as (source, target):
        transform_lines(
            backend, source, x.dtype, lines, target, kind=kind, inverse=inverse, n=n, scale=scale
        )
    return out
