"""The frequencies of a transform's bins, and their order."""

from __future__ import annotations

from typing import SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import chosen_dtype, chosen_pool, pool_of
from clxp._core.array import Array
from clxp._core.results import copy_of, counting
from clxp._dtypes import DTypeLike
from clxp._elementwise.selection import where
from clxp._layout import Axes, as_axis, as_index, as_indices
from clxp._manipulation.repeating import roll
from clxp._runtime.device import DeviceLike


def _frequencies(
    function: str,
    n: SupportsIndex,
    d: float | Array,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    *,
    halved: bool,
) -> Array:
    n, pool = as_index(n, "n"), chosen_pool(device, like=pool_of(d) if type(d) is Array else None)
    if n < 1:
        raise ValueError(f"{function} needs at least one point, got n={n}")
    widest = _dtypes.narrow(_dtypes.float64, pool.has_float64)
    spacing: float | Array
    if type(d) is Array and d.size == 1 and d.dtype.kind in _dtypes.REAL:
        spacing = copy_of(d.to_device(pool.backend.device), widest)
    elif (number := _dtypes.python_scalar(d)) is None or isinstance(number, complex):
        raise TypeError(f"{function}: d must be a real number, got {type(d).__name__}")
    elif (spacing := number) == 0:
        raise ZeroDivisionError(f"{function}: the spacing d must not be zero")
    wanted = chosen_dtype(dtype, _dtypes.float64, pool)
    if wanted.kind != "f":
        raise TypeError(f"{function}: dtype must be a real floating dtype, got {wanted}")
    bins = counting(n // 2 + 1 if halved else n, pool)
    if not halved:
        bins = where(bins < (n + 1) // 2, bins, bins - n)
    return copy_of(copy_of(bins, widest) * (1 / (n * spacing)), wanted)


def fftfreq(
    n: SupportsIndex,
    d: float | Array = 1.0,
    device: DeviceLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Return the frequency of each bin of `fft`, for `n` samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, dtype, device, halved=False)


def rfftfreq(
    n: SupportsIndex,
    d: float | Array = 1.0,
    device: DeviceLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Return the frequency of each bin of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device, halved=True)


def _shifted(values: Values, axes: Axes | None, direction: int) -> Array:
    ndim = (x := array_of(values)).ndim
    chosen = [
        as_axis(axis, ndim) for axis in as_indices(range(ndim) if axes is None else axes, "axes")
    ]
    return roll(x, [direction * (x.shape[axis] // 2) for axis in chosen], axis=chosen)


def fftshift(x: Values, axes: Axes | None = None) -> Array:
    """Move the zero frequency to the middle of `axes`, by default of all."""
    return _shifted(x, axes, 1)


def ifftshift(x: Values, axes: Axes | None = None) -> Array:
    """Undo `fftshift`: move the zero frequency from the middle of `axes` to their start."""
    return _shifted(x, axes, -1)
