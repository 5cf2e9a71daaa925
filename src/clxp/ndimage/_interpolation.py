"""Resampling an image by splines. Coordinates are expressions, and take no memory."""

from __future__ import annotations

from collections.abc import Sequence
from math import cos, radians, sin
from operator import mul
from typing import Any, Final

import numpy as np

from clxp._caller import warn
from clxp._conversion.operands import Values, beside, on_host, require_numeric
from clxp._core.array import Array
from clxp._core.results import cast, constant
from clxp._dtypes import DType
from clxp._elementwise.selection import clip, where
from clxp._layout import as_indices, dense
from clxp.ndimage._arguments import Destination, Output, image_of, per_axis, real_of, widest_real
from clxp.ndimage._neighbours import indices
from clxp.ndimage._splines import Spline, order_of

# What float32 may lose in a coordinate, for each element along the longest axis.
_COORDINATE_ERROR: Final = 2.0**-22
# The rounding errors of a smooth spline through a mask stay below so many ulps of 1.
_SPLINE_ULPS: Final = 1 << 10
_BETTER_ON_GRID: Final = ("constant", "wrap")


def _image(input: Values, *others: object) -> Array:
    x = image_of(input, *others)
    if not x.ndim:
        raise RuntimeError("input and output rank must be > 0")
    return x


def _grid(out: Destination) -> list[Array]:
    place = widest_real(out.pool)
    return [cast(indices(out.shape, axis, out.pool), place) for axis in range(len(out.shape))]


def _resampled(
    x: Array, out: Destination, spline: Spline, coordinates: Sequence[Array], cval: complex
) -> Array:
    def values(part: Array, dtype: DType, fill: float) -> Array:
        real = widest_real(out.pool)
        if not part.size:
            return cast(constant(fill, real, dense(out.shape), out.pool), dtype)
        if out.dtype.kind != "b":
            return spline.values(out.shape, coordinates, part, dtype, fill)
        # SciPy cuts a bool as it does a byte. Rounding must not take a set element below 1.
        found = spline.values(out.shape, coordinates, part, real, fill)
        margin = _SPLINE_ULPS * float(np.finfo(real).eps)
        return cast(found * (1 + margin) if spline.order > 1 else found, dtype)

    return out.filter(x, values, cval)


def _computed(
    x: Array, out: Destination, spline: Spline, places: list[Array], cval: complex
) -> Array:
    """Like `_resampled`. A coordinate that float32 has rounded past an end counts as that end."""
    if not out.pool.has_float64 and x.size:
        error = _COORDINATE_ERROR * max(*x.shape, *out.shape)
        inside = [clip(own, 0, x.shape[k] - 1) for own, k in zip(places, spline.axes, strict=True)]
        places = [where(abs(a - b) <= error, a, b) for a, b in zip(inside, places, strict=True)]
    return _resampled(x, out, spline, places, cval)


def _reals(values: Any, count: int, name: str) -> list[float]:
    return [real_of(value, name) for value in per_axis(values, count, name)]


def map_coordinates(
    input: Values,
    coordinates: Values,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Return the values at `coordinates`, whose first axis has a place for each axis of `input`."""
    order, x = order_of(order), _image(input, coordinates, output)
    places = require_numeric("map_coordinates", beside(x, coordinates))
    if places.dtype.kind == "c":
        raise TypeError("map_coordinates takes no complex coordinates")
    if places.ndim < 2 or places.shape[0] != x.ndim:
        raise RuntimeError(
            f"invalid shape for coordinate array: {places.shape} must be {x.ndim}, and then the "
            "shape of the result"
        )
    out, spline = (
        Destination(output, x, places.shape[1:]),
        Spline(order, mode, prefilter, range(x.ndim)),
    )
    return _resampled(x, out, spline, [places[axis] for axis in range(x.ndim)], cval)


def _mapped(
    grid: Sequence[Array], matrix: Sequence[Sequence[float]], offsets: Sequence[float]
) -> list[Array]:
    rows: Any = zip(matrix, offsets, strict=True)
    return [sum(map(mul, grid, row), offset) for row, offset in rows]


def affine_transform(
    input: Values,
    matrix: Values,
    offset: float | Values = 0.0,
    output_shape: Sequence[int] | None = None,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Return, at each index `o`, the value at `matrix @ o + offset`.

    `matrix` may also be a diagonal, or have the offset as its last column.
    """
    order, x = order_of(order), _image(input, output)
    if output_shape is None:
        output_shape = output.shape if isinstance(output, Array) else x.shape
    if not (shape := as_indices(output_shape, "output_shape")):
        raise RuntimeError("input and output rank must be > 0")
    out, spline = Destination(output, x, shape), Spline(order, mode, prefilter, range(x.ndim))
    table, count = on_host(matrix).astype(float), x.ndim
    if table.ndim == 2 and table.shape[1] == count + 1 and len(table) in (count, count + 1):
        if len(table) > count and (table[count] != np.eye(count + 1)[count]).any():
            raise ValueError(
                f"a homogeneous matrix must end in a row of zeros and a one, got {table[count]}"
            )
        table, offset = table[:count, :count], table[:count, count]
    if table.shape not in ((count, len(shape)), (count,) * (count == len(shape))) or not table.ndim:
        raise RuntimeError(
            f"no proper affine matrix: got shape {table.shape} for {count} axes of the input and "
            f"{len(shape)} of the output"
        )
    offsets, grid = _reals(offset, count, "offset"), _grid(out)
    if table.ndim == 2:
        return _computed(x, out, spline, _mapped(grid, table.tolist(), offsets), cval)
    places = [
        (index + shift / scale) * scale if scale else index * 0 + shift
        for index, shift, scale in zip(grid, offsets, table.tolist(), strict=True)
    ]
    return _computed(x, out, spline, places, cval)


def shift(
    input: Values,
    shift: float | Values,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Return the image moved by `shift` along each axis."""
    order, x = order_of(order), _image(input, output)
    out, spline = Destination(output, x), Spline(order, mode, prefilter, range(x.ndim))
    pairs = zip(_grid(out), _reals(shift, x.ndim, "shift"), strict=True)
    return _computed(x, out, spline, [index - step for index, step in pairs], cval)


def zoom(
    input: Values,
    zoom: float | Values,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Array:
    """Return the image with `zoom` times as many elements along each axis.

    The middles of the first and last elements stay in place, or with `grid_mode` their outer edges.
    """
    order, x = order_of(order), _image(input, output)
    factors = per_axis(zoom, x.ndim, "zoom")
    out = Destination(
        output, x, tuple([round(n * f) for n, f in zip(x.shape, factors, strict=True)])
    )
    if prefilter and factors == [1] * x.ndim:
        return out.take(x, x)
    spline, places = Spline(order, mode, prefilter, range(x.ndim)), []
    if grid_mode and mode in _BETTER_ON_GRID:
        advice = f"It is recommended to use mode = grid-{mode} instead of {mode}"
        warn(f"{advice} when grid_mode is True.", UserWarning)
    for index, old, new in zip(_grid(out), x.shape, out.shape, strict=True):
        if grid_mode:
            places.append((index + 0.5) * (old / new if new else 1) - 0.5)
        else:
            places.append(index * ((old - 1) / (new - 1) if new > 1 else 1))
    return _computed(x, out, spline, places, cval)


def _cosine_and_sine(degrees: float) -> tuple[float, float]:
    """They are exact at multiples of a right angle."""
    quarters = round(degrees / 90)
    rest = radians(degrees - 90 * quarters)
    turned = complex(cos(rest), sin(rest)) * 1j ** (quarters % 4)
    return turned.real, turned.imag


def rotate(
    input: Values,
    angle: float,
    axes: Sequence[int] = (1, 0),
    reshape: bool = True,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: complex = 0.0,
    prefilter: bool = True,
) -> Array:
    """Return the image turned by `angle` degrees about its middle, in the plane of two `axes`.

    With `reshape`, the result is large enough for all of it.
    """
    x, given = image_of(input, output), [*axes]
    if x.ndim < 2:
        raise ValueError(f"rotate needs at least two axes, got shape {x.shape}")
    if len(given) != 2 or not all(float(k).is_integer() and -x.ndim <= k < x.ndim for k in given):
        raise ValueError(f"invalid rotation plane: axes must be two of {x.ndim} axes, got {axes}")
    plane = sorted({int(axis) % x.ndim for axis in given})
    if len(plane) < 2:
        raise RuntimeError(f"invalid rotation plane: axes {axes} are the same")
    c, s = _cosine_and_sine(real_of(angle, "angle"))
    matrix, shape = np.array([[c, s], [-s, c]]), np.array(x.shape)
    old = shape[plane]
    if reshape:
        corners = matrix @ (old[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]])
        shape[plane] = np.ptp(corners, axis=1) + 0.5
    offsets = (old - 1) / 2 - matrix @ ((shape[plane] - 1) / 2)
    out = Destination(output, x, tuple(shape.tolist()))
    spline, grid = Spline(order_of(order), mode, prefilter, plane), _grid(out)
    places = _mapped([grid[axis] for axis in plane], matrix.tolist(), offsets.tolist())
    return _computed(x, out, spline, places, cval)
