"""The data type functions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array, alike, as_array
from clxp._dtypes import Casting, DType, DTypeLike, Scalar
from clxp._runtime.device import DeviceLike, default_device

__all__ = [
    "astype",
    "can_cast",
    "common_type",
    "finfo",
    "iinfo",
    "iscomplexobj",
    "isdtype",
    "isrealobj",
    "isscalar",
    "min_scalar_type",
    "result_type",
]


_MORE_LIMITS: Final = frozenset(
    {
        *["tiny", "smallest_subnormal", "epsneg", "resolution", "precision"],
        *["iexp", "machep", "maxexp", "minexp", "negep", "nexp", "nmant"],
    }
)


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    def __getattr__(self, name: str) -> Any:
        """NumPy has more, such as `tiny` and `resolution`."""
        if name not in _MORE_LIMITS:
            raise AttributeError(f"finfo has no {name!r}")
        return np.asarray(getattr(np.finfo(self.dtype), name)).item()


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(value: Any) -> DType:
    has_one = isinstance(value, Array | np.generic | np.ndarray)
    return _dtypes.canonical(value.dtype if has_one else value)


def astype(
    x: Values, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """Return `x` cast to `dtype`. With `copy=False`, return `x` itself if nothing changes.

    Floats are rounded toward zero to give integers. Complex numbers cast only to bool and complex.
    """
    _dtypes.canonical(dtype)
    array = as_array(x := array_of(x))
    converted = asarray(array, dtype=dtype, device=device, copy=bool(copy) or None)
    return x if converted is array else alike(x, converted)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Tell whether `from_` casts to `to`, on the array's device if it is an array."""
    if to is None or from_ is None:
        raise TypeError("can_cast needs dtypes, got None")
    if not isinstance(from_, Array):
        return np.can_cast(from_, to, casting)
    target = np.dtype(to)
    is_held = target == _dtypes.narrow(target, pool_of(from_).has_float64)
    return is_held and np.can_cast(from_.dtype, target, casting)


def finfo(dtype: Array | DTypeLike) -> FloatInfo:
    """Return the limits of a floating dtype, or of the parts of a complex one."""
    dtype = _dtypes.real_of(_dtype_of(dtype))
    if dtype.kind != "f":
        raise ValueError(f"finfo needs a floating dtype, got {dtype}")
    info = np.finfo(dtype)
    limits = map(float, (info.eps, info.max, info.min, info.smallest_normal))
    eps, greatest, least, smallest_normal = limits
    return FloatInfo(info.bits, eps, greatest, least, smallest_normal, dtype)


def iinfo(int_type: Array | DTypeLike) -> IntegerInfo:
    """Return the limits of an integer dtype."""
    dtype = _dtype_of(int_type)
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
            dtypes.append(_dtype_of(value))
            has_float64 &= not isinstance(value, Array) or pool_of(value).has_float64
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array, dtype or scalar")
    if not dtypes:
        # xarray asks this of each scalar alone. The answer is the dtype that `asarray` gives it.
        has_float64 = default_device().has_float64
    return _dtypes.common(tuple(dict.fromkeys(dtypes)), has_float64, tuple(dict.fromkeys(scalars)))


def _stand_in(value: Any) -> Any:
    """Return a NumPy array in place of a clxp array, for questions about its dtype."""
    if isinstance(value, list | tuple):
        return [*map(_stand_in, value)]
    return (
        np.broadcast_to(np.zeros((), value.dtype), value.shape)
        if isinstance(value, Array)
        else value
    )


def iscomplexobj(x: Values) -> bool:
    """Tell whether the dtype of `x` is complex."""
    return np.iscomplexobj(_stand_in(x))


def isrealobj(x: Values) -> bool:
    """Tell whether the dtype of `x` is not complex."""
    return not iscomplexobj(x)


def common_type(*arrays: Array) -> type:
    """Return NumPy's class of the floating scalars that hold the values of all `arrays`."""
    return np.common_type(*map(_stand_in, arrays))  # type: ignore[no-any-return]


def min_scalar_type(a: Values, /) -> DType:
    """Return the narrowest dtype that holds a number, or the dtype of an array with axes."""
    return np.min_scalar_type(a.item() if isinstance(a, Array) and not a.ndim else _stand_in(a))


def isscalar(element: object) -> bool:
    """Tell whether `element` is a number, a string, or a result that NumPy gives as a scalar."""
    return element._is_scalar if isinstance(element, Array) else np.isscalar(element)
