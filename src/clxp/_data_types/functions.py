"""The data type functions."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._core.arguments import not_an_array, pool_of, require_array
from clxp._core.array import Array, alike, as_array
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._runtime.device import DeviceLike, default_device

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(function: str, value: Array | DTypeLike) -> DType:
    if isinstance(value, np.generic | np.ndarray) and not value.ndim:
        return _dtypes.canonical(value.dtype)
    if isinstance(value, np.ndarray):
        raise not_an_array(function, value, "a clxp array or a dtype")
    return value.dtype if isinstance(value, Array) else _dtypes.canonical(value)


def astype(
    x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """Return `x` cast to `dtype`. With `copy=False`, return `x` itself if nothing changes.

    Floats are rounded toward zero to give integers. Complex numbers cast only to bool and complex.
    """
    _dtypes.canonical(dtype)
    array = as_array(require_array("astype", x))
    converted = asarray(array, dtype=dtype, device=device, copy=bool(copy) or None)
    return x if converted is array else alike(x, converted)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> bool:
    """Tell whether `from_` promotes to `to`, on the array's device if it is an array."""
    target = _dtypes.canonical(to)
    if isinstance(from_, Array) and target != _dtypes.narrow(target, pool_of(from_).has_float64):
        return False
    return np.can_cast(_dtype_of("can_cast", from_), target)


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """Return the limits of a floating dtype, or of the parts of a complex one."""
    dtype = _dtypes.real_of(_dtype_of("finfo", type))
    if dtype.kind != "f":
        raise ValueError(f"finfo needs a floating dtype, got {dtype}")
    info = np.finfo(dtype)
    limits = map(float, (info.eps, info.max, info.min, info.smallest_normal))
    eps, greatest, least, smallest_normal = limits
    return FloatInfo(info.bits, eps, greatest, least, smallest_normal, dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """Return the limits of an integer dtype."""
    dtype = _dtype_of("iinfo", type)
    if dtype.kind not in _dtypes.INTEGRAL:
        raise ValueError(f"iinfo needs an integer dtype, got {dtype}")
    least, greatest = _dtypes.bounds(dtype)
    return IntegerInfo(8 * dtype.itemsize, greatest, least, dtype)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Tell whether `dtype` is a given dtype, is of a named kind, or fits any entry of a tuple."""
    if isinstance(dtype, str):
        raise TypeError(f"isdtype needs a dtype, got the string {dtype!r}")
    own = _dtypes.canonical(dtype)
    matches = []
    for entry in kind if isinstance(kind, tuple) else (kind,):
        if not isinstance(entry, str):
            matches.append(own == _dtypes.canonical(entry))
        elif entry in _dtypes.KIND_NAMES:
            matches.append(own.kind in _dtypes.KIND_NAMES[entry])
        else:
            names = ", ".join(map(repr, _dtypes.KIND_NAMES))
            raise ValueError(f"unknown kind of dtype {entry!r}; the kinds are {names}")
    return any(matches)


def result_type(*arrays_and_dtypes: Array | Scalar | DTypeLike) -> DType:
    """Return the dtype to which arrays, dtypes and scalars promote, on the arrays' devices."""
    dtypes: list[DType] = []
    scalars: list[type] = []
    has_float64 = True
    for value in arrays_and_dtypes:
        if _dtypes.python_scalar(value) is not None:
            scalars.append(_dtypes.scalar_type(value))
        else:
            dtypes.append(_dtype_of("result_type", value))  # type: ignore[arg-type]
            has_float64 &= not isinstance(value, Array) or pool_of(value).has_float64
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array, dtype or scalar")
    if not dtypes:
        # xarray asks this of each scalar alone. The answer is the dtype that `asarray` gives it.
        has_float64 = default_device().has_float64
    return _dtypes.common(tuple(dict.fromkeys(dtypes)), has_float64, tuple(dict.fromkeys(scalars)))
