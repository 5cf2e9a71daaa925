"""The Euclidean distance transform, one axis after another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from math import inf
from typing import Any, Final

from clxp._codegen.operations import Cost, Instance, WindowOp
from clxp._codegen.tiling import ceil_div
from clxp._conversion.operands import Values
from clxp._core.arguments import pool_of, require_same_device
from clxp._core.array import Array, view_of
from clxp._core.replay import replayed
from clxp._core.results import assign, cast, require_out, uninitialised
from clxp._dtypes import DType, bool_, int32, int64
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.selection import minimum, where
from clxp._indexing.gather_scatter import gather
from clxp._layout import Layout, Shape, dense
from clxp._manipulation.joining import stack
from clxp._manipulation.views import flip, reshape
from clxp._statistics.cumulative import extremes
from clxp.ndimage._arguments import image_of, per_axis, real_of, widest_real
from clxp.ndimage._neighbours import applied, indices as indices_along

# Each level of the search has two to this power times the samples of the one before.
_LOG_REFINEMENT: Final = 3


@cache
def _nearest(style: str) -> WindowOp:
    call = "OWN(nearest)(a, b, c, d, ONE_LANE(e), ONE_LANE(f))"
    macros = (("STEPS_AT_ONCE", 2 if style == "gpu" else 1),)
    code = Instance(call, "ndimage/boundary.cl ndimage/nearest.cl", macros)
    return WindowOp(f"nearest_on_{style}", (*(int64,) * 4, None), int64, cost=Cost.LOOP, call=code)


def _lines(x: Array, shape: Shape, axis: int) -> Array:
    """Return the window of `shape` that stays at the start of each line of `x` along an axis."""
    _, strides, offset = x._layout
    return view_of(x, Layout(shape, (*strides[:axis], 0, *strides[axis + 1 :]), offset))


def _taken(x: Array, places: Array, axis: int) -> Array:
    distance = cast(places, int64) * x._layout.strides[axis]
    return gather(_lines(x, places.shape, axis), distance)


def _nearest_zeros(mask: Array, axis: int, whole: DType) -> Array:
    """Return the index of the nearest false element in each line. Without one it is outside."""
    length = mask.shape[axis]
    position = cast(indices_along(mask.shape, axis, pool_of(mask)), whole)
    before = extremes(where(mask, -length, position), axis, greatest=True)
    after = flip(
        extremes(flip(where(mask, 2 * length, position), axis), axis, greatest=False), axis
    )
    return where(position - before <= after - position, before, after)


def _nearest_in_lines(squares: Array, axis: int, spacing: float, whole: DType) -> Array:
    """Return the index in each line whose square, with that of its distance, is the least.

    It never falls along a line. So it is found for a few samples, which bound those between them.
    """
    pool, length, stride = pool_of(squares), squares.shape[axis], squares._layout.strides[axis]
    loop, found = _nearest(pool.backend.style).loops[squares.dtype], None
    levels = ceil_div(max(length - 2, 1).bit_length(), _LOG_REFINEMENT)
    for level in reversed(range(levels)):
        step = 1 << _LOG_REFINEMENT * level
        shape = (*squares.shape[:axis], ceil_div(length - 1, step) + 1, *squares.shape[axis + 1 :])
        sample = indices_along(shape, axis, pool)
        bounds: Sequence[Any] = 0, length - 1
        if found is not None:
            ends = sample, sample + ((1 << _LOG_REFINEMENT) - 1)
            bounds = [_taken(found, end >> _LOG_REFINEMENT, axis) for end in ends]
        window, position = _lines(squares, shape, axis), minimum(sample * step, length - 1)
        found = cast(applied(loop, shape, pool, window, position, *bounds, stride, spacing), whole)
    assert found is not None
    return found


def _transform(mask: Array, spacings: tuple[float, ...], with_indices: bool) -> list[Array]:
    """Return the distances, and perhaps the index along each axis of the nearest zero."""
    pool, shape = pool_of(mask), mask.shape
    real, whole = widest_real(pool), int32 if max(shape) < 2**29 else int64
    positions = [indices_along(shape, axis, pool) for axis in range(mask.ndim)]

    def square(axis: int, other: Array | int) -> Array:
        gap = cast(positions[axis] - other, real) * spacings[axis]
        return gap * gap

    # The order decides between zeros at one distance. The first axis is scanned, at any length.
    first, *others = sorted(range(mask.ndim), key=lambda axis: 0 if with_indices else -shape[axis])
    features = [nearest := _nearest_zeros(mask, first, whole)]
    squares = where((nearest >= 0) & (nearest < shape[first]), square(first, nearest), inf)
    for axis in others:
        nearest = _nearest_in_lines(squares, axis, spacings[axis], whole)
        squares = _taken(squares, nearest, axis) + square(axis, nearest)
        if with_indices:
            features = [*[_taken(feature, nearest, axis) for feature in features], nearest]
    # Where there is no zero at all, SciPy measures from the index just before the first.
    nowhere, is_lost = [-1, *[0] * len(others)], squares == inf
    lost = [square(axis, index) for axis, index in enumerate(nowhere)]
    distances = sqrt(where(is_lost, sum(lost[1:], lost[0]), squares))
    if not with_indices:
        return [distances]
    pairs = zip(nowhere, features, strict=True)
    return [distances, cast(stack([where(is_lost, *pair) for pair in pairs]), int32)]


def _checked_out(
    name: str, given: object, wanted: bool, x: Array, shape: Shape, dtype: DType
) -> Array | None:
    if given is None:
        return None
    if not wanted:
        raise RuntimeError(f"return_{name} must be True if {name} is supplied")
    out = require_out("distance_transform_edt", given, name)
    require_same_device(pool_of(x), pool_of(out))
    if (out.shape, out.dtype) != (shape, dtype):
        raise RuntimeError(f"{name} must be {dtype} of shape {shape}, got {out.dtype} {out.shape}")
    return out


def distance_transform_edt(
    input: Values,
    sampling: float | Sequence[float] | None = None,
    return_distances: bool = True,
    return_indices: bool = False,
    distances: Array | None = None,
    indices: Array | None = None,
) -> Any:
    """Return each element's distance from the nearest zero, the indices of that zero, or both.

    `sampling` is the spacing along each axis. What goes into `distances` or `indices` is not
    returned.
    """
    if not (return_distances or return_indices):
        raise RuntimeError("at least one of return_distances and return_indices must be True")
    x = image_of(input, distances, indices)
    x, pool = x if x.ndim else reshape(x, (1,)), pool_of(x)
    given = per_axis(1 if sampling is None else sampling, x.ndim, "sampling")
    spacings = tuple([abs(real_of(spacing, "sampling")) for spacing in given])
    kinds = (x.shape, widest_real(pool)), ((x.ndim, *x.shape), int32)
    outs = [
        _checked_out("distances", distances, return_distances, x, *kinds[0]),
        _checked_out("indices", indices, return_indices, x, *kinds[1]),
    ]
    if x.size:
        found = replayed(_transform, (cast(x, bool_),), spacings, bool(return_indices))
    else:
        found = [uninitialised(dtype, dense(shape), pool) for shape, dtype in kinds]
    results = []
    for is_wanted, own, out in zip((return_distances, return_indices), found, outs, strict=False):
        if out is not None:
            assign(out, own)
        elif is_wanted:
            results.append(own)
    return tuple(results) if len(results) > 1 else results[0] if results else None
