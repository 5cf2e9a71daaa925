"""Linear filters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import ElementwiseOp
from clxp._conversion.operands import Values
from clxp._core.array import Array, view_of
from clxp._core.results import cast
from clxp._dtypes import DType, Scalar
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.dispatch import apply
from clxp._layout import Layout, Shape, as_axis, as_index
from clxp.ndimage import _loops
from clxp.ndimage._arguments import (
    Axes,
    Destination,
    Modes,
    Origin,
    Output,
    Table,
    as_samples,
    axes_of,
    first_offset,
    image_of,
    mirrored_origin,
    mode_of,
    per_axis,
    precision,
    reversed_table,
    spread,
    table_of,
)
from clxp.ndimage._neighbours import MOST_TAPS, Neighbours, as_element, expression, shifted
from clxp.ndimage._separable import Pass, filtered

# As in `listed.cl`, a tiny weight leaves its tap out. A choice in place of the mask takes NVIDIA's
# GPUs twice as long.
_KEPT: Final = "-CONVERT(SIGNED, TRUTH(fabs(c) > N(0x1p-52f)))"
_ADD_WEIGHTED: Final = ElementwiseOp(
    "add_weighted", 3, {"f": f"a + JOIN(as_, R)(SIGNED_BITS(b * c) & {_KEPT})"}, family="weighted"
)


def _with_weights(
    real_filter: Callable[[Table, Array, DType, float], Array],
    x: Array,
    weights: Table,
    output: Output,
    cval: complex,
) -> Array:
    """Apply a filter of real weights and real images to any."""
    if weights.dtype.kind != "c":
        return Destination(output, x).filter(x, partial(real_filter, weights), cval)
    out = Destination(output, x, is_complex=True)
    if not x.size:
        return out.take(x, x)
    dtype, fill = _dtypes.real_of(out.dtype), complex(cval)

    def products(part: Array, fill: float) -> list[Array]:
        return [real_filter(own, part, dtype, fill) for own in (weights.real, weights.imag)]

    if x.dtype.kind != "c":
        reals, imaginaries = products(as_samples(x), fill.real)
    else:
        first, second = products(real_values(x), fill.real), products(imag_values(x), fill.imag)
        reals, imaginaries = first[0] - second[1], first[1] + second[0]
    return out.take(from_parts(reals, imaginaries, out.dtype))


def _weights_for(x: Array, given: Values, cval: complex) -> Table:
    weights = table_of(given, x)
    if weights.dtype.kind == "c" and x.dtype.kind != "c" and np.iscomplexobj(cval):
        raise ValueError("cannot take a complex cval when the input is real")
    return weights


def _conjugate(weights: Table) -> Table:
    return weights.conj() if weights.dtype.kind == "c" else weights


def _along_one(
    input: Values,
    given: Values,
    axis: int,
    output: Output,
    mode: str,
    cval: complex,
    origin: int,
    convolves: bool,
) -> Array:
    x = image_of(input, given, output)
    weights = _weights_for(x, given, cval)
    if weights.ndim != 1 or not weights.size:
        raise RuntimeError(f"no filter weights given: they must be a vector, got {weights.shape}")
    axis, length = as_axis(axis, x.ndim), weights.size
    first = first_offset(length, mirrored_origin(length, origin) if convolves else origin)
    line = partial(Pass, axis, first, length, mode_of(mode))
    weights = weights[::-1] if convolves else _conjugate(weights)
    return _with_weights(lambda own, *rest: filtered([line(own)], *rest), x, weights, output, cval)


def correlate1d(
    input: Values,
    weights: Values,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Return the sums of each element's neighbours along `axis`, times the conjugate `weights`."""
    return _along_one(input, weights, axis, output, mode, cval, origin, convolves=False)


def convolve1d(
    input: Values,
    weights: Values,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Return the convolution with a vector of `weights` along `axis`."""
    return _along_one(input, weights, axis, output, mode, cval, origin, convolves=True)


def _summed(around: Neighbours, fill: Scalar, table: Array, first: Shape, box: Shape) -> Array:
    total: Any = 0.0
    for k, offsets in enumerate(product(*map(range, first, map(int.__add__, first, box)))):
        tap, weight = around.tap(offsets, table.dtype, fill), view_of(table, Layout((), (), k))
        total = apply(_ADD_WEIGHTED, (total, tap, weight), None)
    return total  # type: ignore[no-any-return]


def _correlated(
    first: Shape, mode: int, weights: Table, x: Array, dtype: DType, fill: float
) -> Array:
    total, box, modes = precision(x, dtype), weights.shape, [mode] * x.ndim
    fill = as_element(fill, total)
    if weights.size <= MOST_TAPS:
        table = _loops.as_vector(weights, total, x)
        return cast(expression(_summed, x, modes, fill, table.size, [table], (first, box)), dtype)
    held = x.dtype if as_element(fill, x.dtype) == fill else total
    wide = shifted(x, first, modes, as_element(fill, held), [n - 1 for n in box], held)
    used = None
    if not isinstance(weights, Array) and weights.any():
        weights = weights[used := weights != 0]
    distances, table = _loops.distances_in(wide, box, used), _loops.as_vector(weights, total, x)
    return cast(_loops.weighted_sum(wide, x.shape, distances, table), dtype)


def _along_all(
    input: Values,
    given: Values,
    output: Output,
    mode: str,
    cval: complex,
    origin: Origin,
    axes: Axes,
    convolves: bool,
) -> Array:
    x = image_of(input, given, output)
    weights, origins = spread(
        _weights_for(x, given, cval), origin, axes_of(axes, x.ndim), x.ndim, "weights"
    )
    if convolves:
        weights, origins = reversed_table(weights), [*map(mirrored_origin, weights.shape, origins)]
    first = tuple(map(first_offset, weights.shape, origins))
    real_filter = partial(_correlated, first, mode_of(mode))
    return _with_weights(
        real_filter, x, weights if convolves else _conjugate(weights), output, cval
    )


def correlate(
    input: Values,
    weights: Values,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the sums of each element's neighbours times the conjugate `weights`."""
    return _along_all(input, weights, output, mode, cval, origin, axes, convolves=False)


def convolve(
    input: Values,
    weights: Values,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the convolution with `weights`, which have an axis for each of `axes`."""
    return _along_all(input, weights, output, mode, cval, origin, axes, convolves=True)


def _separable(x: Array, passes: Sequence[Pass], output: Output, cval: complex) -> Array:
    return Destination(output, x).filter(x, partial(filtered, passes), cval)


def box_pass(kind: str, axis: int, size: Any, origin: Any, mode: object) -> Pass:
    if size < 1:
        raise RuntimeError(f"incorrect filter size: {size} is less than 1")
    size = as_index(size, "size")
    return Pass(axis, first_offset(size, origin), size, mode_of(mode), kind)


def box_passes(kind: str, axes: Sequence[int], size: Any, origin: Any, mode: Modes) -> list[Pass]:
    named = {"size": size, "origin": origin, "mode": mode}
    rows = zip(axes, *[per_axis(own, len(axes), name) for name, own in named.items()], strict=True)
    return [box_pass(kind, axis, int(n), *rest) for axis, n, *rest in rows if n > 1]


def uniform_filter1d(
    input: Values,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """Return the means of `size` neighbours along `axis`."""
    x = image_of(input, output)
    return _separable(
        x, [box_pass("mean", as_axis(axis, x.ndim), size, origin, mode)], output, cval
    )


def uniform_filter(
    input: Values,
    size: int | Sequence[int] = 3,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the means over boxes of `size`."""
    x = image_of(input, output)
    passes = box_passes("mean", axes_of(axes, x.ndim), size, origin, mode)
    return _separable(x, passes, output, cval)


def _edges(
    input: Values, axis: int, output: Output, mode: Modes, cval: complex, middle: float
) -> Array:
    x = image_of(input, output)
    axis, modes = as_axis(axis, x.ndim), per_axis(mode, x.ndim, "mode")
    passes = [Pass(axis, -1, 3, mode_of(modes[axis]), (-1.0, 0.0, 1.0))]
    others = [other for other in range(x.ndim) if other != axis]
    passes += [Pass(other, -1, 3, mode_of(modes[other]), (1.0, middle, 1.0)) for other in others]
    return _separable(x, passes, output, cval)


def sobel(
    input: Values,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Return central differences along `axis`, smoothed by 1, 2, 1 along the other axes."""
    return _edges(input, axis, output, mode, cval, 2.0)


def prewitt(
    input: Values,
    axis: int = -1,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
) -> Array:
    """Return central differences along `axis`, smoothed by 1, 1, 1 along the other axes."""
    return _edges(input, axis, output, mode, cval, 1.0)


def over_axes(
    x: Array,
    derivative: Callable[[int, DType, Any], Array],
    output: Output,
    mode: Modes,
    axes: Axes,
    is_magnitude: bool = False,
) -> Array:
    """Return the sum of each `derivative(axis, dtype, mode)`, or the root of their squares' sum."""
    out, along = Destination(output, x), axes_of(axes, x.ndim)
    modes = per_axis(mode, len(along), "mode") if along else []
    terms = [derivative(axis, out.dtype, own) for axis, own in zip(along, modes, strict=True)]
    if not terms:
        return out.take(x, x)
    terms = [term * term for term in terms] if is_magnitude else terms
    total = sum(terms[1:], terms[0])
    if is_magnitude and total.dtype.kind in "biu":
        # NumPy takes the root of bytes in float16, and so rounds it before it is cut.
        total = cast(
            total, _dtypes.narrow(np.promote_types(total.dtype, np.float16), out.pool.has_float64)
        )
    return out.take(sqrt(total) if is_magnitude else total)


def laplace(
    input: Values,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the sum of the second differences along `axes`."""
    x = image_of(input, output)

    def second(axis: int, dtype: DType, own: str) -> Array:
        return _separable(x, [Pass(axis, -1, 3, mode_of(own), (1.0, -2.0, 1.0))], dtype, cval)

    return over_axes(x, second, output, mode, axes)
