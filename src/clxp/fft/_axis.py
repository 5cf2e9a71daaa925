"""Transforms along one axis after another, by the host or by kernels."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import TypeAlias

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.routine import programs_of
from clxp._conversion.host_libraries import host_call, shares_host
from clxp._core.arguments import check_fits, pool_of
from clxp._core.array import Array
from clxp._core.calls import deferred
from clxp._core.results import constant, copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._dtypes import DType
from clxp._layout import Layout, check_shape, dense, merge_axes
from clxp._runtime.backend import Backend
from clxp.fft._host import Norm, transform_on_host
from clxp.fft._launch import Lines, plan_lines, transform_lines
from clxp.fft._plan import Kind

#: The kind of a transform, its points and its axis.
Step: TypeAlias = tuple[Kind, int, int]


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


@remembered
def _arranged(
    source: DType, layout: Layout, kind: Kind, inverse: bool, n: int, axis: int, norm: Norm
) -> tuple[DType, Layout, Lines | None]:
    """Return the result's dtype and layout, and the work for kernels if they can read the input."""
    shape, order = layout.shape, layout.order()
    dtype = _dtypes.real_of(source) if kind == "to_real" else _dtypes.complex_of(source)
    length = n // 2 + 1 if kind == "from_real" else n
    result = dense(check_shape((*shape[:axis], length, *shape[axis + 1 :])), order)
    merged = _as_three_axes(layout, order, axis)
    return (
        dtype,
        result,
        merged and Lines(source, merged, kind, inverse, n, _scale(n, inverse, norm)),
    )


def transform(name: str, x: Array, steps: Sequence[Step], inverse: bool, norm: Norm) -> Array:
    """Return the result of all steps, which stays pending."""
    dtype, layout = x.dtype, x._layout
    for kind, n, axis in steps:
        dtype, layout, _ = _arranged(dtype, layout, kind, inverse, n, axis, norm)
    if not x.size:
        check_fits(layout, dtype, pool_of(x))
        return constant(0, dtype, layout, pool_of(x))
    pool, options = pool_of(x), (tuple(steps), inverse, norm)
    source = x.dtype, Layout(x.shape, x._layout.strides, x._layout.offset % 2)
    programs = () if shares_host(pool) else programs_of(pool.backend, _plan_all, *source, *options)
    return deferred(name, _in_turn, [x], [(dtype, layout)], *options, programs=programs)[0]


def _plan_all(
    backend: Backend, dtype: DType, layout: Layout, steps: Sequence[Step], inverse: bool, norm: Norm
) -> None:
    """Ask for the kernels that `_in_turn` will launch."""
    for done, (kind, n, axis) in enumerate(steps):
        is_copied = _arranged(dtype, layout, kind, inverse, n, axis, norm)[2] is None
        source = dtype, dense(layout.shape, layout.order()) if is_copied else layout
        dtype, layout, lines = _arranged(*source, kind, inverse, n, axis, norm)
        assert lines is not None
        plan_lines(backend, lines, (is_copied or done > 0) and source == (dtype, layout))


def _in_turn(x: Array, steps: Sequence[Step], inverse: bool, norm: Norm) -> list[Array]:
    for done, (kind, n, axis) in enumerate(steps):
        x = _along_axis(x, kind, inverse, n, axis, norm, spare=done > 0)
    return [x]


def _along_axis(
    x: Array, kind: Kind, inverse: bool, n: int, axis: int, norm: Norm, *, spare: bool
) -> Array:
    """Return the transform of `n` points along `axis`, with its axes in memory as those of `x`.

    `x` is real for the kind "from_real", complex for "to_real", and either for "complex". If
    it is `spare`, nothing else has its storage, and the result may take its place.
    """
    pool = pool_of(x)
    dtype, layout, lines = _arranged(x.dtype, x._layout, kind, inverse, n, axis, norm)
    backend = pool.backend
    if shares_host(pool):
        out = uninitialised(dtype, layout, pool)
        with host_call(x, out=out) as (a, b):
            transform_on_host(a, b, kind, inverse, n, axis, norm, backend.limits.compute_units)
        return out
    if lines is None:
        return _along_axis(copy_of(x), kind, inverse, n, axis, norm, spare=True)
    fits = spare and dtype == x.dtype and layout == x._layout
    out = x if fits else uninitialised(dtype, layout, pool)
    with buffers_of(x._storage, out._storage) as (source, target):
        transform_lines(pool, source, target, lines)
    return out
