"""The transforms, and the checks of their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import copy_of, deliver
from clxp._layout import Shape, as_axis, as_index, as_indices
from clxp.fft._axis import transform
from clxp.fft._host import Norm
from clxp.fft._plan import Kind

_Sizes: TypeAlias = Sequence[SupportsIndex | None] | None
_Axes: TypeAlias = Sequence[SupportsIndex] | None


def _operand(function: str, x: Array, kind: Kind) -> Array:
    """Return `x` in a dtype that the transform takes. Integers count as the default float."""
    dtype = _dtypes.computed_in(_dtypes.require_numbers(function, x.dtype))
    if dtype.kind == "c" and kind == "from_real":
        raise TypeError(f"{function} needs a real array, got {dtype}")
    if dtype.kind not in _dtypes.FLOATING:
        dtype = _dtypes.narrow(_dtypes.float64, pool_of(x).has_float64)
    if kind == "to_real":
        dtype = _dtypes.complex_of(dtype)
    return x if dtype == x.dtype else copy_of(x, dtype)


def _norm(function: str, norm: Norm | None) -> Norm:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"{function}: norm must be 'backward', 'ortho' or 'forward', got {norm!r}")
    return norm or "backward"


def _points(function: str, x: Array, kind: Kind, n: int | None, axis: int) -> int:
    """Return the length of the transform along `axis`."""
    if n is None:
        n = 2 * (x.shape[axis] - 1) if kind == "to_real" else x.shape[axis]
    if n < 1:
        raise ValueError(
            f"{function} needs at least one point, got {n} for axis {axis} of shape {x.shape}"
        )
    return n


def _one_axis(
    function: str,
    a: Values,
    kind: Kind,
    n: SupportsIndex | None,
    axis: SupportsIndex,
    norm: Norm | None,
    out: Array | None,
) -> Array:
    options = None if n is None else as_index(n, "n"), as_index(axis, "axis"), _norm(function, norm)
    result = replayed(_along_axis, (array_of(a),), function, kind, *options)
    return result if out is None else deliver(function, result, out)


def _along_axis(x: Array, function: str, kind: Kind, n: int | None, axis: int, norm: Norm) -> Array:
    given, x, axis = x.dtype, _operand(function, x, kind), as_axis(axis, x.ndim)
    step = kind, _points(function, x, kind, n, axis), axis
    result = transform(function, x, [step], function.startswith("i"), norm)
    return copy_of(result, given) if kind == "to_real" and given == _dtypes.float16 else result


def _many_axes(
    function: str,
    a: Values,
    kind: Kind,
    s: _Sizes,
    axes: _Axes,
    norm: Norm | None,
    out: Array | None,
) -> Array:
    sizes: tuple[int | None, ...] | None
    if isinstance(s, list | tuple):
        sizes = tuple([None if n is None else as_index(n, "s") for n in s])
    else:
        sizes = None if s is None else as_indices(s, "s")
    options = sizes, None if axes is None else as_indices(axes, "axes"), _norm(function, norm)
    result = replayed(_along_axes, (array_of(a),), function, kind, *options)
    return result if out is None else deliver(function, result, out)


def _along_axes(
    x: Array,
    function: str,
    kind: Kind,
    sizes: tuple[int | None, ...] | None,
    axes: Shape | None,
    norm: Norm,
) -> Array:
    x = _operand(function, x, kind)
    if axes is None:
        axes = tuple(range(-(x.ndim if sizes is None else len(sizes)), 0))
    chosen = [as_axis(axis, x.ndim) for axis in axes]
    if sizes is not None and len(sizes) != len(chosen):
        raise ValueError(f"{function} needs one size per axis, got s={sizes} and axes={axes}")
    if not chosen:
        if kind != "complex":
            raise ValueError(f"{function} needs at least one axis to transform")
        return copy_of(x, _dtypes.complex_of(x.dtype))

    steps = []
    for place, axis in enumerate(chosen):
        own: Kind = kind if place == len(chosen) - 1 else "complex"
        n = None if sizes is None else x.shape[axis] if sizes[place] == -1 else sizes[place]
        steps.append((own, _points(function, x, own, n, axis), axis))
    # The real side is the last axis: transformed first on the way there, and last on the way back.
    steps = steps if kind == "to_real" else steps[::-1]
    return transform(function, x, steps, function.startswith("i"), norm)


def fft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the discrete Fourier transform along an axis, cut or zero-padded to `n` points."""
    return _one_axis("fft", a, "complex", n, axis, norm, out)


def ifft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the inverse of `fft` along an axis, cut or zero-padded to `n` points."""
    return _one_axis("ifft", a, "complex", n, axis, norm, out)


def fftn(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = None,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the discrete Fourier transform over `axes`, cut or zero-padded to the sizes `s`."""
    return _many_axes("fftn", a, "complex", s, axes, norm, out)


def ifftn(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = None,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the inverse of `fftn` over `axes`, cut or zero-padded to the sizes `s`."""
    return _many_axes("ifftn", a, "complex", s, axes, norm, out)


def rfft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the `n // 2 + 1` bins of a real signal whose frequencies are not negative."""
    return _one_axis("rfft", a, "from_real", n, axis, norm, out)


def irfft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the `n` real points whose `rfft` is `a`. By default `n` is `2 * (bins - 1)`."""
    return _one_axis("irfft", a, "to_real", n, axis, norm, out)


def rfftn(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = None,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the transform of a real array over `axes`, halved along the last of them."""
    return _many_axes("rfftn", a, "from_real", s, axes, norm, out)


def irfftn(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = None,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the real array whose `rfftn` over `axes` is `a`, with the sizes `s`."""
    return _many_axes("irfftn", a, "to_real", s, axes, norm, out)


def hfft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the `n` real bins of a Hermitian signal, of which `a` is the first half."""
    return _one_axis("hfft", a, "to_real", n, axis, norm, out)


def ihfft(
    a: Values,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return the first half of the Hermitian signal whose real spectrum is `a`."""
    return _one_axis("ihfft", a, "from_real", n, axis, norm, out)


def fft2(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = (-2, -1),
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return `fftn`, by default over the last two axes."""
    return _many_axes("fft2", a, "complex", s, axes, norm, out)


def ifft2(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = (-2, -1),
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return `ifftn`, by default over the last two axes."""
    return _many_axes("ifft2", a, "complex", s, axes, norm, out)


def rfft2(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = (-2, -1),
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return `rfftn`, by default over the last two axes."""
    return _many_axes("rfft2", a, "from_real", s, axes, norm, out)


def irfft2(
    a: Values,
    s: _Sizes = None,
    axes: _Axes = (-2, -1),
    norm: Norm | None = "backward",
    out: Array | None = None,
) -> Array:
    """Return `irfftn`, by default over the last two axes."""
    return _many_axes("irfft2", a, "to_real", s, axes, norm, out)
