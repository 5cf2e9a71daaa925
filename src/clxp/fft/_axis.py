"""Transforms along one axis after another, by the host or by kernels."""

from __future__ import annotations

from collections.abc import Sequence
from math import sqrt
from typing import Final, TypeAlias

from clxp import _dtypes
from clxp._codegen.recording import Stored
from clxp._conversion.host_libraries import host_call, shares_host
from clxp._core.arguments import check_fits, pool_of
from clxp._core.array import Array
from clxp._core.calls import deferred, launched
from clxp._core.results import constant, copy_of, uninitialised
from clxp._dtypes import DType
from clxp._layout import Layout, check_shape, dense, merge_axes
from clxp._manipulation.joining import concat
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp.fft._host import Norm, transform_on_host
from clxp.fft._launch import Lines, transform_lines
from clxp.fft._plan import Kind, scratch_points

#: The kind of a transform, its points and its axis.
Step: TypeAlias = tuple[Kind, int, int]

# No step's scratch is this many times as large as its result.
_MOST_SCRATCH: Final = 8


def _as_three_axes(layout: Layout, axis: int) -> Layout | None:
    """Merge the axes before `axis` in memory, and those after it, if the strides allow."""
    (shape, strides, offset), order = layout, layout.order()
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


def _result(source: DType, layout: Layout, kind: Kind, n: int, axis: int) -> tuple[DType, Layout]:
    """Return the dtype and layout of a step's result, whose axes lie in memory as its input's."""
    dtype = _dtypes.real_of(source) if kind == "to_real" else _dtypes.complex_of(source)
    length = n // 2 + 1 if kind == "from_real" else n
    shape = check_shape((*layout.shape[:axis], length, *layout.shape[axis + 1 :]))
    return dtype, dense(shape, layout.order())


def _needs_parts(pool: Pool, dtype: DType, result: Layout, kind: Kind, n: int, axis: int) -> bool:
    """Tell whether a buffer holds a step's result and the scratch of one line, but not of all."""
    nbytes, most = result.size * dtype.itemsize, pool.backend.limits.buffer_bytes
    if not nbytes <= most < nbytes * _MOST_SCRATCH or shares_host(pool):
        return False
    each = scratch_points(kind, n) * _dtypes.complex_of(dtype).itemsize
    return each <= most < each * result.size // result.shape[axis]


def _in_parts(name: str, x: Array, steps: Sequence[Step], inverse: bool, norm: Norm) -> Array:
    """Transform one axis at a time, and half of the lines at a time."""
    if len(steps) > 1:
        for step in steps:
            x = transform(name, x, [step], inverse, norm)
        return x
    across = next(axis for axis in x._layout.order() if axis != steps[0][2] and x.shape[axis] > 1)
    half, before = x.shape[across] // 2, (slice(None),) * across
    halves = x[(*before, slice(half))], x[(*before, slice(half, None))]
    return concat([transform(name, own, steps, inverse, norm) for own in halves], axis=across)


def transform(name: str, x: Array, steps: Sequence[Step], inverse: bool, norm: Norm) -> Array:
    """Return the result of all steps, which stays pending.

    `x` is real for the kind "from_real", complex for "to_real", and either for "complex".
    """
    pool, options, wanted = pool_of(x), (tuple(steps), inverse, norm), (x.dtype, x._layout)
    if x.size and not shares_host(pool) and _as_three_axes(x._layout, steps[0][2]) is None:
        return transform(name, copy_of(x), *options)
    for kind, n, axis in steps:
        wanted = _result(*wanted, kind, n, axis)
        if x.size and _needs_parts(pool, *wanted, kind, n, axis):
            return _in_parts(name, x, *options)
    if not x.size:
        check_fits(wanted[1], wanted[0], pool)
        return constant(0, *wanted, pool)
    if shares_host(pool):
        return deferred(name, _on_host, [x], [wanted], *options)[0]
    reach = x._storage.node.layout.size
    return launched(name, _plan_steps, [x], [wanted], x.dtype, reach, *options)[0]


def _plan_steps(
    pool: Pool,
    x: Stored,
    dtype: DType,
    reach: int,
    steps: Sequence[Step],
    inverse: bool,
    norm: Norm,
) -> list[Buffer]:
    source, layout = x
    for kind, n, axis in steps:
        merged, (own, result) = _as_three_axes(layout, axis), _result(dtype, layout, kind, n, axis)
        assert merged is not None
        fits = source is not x.buffer and (own, result) == (dtype, layout)
        target = source if fits else pool.allocate(result.size * own.itemsize)
        lines = Lines(dtype, merged, kind, inverse, n, _scale(n, inverse, norm))
        transform_lines(pool, source, reach, target, lines)
        source, dtype, layout, reach = target, own, result, result.size
    return [source]


def _on_host(x: Array, steps: Sequence[Step], inverse: bool, norm: Norm) -> list[Array]:
    pool = pool_of(x)
    for kind, n, axis in steps:
        out = uninitialised(*_result(x.dtype, x._layout, kind, n, axis), pool)
        with host_call(x, out=out) as (a, b):
            transform_on_host(a, b, kind, inverse, n, axis, norm, pool.backend.limits.compute_units)
        x = out
    return [x]
