"""Windows for spectral analysis, and the two special functions that filters are made of."""

from __future__ import annotations

from collections.abc import Callable
from math import ceil, pi
from typing import SupportsFloat

from clxp import _dtypes, special
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    cast_whole,
    floating,
    on_scalars,
    require_numeric,
    widened,
)
from clxp._core.arguments import chosen_pool, pool_of
from clxp._core.array import Array
from clxp._core.results import constant, counting
from clxp._elementwise import arithmetic, transcendental
from clxp._elementwise.selection import where
from clxp._layout import dense
from clxp._runtime.device import DeviceLike

__all__ = ["bartlett", "blackman", "hamming", "hanning", "i0", "kaiser", "sinc"]


def i0(x: Values) -> Array:
    """Return the modified Bessel function of the first kind and order 0, of real numbers."""
    x = require_numeric("i0", array_of(x))
    if x.dtype.kind == "c":
        raise TypeError(f"i0 is not defined for {x.dtype}")
    dtype = floating(x.dtype)
    return cast(special.i0(widened(cast(x, dtype))), dtype)


@on_scalars
def sinc(x: Values) -> Array:
    """Return `sin(pi * x) / (pi * x)`, which is 1 at zero."""
    x = require_numeric("sinc", array_of(x))
    dtype = floating(x.dtype)
    angle = widened(cast(x, dtype)) * pi
    return cast(where(angle == 0, 1, transcendental.sin(angle) / angle), dtype)


def _window(
    points: SupportsFloat, device: DeviceLike | None, shape: Callable[[Array], Array]
) -> Array:
    """Return `shape` of `points` places from -1 to 1, which mirror each other exactly."""
    if isinstance(points, str | bytes):
        raise TypeError(f"the length of a window must be a number, got {points!r}")
    pool = chosen_pool(device, like=pool_of(points) if type(points) is Array else None)
    gaps, dtype = float(points) - 1, _dtypes.narrow(_dtypes.float64, pool.has_float64)
    if gaps <= 0:
        return constant(1, dtype, dense((int(gaps == 0),)), pool)
    return shape((cast(counting(ceil(gaps + 0.5), pool), dtype) * 2 - gaps) / gaps)


def bartlett(M: SupportsFloat, *, device: DeviceLike | None = None) -> Array:
    """Return a triangular window of `M` points, whose ends are zero."""
    return _window(M, device, lambda t: 1 - abs(t))


def blackman(M: SupportsFloat, *, device: DeviceLike | None = None) -> Array:
    """Return Blackman's window of `M` points, a sum of three cosines."""
    cos = transcendental.cos
    return _window(M, device, lambda t: 0.42 + 0.5 * cos(pi * t) + 0.08 * cos(2 * pi * t))


def hamming(M: SupportsFloat, *, device: DeviceLike | None = None) -> Array:
    """Return Hamming's window of `M` points, a raised cosine whose ends are 0.08."""
    return _window(M, device, lambda t: 0.54 + 0.46 * transcendental.cos(pi * t))


def hanning(M: SupportsFloat, *, device: DeviceLike | None = None) -> Array:
    """Return Hann's window of `M` points, a raised cosine whose ends are zero."""
    return _window(M, device, lambda t: 0.5 + 0.5 * transcendental.cos(pi * t))


def kaiser(M: SupportsFloat, beta: Values, *, device: DeviceLike | None = None) -> Array:
    """Return Kaiser's window of `M` points. A larger `beta` makes it narrower."""

    def shape(t: Array) -> Array:
        peak = cast_whole("kaiser", beside(t, beta), t.dtype)
        return i0(peak * arithmetic.sqrt(1 - t * t)) / i0(peak)

    return _window(M, beta.device if device is None and type(beta) is Array else device, shape)
