"""The standard's 13 data types and how they promote."""

from __future__ import annotations

import math
from functools import cache
from typing import Any, Final, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
DTypeLike: TypeAlias = np.dtype[Any] | type | str
Scalar: TypeAlias = bool | int | float | complex

bool_: Final[DType] = np.dtype("bool")
int8: Final[DType] = np.dtype("int8")
int16: Final[DType] = np.dtype("int16")
int32: Final[DType] = np.dtype("int32")
int64: Final[DType] = np.dtype("int64")
uint8: Final[DType] = np.dtype("uint8")
uint16: Final[DType] = np.dtype("uint16")
uint32: Final[DType] = np.dtype("uint32")
uint64: Final[DType] = np.dtype("uint64")
float32: Final[DType] = np.dtype("float32")
float64: Final[DType] = np.dtype("float64")
complex64: Final[DType] = np.dtype("complex64")
complex128: Final[DType] = np.dtype("complex128")

ALL: Final = (
    *(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float32, float64, complex64, complex128),
)

# `dtype.name` is slow, since NumPy works it out at each use.
NAMES: Final = {dtype: dtype.name for dtype in ALL}

# Sets of dtypes, spelt in NumPy's kind letters.
BOOLEAN: Final = "b"
SIGNED: Final = "i"
UNSIGNED: Final = "u"
INTEGRAL: Final = "iu"
REAL_FLOATING: Final = "f"
COMPLEX: Final = "c"
FLOATING: Final = "fc"
REAL: Final = "biuf"
NUMERIC: Final = "iufc"
ANY: Final = "biufc"

KIND_NAMES: Final = {
    "bool": BOOLEAN,
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGRAL,
    "real floating": REAL_FLOATING,
    "complex floating": COMPLEX,
    "numeric": NUMERIC,
}

#: The least magnitude that rounds to infinity in float32.
FLOAT32_OVERFLOW: Final = 2.0**128 - 2.0**103

_BY_KIND_AND_SIZE: Final = {(dtype.kind, dtype.itemsize): dtype for dtype in ALL}
_NARROWED: Final = {float64: float32, complex128: complex64}
_PYTHON_TYPES: Final = {bool: bool_, int: int64, float: float64, complex: complex128}
_SCALAR_BASES: Final = (np.generic, int, float, complex)
_BOUNDS: Final = {d: (np.iinfo(d).min, np.iinfo(d).max) for d in ALL if d.kind in INTEGRAL}


def canonical(dtype: DTypeLike) -> DType:
    """Return the standard dtype that `dtype` names, in native byte order."""
    try:
        if dtype is None:
            raise TypeError
        parsed = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(f"{dtype!r} is not a data type") from None
    found = _BY_KIND_AND_SIZE.get((parsed.kind, parsed.itemsize))
    if found is None:
        names = ", ".join(d.name for d in ALL)
        raise TypeError(f"clxp does not support dtype {parsed}; it has {names}")
    return found


def supported(has_float64: bool) -> tuple[DType, ...]:
    """Return the dtypes that a device with or without float64 can hold."""
    return ALL if has_float64 else tuple(d for d in ALL if d not in _NARROWED)


def narrow(dtype: DType, has_float64: bool) -> DType:
    """Return what an inferred `dtype` becomes on a device with or without float64."""
    return dtype if has_float64 else _NARROWED.get(dtype, dtype)


def real_of(dtype: DType) -> DType:
    """Return the dtype of a complex dtype's parts, or a real dtype itself."""
    return _BY_KIND_AND_SIZE["f", dtype.itemsize // 2] if dtype.kind == "c" else dtype


def complex_of(dtype: DType) -> DType:
    """Return the complex dtype of the same precision as a floating dtype."""
    return _BY_KIND_AND_SIZE["c", 2 * real_of(dtype).itemsize]


def bounds(dtype: DType) -> tuple[int, int]:
    """Return the least and greatest value of an integer dtype."""
    return _BOUNDS[dtype]


def python_scalar(value: object) -> Scalar | None:
    """Return `value` as a plain Python scalar of its kind, or None if it is no scalar."""
    if type(value) in _PYTHON_TYPES:
        return value  # type: ignore[return-value]
    if not isinstance(value, _SCALAR_BASES):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.timedelta64):
        return int(value)
    if isinstance(value, float | np.floating):
        return float(value)
    if isinstance(value, complex | np.complexfloating):
        return complex(value)
    return None


def default_for(scalar_type: type) -> DType:
    """Return the default dtype of a Python scalar type, before narrowing."""
    return _PYTHON_TYPES[scalar_type]


@cache
def promote(dtypes: tuple[DType, ...], scalar_types: tuple[type, ...] = ()) -> DType:
    """Return the common dtype of arrays and Python scalars. Scalars count by kind alone."""
    return canonical(np.result_type(*dtypes, *(kind() for kind in scalar_types)))


def promote_with_scalar(dtype: DType, value: Scalar, has_float64: bool) -> DType:
    """Return the dtype in which an array meets a Python scalar, on a device."""
    kind: type = type(value)
    return narrow(promote((dtype,), (kind,)), has_float64)


def accumulator(dtype: DType) -> DType:
    """Return the dtype in which sums and products of `dtype` are taken by default."""
    return {"b": int64, "i": int64, "u": uint64}.get(dtype.kind, dtype)


def convert_scalar(value: Scalar, dtype: DType) -> Scalar:
    """Return `value` as the Python type that `dtype` holds, refusing what does not fit."""
    kind = dtype.kind
    if kind == "b":
        return bool(value)
    if kind == "c":
        number, part = complex(value), real_of(dtype)
        return complex(convert_scalar(number.real, part), convert_scalar(number.imag, part))
    if isinstance(value, complex):
        raise TypeError(f"cannot convert the complex number {value!r} to {dtype}")
    if kind == "f":
        if dtype.itemsize == 4 and abs(value) >= FLOAT32_OVERFLOW:
            return math.copysign(math.inf, value)
        return float(value)
    whole = int(value)
    low, high = _BOUNDS[dtype]
    if not low <= whole <= high:
        raise OverflowError(f"Python integer {whole} is out of bounds for {dtype}")
    return whole


def check_cast(source: DType, target: DType) -> None:
    """Refuse the one cast that the standard forbids: dropping an imaginary part."""
    if source.kind == "c" and target.kind in "iuf":
        raise TypeError(f"cannot cast {source} to {target}; take real(), imag() or abs() first")
