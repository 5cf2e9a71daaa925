"""The ten transforms, and the checks of their arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import SupportsIndex

from clxp import _dtypes
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import copy_of
from clxp._layout import Shape, as_axis, as_index, as_indices
from clxp.fft._axis import transform
from clxp.fft._host import Norm
from clxp.fft._plan import Kind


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
    function: str, x: Array, kind: Kind, n: SupportsIndex | None, axis: SupportsIndex, norm: Norm
) -> Array:
    options = None if n is None else as_index(n, "n"), as_index(axis, "axis"), _norm(function, norm)
    return replayed(_along_axis, (require_array(function, x),), function, kind, *options)


def _along_axis(x: Array, function: str, kind: Kind, n: int | None, axis: int, norm: Norm) -> Array:
    x, axis = _operand(function, x, kind), as_axis(axis, x.ndim)
    step = kind, _points(function, x, kind, n, axis), axis
    return transform(function, x, [step], function.startswith("i"), norm)


def _many_axes(
    function: str,
    x: Array,
    kind: Kind,
    s: Sequence[SupportsIndex] | None,
    axes: Sequence[SupportsIndex] | None,
    norm: Norm,
) -> Array:
    sizes = None if s is None else as_indices(s, "s")
    options = sizes, None if axes is None else as_indices(axes, "axes"), _norm(function, norm)
    return replayed(_along_axes, (require_array(function, x),), function, kind, *options)


def _along_axes(
    x: Array, function: str, kind: Kind, sizes: Shape | None, axes: Shape | None, norm: Norm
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
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the discrete Fourier transform along an axis, cut or zero-padded to `n` points."""
    return _one_axis("fft", x, "complex", n, axis, norm)


def ifft(
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the inverse of `fft` along an axis, cut or zero-padded to `n` points."""
    return _one_axis("ifft", x, "complex", n, axis, norm)


def fftn(
    x: Array,
    /,
    *,
    s: Sequence[SupportsIndex] | None = None,
    axes: Sequence[SupportsIndex] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the discrete Fourier transform over `axes`, cut or zero-padded to the sizes `s`."""
    return _many_axes("fftn", x, "complex", s, axes, norm)


def ifftn(
    x: Array,
    /,
    *,
    s: Sequence[SupportsIndex] | None = None,
    axes: Sequence[SupportsIndex] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the inverse of `fftn` over `axes`, cut or zero-padded to the sizes `s`."""
    return _many_axes("ifftn", x, "complex", s, axes, norm)


def rfft(
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the `n // 2 + 1` bins of a real signal whose frequencies are not negative."""
    return _one_axis("rfft", x, "from_real", n, axis, norm)


def irfft(
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the `n` real points whose `rfft` is `x`. By default `n` is `2 * (bins - 1)`."""
    return _one_axis("irfft", x, "to_real", n, axis, norm)


def rfftn(
    x: Array,
    /,
    *,
    s: Sequence[SupportsIndex] | None = None,
    axes: Sequence[SupportsIndex] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the transform of a real array over `axes`, halved along the last of them."""
    return _many_axes("rfftn", x, "from_real", s, axes, norm)


def irfftn(
    x: Array,
    /,
    *,
    s: Sequence[SupportsIndex] | None = None,
    axes: Sequence[SupportsIndex] | None = None,
    norm: Norm = "backward",
) -> Array:
    """Return the real array whose `rfftn` over `axes` is `x`, with the sizes `s`."""
    return _many_axes("irfftn", x, "to_real", s, axes, norm)


def hfft(
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the `n` real bins of a Hermitian signal, of which `x` is the first half."""
    return _one_axis("hfft", x, "to_real", n, axis, norm)


def ihfft(
    x: Array,
    /,
    *,
    n: SupportsIndex | None = None,
    axis: SupportsIndex = -1,
    norm: Norm = "backward",
) -> Array:
    """Return the first half of the Hermitian signal whose real spectrum is `x`."""
    return _one_axis("ihfft", x, "from_real", n, axis, norm)
