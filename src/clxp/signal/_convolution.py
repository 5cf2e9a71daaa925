"""Convolution and correlation: their modes, their dtypes and the choice of a method."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import isfinite, prod
from typing import Any, Final, Literal, TypeAlias

import numpy as np

from clxp import _dtypes
from clxp._caller import warn
from clxp._conversion.operands import Values, cast
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import constant
from clxp._dtypes import DType
from clxp._elementwise import rounding
from clxp._layout import Shape, dense
from clxp._linear_algebra.vectors import conjugate
from clxp._manipulation.views import flip, reshape, sliced
from clxp._numerics import convolution as vectors
from clxp._statistics import reductions
from clxp.signal._direct import correlated
from clxp.signal._fourier import convolved
from clxp.signal._operands import coefficients_of, common_dtype, pair_of, placed

Mode: TypeAlias = Literal["full", "valid", "same"]
Method: TypeAlias = Literal["auto", "direct", "fft"]
Boundary: TypeAlias = Literal["fill", "wrap", "symm", "pad", "circular", "symmetric"]

#: The mode of `pad` for each boundary.
_BOUNDARIES: Final = {
    **dict.fromkeys(("fill", "pad"), "constant"),
    **dict.fromkeys(("wrap", "circular"), "wrap"),
    **dict.fromkeys(("symm", "symmetric"), "symmetric"),
}
# Transforms pay above this many products for each point of theirs, and this many in all.
_DIRECT_PER_POINT: Final = 800
_DIRECT_WORK: Final = 1 << 25
# Transforms in float64 give sums of integers up to this size to the nearest one.
_EXACT_SUMS: Final = 1 << 46


def _check_mode(function: str, mode: Mode) -> None:
    if mode not in ("full", "valid", "same"):
        raise ValueError(f"{function}: mode must be 'full', 'valid' or 'same', got {mode!r}")


def _check_ranks(function: str, a: Array, b: Array) -> None:
    if a.ndim != b.ndim:
        raise ValueError(
            f"{function} needs arrays of the same dimensionality, got {a.shape} and {b.shape}"
        )


def _check_summable(function: str, dtype: DType) -> None:
    if dtype in (_dtypes.bool_, _dtypes.float16):
        raise ValueError(f"{function} has no direct method for {dtype} here; cast an operand")


def _must_swap(function: str, mode: Mode, a: Shape, b: Shape, axes: Iterable[int]) -> bool:
    """Tell whether the mode is "valid" and the second array is the one that covers the other."""
    larger = {a[axis] > b[axis] for axis in axes if a[axis] != b[axis]} if mode == "valid" else ()
    if len(larger) > 1:
        raise ValueError(
            f"{function}: in mode 'valid' one array must be at least as large as the other in "
            f"every dimension, got shapes {a} and {b}"
        )
    return False in larger


def _span(mode: Mode, n: int, k: int) -> tuple[int, int]:
    """Return where a mode's part of the full convolution starts, and its length."""
    if mode == "valid":
        return min(n, k) - 1, abs(n - k) + 1
    return ((k - 1) // 2, n) if mode == "same" else (0, n + k - 1)


def _widths(mode: Mode, taps: Shape) -> list[tuple[int, int]]:
    """Return the padding that gives a convolution the size of its mode."""
    if mode == "same":
        return [(k // 2, (k - 1) // 2) for k in taps]
    return [(k - 1, k - 1) if mode == "full" else (0, 0) for k in taps]


def _by_transforms(a: Array, b: Array, mode: Mode, axes: Shape) -> Array:
    kinds = [x.dtype if x.dtype.kind in _dtypes.FLOATING else _dtypes.float64 for x in (a, b)]
    dtype = _dtypes.narrow(_dtypes.computed_in(np.result_type(*kinds)), pool_of(a).has_float64)
    spans = {axis: _span(mode, a.shape[axis], b.shape[axis]) for axis in axes}
    # Without a transform the dtypes stay as they are.
    out = convolved(cast(a, dtype), cast(b, dtype), spans) if axes else a * b
    for axis, n in enumerate(a.shape if mode == "same" else ()):
        start = (out.shape[axis] - n) // 2
        out = sliced(out, axis, start, start + n)
    return out


def _long_axes(a: Array, b: Array, axes: Iterable[int]) -> Shape:
    """Leave out the axes along which a convolution is only a product."""
    return tuple([axis for axis in axes if a.shape[axis] != 1 and b.shape[axis] != 1])


def _rounded_transforms(a: Array, b: Array, mode: Mode) -> Array:
    out, dtype = (
        _by_transforms(a, b, mode, _long_axes(a, b, range(a.ndim))),
        common_dtype(a, b.dtype),
    )
    if out.dtype.kind == "f" and dtype.kind != "f":
        # By way of the widest integers, the narrow ones wrap.
        out = cast(rounding.round(out), dtype if dtype.itemsize == 8 else _dtypes.int64)
    return cast(out, dtype)


def _directly(a: Array, b: Array, mode: Mode) -> Array:
    dtype = common_dtype(a, b.dtype)
    if a.ndim == 1 and a.size:
        if mode != "same" or a.size >= b.size:
            return vectors.convolve_directly(a, b, mode)
        first, outputs = _span(mode, a.size, b.size)
        return vectors.convolve_directly(a, b, "full")[first : first + outputs]
    if mode == "full" and b.size > a.size:
        a, b = b, a
    a, b = (cast(cast(x, dtype), _dtypes.computed_in(dtype)) for x in (a, b))
    return cast(correlated(a, flip(b), _widths(mode, b.shape)), dtype)


def _peak(x: Array) -> float:
    return float(reductions.max(abs(cast(x, _dtypes.float64))))


def _transforms_pay(a: Array, b: Array, mode: Mode, dtype: DType) -> bool:
    terms = min(a.size, b.size)
    if terms <= _DIRECT_PER_POINT or dtype.kind == "b":
        return False
    sizes = list(zip(a.shape, b.shape, strict=True))
    work = terms * prod([_span(mode, n, k)[1] for n, k in sizes])
    if work <= max(_DIRECT_WORK, _DIRECT_PER_POINT * prod([n + k - 1 for n, k in sizes])):
        return False
    if dtype.kind in _dtypes.FLOATING:
        return True
    if not pool_of(a).has_float64:
        return False
    is_narrow = terms << 8 * (a.itemsize + b.itemsize) <= _EXACT_SUMS
    return is_narrow or terms * _peak(a) * _peak(b) <= _EXACT_SUMS


def _convolution(function: str, a: Array, b: Array, mode: Mode, method: Method) -> Array:
    _check_ranks(function, a, b)
    if not a.ndim:
        return a * b
    _check_mode(function, mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"{function}: method must be 'auto', 'direct' or 'fft', got {method!r}")
    if _must_swap(function, mode, a.shape, b.shape, range(a.ndim)):
        a, b = b, a
    dtype = common_dtype(a, b.dtype)
    is_empty = not a.size or not b.size
    is_like_numpy = a.ndim == 1 and (mode != "same" or a.size >= b.size)
    if is_empty and (is_like_numpy or mode == "full"):
        raise ValueError(f"{function} cannot take an empty array, got {a.shape} and {b.shape}")
    if method == "auto" and is_like_numpy and dtype.kind in _dtypes.FLOATING:
        return vectors.convolve(a, b, mode)
    if is_empty or not (
        _transforms_pay(a, b, mode, dtype) if method == "auto" else method == "fft"
    ):
        if not is_like_numpy and (method == "direct" or dtype.kind == "b"):
            _check_summable(function, dtype)
        return replayed(_directly, (a, b), mode)
    out = replayed(_rounded_transforms, (a, b), mode)
    if dtype.kind in _dtypes.FLOATING and not isfinite(abs(complex(out[(0,) * out.ndim]))):
        warn(
            "Use of fft convolution on input with NaN or inf spoils every output; "
            "method='direct' keeps them local"
        )
    return out


def convolve(in1: Values, in2: Values, mode: Mode = "full", method: Method = "auto") -> Array:
    """Return the convolution of two arrays of the same rank.

    The mode "same" gives the shape of `in1`, and "valid" the outputs that need no padding. Where
    floats go through `fftconvolve`, the call waits, to warn of a result that is not finite.
    """
    return _convolution("convolve", *pair_of("convolve", in1, in2), mode, method)


def correlate(in1: Values, in2: Values, mode: Mode = "full", method: Method = "auto") -> Array:
    """Return the cross-correlation: `convolve` with `in2` reversed and conjugated."""
    a, b = pair_of("correlate", in1, in2)
    return _convolution("correlate", a, flip(conjugate(b)), mode, method)


def _chosen_axes(axes: Any, ndim: int) -> list[int]:
    given = np.atleast_1d(axes)
    if not given.size:
        raise ValueError("fftconvolve: when provided, axes cannot be empty")
    if given.ndim > 1 or given.dtype.kind not in "iu":
        raise ValueError(f"fftconvolve: axes must be a scalar or iterable of integers, got {axes}")
    if not -ndim <= given.min() <= given.max() < ndim:
        raise ValueError(f"fftconvolve: axes exceeds dimensionality of input, got {axes}")
    chosen = sorted({axis % ndim for axis in given.tolist()})
    if len(chosen) < given.size:
        raise ValueError(f"fftconvolve: all axes must be unique, got {axes}")
    return chosen


def fftconvolve(
    in1: Values, in2: Values, mode: Mode = "full", axes: int | Sequence[int] | None = None
) -> Array:
    """Return the convolution over `axes` by Fourier transforms. The other axes broadcast."""
    a, b = pair_of("fftconvolve", in1, in2)
    _check_ranks("fftconvolve", a, b)
    if not a.ndim:
        return a * b
    if not a.size or not b.size:
        pool = pool_of(a)
        return constant(0, _dtypes.narrow(_dtypes.float64, pool.has_float64), dense((0,)), pool)
    chosen = _long_axes(a, b, range(a.ndim) if axes is None else _chosen_axes(axes, a.ndim))
    for axis, sizes in enumerate(zip(a.shape, b.shape, strict=True)):
        if axis not in chosen and len({*sizes} - {1}) > 1:
            raise ValueError(f"incompatible shapes for in1 and in2: {a.shape} and {b.shape}")
    _check_mode("fftconvolve", mode)
    _must_swap("fftconvolve", mode, a.shape, b.shape, chosen)
    return replayed(_by_transforms, (a, b), mode, chosen)


def _fill(function: str, value: Values, dtype: DType, x: Array) -> tuple[Array, ...]:
    """Return the value beyond the edges, or nothing if it is zero."""
    if type(value) is int and not value:
        return ()
    try:
        given = coefficients_of(function, value, x)
        _dtypes.refuse_dropping_imaginary(function, given.dtype, dtype)
        if not isinstance(given, Array):
            given = np.asarray(value, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"could not cast `fillvalue` directly to the output type {dtype}"
        ) from error
    if given.size != 1:
        raise ValueError(f"`fillvalue` must be scalar or have one element, got shape {given.shape}")
    return (reshape(placed(given, dtype, x), ()),)


def _planar(a: Array, b: Array, *others: Any) -> Array:
    *fill, mode, boundary, correlates = others
    dtype, widths = common_dtype(a, b.dtype), _widths(mode, b.shape)
    if correlates:
        # Of an even kernel's two middles, the correlation takes the other one.
        widths = [(after, before) for before, after in widths]
    taps = conjugate(b) if correlates else flip(b)
    return correlated(cast(a, dtype), cast(taps, dtype), widths, boundary, *fill)


def _in_two_dimensions(
    function: str, in1: Values, in2: Values, mode: Mode, boundary: Boundary, fillvalue: Values
) -> Array:
    (a, b), correlates = pair_of(function, in1, in2), function == "correlate2d"
    if not a.ndim == b.ndim == 2:
        raise ValueError(f"{function} inputs must both be 2-D arrays, got {a.shape} and {b.shape}")
    if is_swapped := _must_swap(function, mode, a.shape, b.shape, (0, 1)):
        a, b = b, a
    _check_mode(function, mode)
    if boundary not in _BOUNDARIES:
        raise ValueError(f"{function}: boundary must be 'fill', 'wrap' or 'symm', got {boundary!r}")
    dtype, padding = common_dtype(a, b.dtype), _BOUNDARIES[boundary]
    fill = _fill(function, fillvalue, dtype, a) if padding == "constant" else ()
    _check_summable(function, dtype)
    out = replayed(_planar, (a, b, *fill), mode, padding, correlates)
    return flip(out) if is_swapped and correlates else out


def convolve2d(
    in1: Values,
    in2: Values,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: Values = 0,
) -> Array:
    """Return the convolution of two matrices, summed directly.

    Beyond its edges `in1` is `fillvalue` ("fill"), periodic ("wrap") or mirrored ("symm").
    """
    return _in_two_dimensions("convolve2d", in1, in2, mode, boundary, fillvalue)


def correlate2d(
    in1: Values,
    in2: Values,
    mode: Mode = "full",
    boundary: Boundary = "fill",
    fillvalue: Values = 0,
) -> Array:
    """Return the cross-correlation of two matrices, with the boundaries of `convolve2d`."""
    return _in_two_dimensions("correlate2d", in1, in2, mode, boundary, fillvalue)
