"""B-splines: their coefficients for an image, and their values between its elements."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from math import ceil, copysign, isnan, log, sqrt
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._codegen.c_types import component_type
from clxp._codegen.operations import OPERAND_NAMES, Cost, Instance, MixedOp, WindowOp
from clxp._conversion.operands import Values
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import cast
from clxp._dtypes import DType, int64
from clxp._layout import Layout, Shape, as_axis, as_index
from clxp.ndimage._arguments import (
    CONSTANT,
    MIRROR,
    NEAREST,
    REFLECT,
    WRAP,
    Destination,
    Output,
    as_stored,
    image_of,
    mode_of,
    precision,
    widest_real,
)
from clxp.ndimage._loops import distance_dtype
from clxp.ndimage._neighbours import applied, as_element, extended
from clxp.ndimage._separable import Pass, filtered


class _Mode(NamedTuple):
    #: What `spline.cl` does with a coordinate outside the image.
    place: int
    #: How the coefficients go on, and how the image does while they are found.
    taps: int
    prefilter: int


_MODES: Final = {
    "constant": _Mode(0, MIRROR, MIRROR),
    "grid-constant": _Mode(1, CONSTANT, MIRROR),
    "nearest": _Mode(1, NEAREST, REFLECT),
    "grid-wrap": _Mode(2, WRAP, WRAP),
    "reflect": _Mode(3, REFLECT, REFLECT),
    "grid-mirror": _Mode(3, REFLECT, REFLECT),
    "mirror": _Mode(4, MIRROR, MIRROR),
    "wrap": _Mode(5, MIRROR, MIRROR),
}
#: Where the two do not agree, SciPy first extends the image by this much.
_MARGIN: Final = 12
#: A B-spline of each order at 0, 1 and 2, up to a factor.
_AT_KNOTS: Final = {2: (6, 1, 0), 3: (4, 1, 0), 4: (230, 76, 1), 5: (66, 26, 1)}
_MOST_UNROLLED_TAPS: Final = {"cpu": 36, "gpu": 216}


def order_of(order: Any, least: int = 0) -> int:
    if not least <= order <= 5:
        raise RuntimeError(f"spline order {order} is not supported; it lies from {least} to 5")
    return as_index(order, "order")


def _mode(mode: str) -> _Mode:
    mode_of(mode)
    return _MODES[mode]


@cache
def _inverse(order: int, total: DType) -> NDArray[Any]:
    """Return the filter that undoes a spline's blur, as far out as `total` can tell."""
    # With s = z + 1/z, the blur is a polynomial in s. Each root brings a pair of poles.
    middle, near, far = _AT_KNOTS[order]
    spread = sqrt(near * near - 4 * far * (middle - 2 * far))
    roots = [(-near - spread) / 2, 2 * (middle - 2) / (-near - spread)] if far else [-middle]
    poles = [2 / (root - sqrt(root * root - 4)) for root in roots]
    radius = ceil(log(np.finfo(total).eps / 4) / log(-min(poles)))
    distances, weights = np.abs(np.arange(-2 * radius, 2 * radius + 1)), np.ones(1)
    for pole in poles:
        weights = np.convolve(weights, (1 - pole) / (1 + pole) * pole**distances)
    half = weights[weights.size // 2 :][: radius + 1]
    return np.concatenate([half[:0:-1], half])


def coefficients(
    order: int, mode: str, axes: Sequence[int], x: Array, dtype: DType, fill: float
) -> Array:
    """Return the coefficients of the spline that goes through the elements of `x`."""
    weights, boundary = _inverse(order, precision(x, dtype)), _mode(mode).prefilter
    line = -(weights.size // 2), weights.size, boundary, weights, True
    return filtered([Pass(axis, *line) for axis in axes if x.shape[axis] > 1], x, dtype, fill)


def spline_filter1d(
    input: Values, order: int = 3, axis: int = -1, output: Output = np.float64, mode: str = "mirror"
) -> Array:
    """Return the coefficients along `axis` of the spline that goes through the elements."""
    order, x = order_of(order), image_of(input, output)
    out = Destination(_default_output(output, x), x)
    if order < 2:
        return out.take(x, x)
    return out.filter(x, partial(coefficients, order, mode, [as_axis(axis, x.ndim)]), 0)


def spline_filter(
    input: Values, order: int = 3, output: Output = np.float64, mode: str = "mirror"
) -> Array:
    """Return the coefficients of the spline that goes through the elements."""
    order, x = order_of(order, 2), image_of(input, output)
    out = Destination(_default_output(output, x), x)
    return out.filter(x, partial(coefficients, order, mode, range(x.ndim)), 0)


def _default_output(output: Output, x: Array) -> Output:
    return widest_real(pool_of(x)) if output is np.float64 else output


@cache
def _spline(
    order: int, count: int, fills: bool, total: DType, place: DType, index: DType, style: str
) -> WindowOp:
    coordinates, geometry = OPERAND_NAMES[4 : 4 + count], OPERAND_NAMES[4 + count : 4 + 3 * count]
    points = f"{{{', '.join(coordinates)}}}, {{ONE_LANE({'), ONE_LANE('.join(geometry)})}}"
    call = f"OWN(spline)(a, (OWN(Points)){{{points}}}, ONE_LANE(b), ONE_LANE(c), ONE_LANE(d))"
    rows = (order + 1) ** (count - 1)
    macros: dict[str, int | str] = {
        "ORDER": order,
        "AXES": count,
        "FILLS": int(fills),
        "ROWS": rows,
    }
    macros["ROWS_AT_ONCE"] = rows if rows * (order + 1) <= _MOST_UNROLLED_TAPS[style] else 1
    macros |= {"TOTAL": component_type(total), "PLACE": component_type(place)}
    macros["DISTANCE"] = component_type(index)
    code = Instance(call, "ndimage/boundary.cl ndimage/spline.cl", tuple(macros.items()))
    name = f"spline_{order}_over_{count}_by_{index}_in_{total}{'_filled' * fills}"
    inputs = int64, int64, total, *[place] * count, *[int64] * (2 * count)
    cost = Cost.LOOP if order > 1 else Cost.HEAVY
    return WindowOp(name, inputs, total, cost=cost, call=code, reads_around=True)


@cache
def _rounding(dtype: DType) -> MixedOp:
    """To the nearest integer, with halves away from zero, and at most as far as `dtype` goes."""
    convert = f"JOIN(JOIN(convert_, VECTOR({component_type(dtype)})), _sat)"
    return MixedOp(f"rounded_to_{dtype}", (None,), dtype, f"{convert}(a + copysign(N(0.5f), a))")


def _nearest_integer(value: float, dtype: DType) -> int:
    low, high = _dtypes.bounds(dtype)
    return 0 if isnan(value) else int(min(max(value + copysign(0.5, value), low), high))


class Spline:
    """An image, and how to find its values anywhere along some of its axes."""

    def __init__(self, order: int, mode: str, prefilter: bool, axes: Sequence[int]) -> None:
        self.order, self._name, self._mode, self.axes = order, mode, _mode(mode), axes
        self._prefilters = bool(prefilter) and order > 1

    def values(
        self, shape: Shape, coordinates: Sequence[Array], x: Array, dtype: DType, fill: float
    ) -> Array:
        """Return them at `coordinates`, which have `shape`. So has `x`, but along the axes."""
        pool, total, mode, margin = pool_of(x), precision(x, dtype), self._mode, 0
        x = cast(x, as_stored(x.dtype))
        if not self.order and x.dtype == dtype and dtype.kind in "iu":
            # Labels stay exact, even beyond the whole numbers that `total` holds.
            total, fill = dtype, _nearest_integer(fill, dtype)
        else:
            fill = as_element(fill, total)
        if self._prefilters:
            if mode.taps != mode.prefilter:
                margin, border = _MARGIN, as_element(fill, x.dtype)
                x = extended(x, self.axes, -margin, 2 * margin, mode.taps, border)
            x = coefficients(self.order, self._name, self.axes, x, total, fill)
        lengths, strides, offset = x._layout
        steps = [0 if k in self.axes else step for k, step in enumerate(strides)]
        window = view_of(
            x, Layout(shape, tuple(steps) if any(steps) else (0,) * len(shape), offset)
        )
        place = widest_real(pool)
        index = distance_dtype(x)
        op = _spline(
            self.order,
            len(self.axes),
            mode.taps == CONSTANT,
            total,
            place,
            index,
            pool.backend.style,
        )
        places = [cast(own, place) + margin if margin else own for own in coordinates]
        geometry = [n for axis in self.axes for n in (lengths[axis], strides[axis])]
        found = applied(
            op.loops[x.dtype], shape, pool, window, mode.place, mode.taps, fill, *places, *geometry
        )
        if dtype.kind in "iu" and total != dtype:
            return applied(_rounding(dtype).loops[total], shape, pool, found)
        return cast(found, dtype)
