"""The data types and how they promote: the standard's 13, float16, and records."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final, Literal, Protocol, TypeAlias

import numpy as np
from numpy.exceptions import ComplexWarning

from clxp._cache import remembered
from clxp._caller import warn

DType: TypeAlias = np.dtype[Any]


class HasDType(Protocol):
    """What NumPy takes in place of a dtype, as `clxp.float32` is."""

    dtype: DType


DTypeLike: TypeAlias = np.dtype[Any] | HasDType | type | str
Scalar: TypeAlias = bool | int | float | complex
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


class UnsupportedError(TypeError):
    """A call that clxp cannot serve, though NumPy may. It is raised before anything is written."""


bool_: Final[DType] = np.dtype("bool")
int8: Final[DType] = np.dtype("int8")
int16: Final[DType] = np.dtype("int16")
int32: Final[DType] = np.dtype("int32")
int64: Final[DType] = np.dtype("int64")
uint8: Final[DType] = np.dtype("uint8")
uint16: Final[DType] = np.dtype("uint16")
uint32: Final[DType] = np.dtype("uint32")
uint64: Final[DType] = np.dtype("uint64")
float16: Final[DType] = np.dtype("float16")
float32: Final[DType] = np.dtype("float32")
float64: Final[DType] = np.dtype("float64")
complex64: Final[DType] = np.dtype("complex64")
complex128: Final[DType] = np.dtype("complex128")

#: The standard's.
ALL: Final = (
    *(bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64),
    *(float32, float64, complex64, complex128),
)
NUMBERS: Final = (*ALL, float16)

# `dtype.name` is slow, since NumPy works it out at each use.
NAMES: Final = {dtype: dtype.name for dtype in NUMBERS}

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
#: Structured dtypes, which pyopencl's vector dtypes are too. Kernels only move them.
RECORD: Final = "V"

KIND_NAMES: Final = {
    "bool": BOOLEAN,
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGRAL,
    "real floating": REAL_FLOATING,
    "complex floating": COMPLEX,
    "numeric": NUMERIC,
}

#: The least magnitude that rounds to infinity in float16.
FLOAT16_OVERFLOW: Final = 2.0**16 - 2.0**4
#: Kernels hold several records at once in private memory.
MAX_RECORD_BYTES: Final = 1024

_OVERFLOW_BY_SIZE: Final = {2: FLOAT16_OVERFLOW, 4: 2.0**128 - 2.0**103}
_BY_KIND_AND_SIZE: Final = {(dtype.kind, dtype.itemsize): dtype for dtype in NUMBERS}
_BY_CLASS: Final[dict[type, DType]] = {type(dtype): dtype for dtype in NUMBERS}
_NARROWED: Final = {float64: float32, complex128: complex64}
_PYTHON_TYPES: Final = {bool: bool_, int: int64, float: float64, complex: complex128}
PYTHON_SCALARS: Final = frozenset(_PYTHON_TYPES)
_SCALAR_BASES: Final = (np.generic, int, float, complex)
_BOUNDS: Final = {d: (np.iinfo(d).min, np.iinfo(d).max) for d in ALL if d.kind in INTEGRAL}


def canonical(dtype: DTypeLike) -> DType:
    """Return the dtype that `dtype` names, in native byte order."""
    if (found := _BY_CLASS.get(type(dtype))) is not None:
        return found
    try:
        if dtype is None:
            raise TypeError
        parsed = np.dtype(dtype)
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(f"{dtype!r} is not a data type") from None
    found = _BY_KIND_AND_SIZE.get((parsed.kind, parsed.itemsize))
    return _record(parsed) if found is None else found


def _record(dtype: DType) -> DType:
    if not dtype.names or dtype.hasobject:
        names = ", ".join(NAMES.values())
        raise UnsupportedError(
            f"clxp does not support dtype {dtype}; it has {names}, "
            "and structured dtypes that hold no objects. Keep strings, objects, dates and long "
            "doubles in NumPy's own arrays"
        )
    if not 0 < dtype.itemsize <= MAX_RECORD_BYTES:
        raise UnsupportedError(
            f"a record takes 1 to {MAX_RECORD_BYTES} bytes, got {dtype.itemsize}"
        )
    plain = dtype if dtype.type is np.void else np.dtype((np.void, dtype))
    native = plain.newbyteorder("=")
    return plain if native == plain else native


def require_numbers(function: str, dtype: DType) -> DType:
    if dtype.kind == RECORD:
        raise UnsupportedError(
            f"{function} is not defined for records of {dtype}; take a field first"
        )
    return dtype


def require_order(function: str, dtype: DType) -> DType:
    if dtype.kind == COMPLEX:
        raise UnsupportedError(f"{function} is not defined for {dtype}, which has no order")
    return dtype


def computed_in(dtype: DType) -> DType:
    """Return the dtype in which kernels compute on `dtype`."""
    return float32 if dtype == float16 else dtype


def supported(has_float64: bool) -> tuple[DType, ...]:
    """Return the standard's dtypes that a device with or without float64 can hold."""
    return ALL if has_float64 else tuple(d for d in ALL if d not in _NARROWED)


def narrow(dtype: DType, has_float64: bool) -> DType:
    """Return what an inferred `dtype` becomes on a device with or without float64."""
    return dtype if has_float64 else _NARROWED.get(dtype, dtype)


def real_of(dtype: DType) -> DType:
    """Return the dtype of a complex dtype's parts, or a real dtype itself."""
    return _BY_KIND_AND_SIZE["f", dtype.itemsize // 2] if dtype.kind == "c" else dtype


def complex_of(dtype: DType) -> DType:
    """Return the narrowest complex dtype that holds a floating dtype."""
    return _BY_KIND_AND_SIZE["c", 2 * real_of(computed_in(dtype)).itemsize]


def bounds(dtype: DType) -> tuple[int, int]:
    """Return the least and greatest value of an integer dtype."""
    return _BOUNDS[dtype]


def python_scalar(value: object) -> Scalar | None:
    """Return a number or a 0-d NumPy array as a Python scalar of its kind, and else None.

    That drops the dtype of NumPy's, so promotion needs `scalar_type` too.
    """
    if type(value) in _PYTHON_TYPES:
        return value  # type: ignore[return-value]
    if type(value) is np.ndarray and not value.ndim and value.dtype.kind in ANY:
        value = value[()]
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


def scalar_type(value: Any) -> type:
    """Return the type as which a scalar promotes: NumPy's if it has a dtype, and else Python's."""
    if isinstance(value, np.generic | np.ndarray):
        # Of the widths that a long double has, the nearest is that of Python's numbers.
        widest = complex128 if value.dtype.kind == COMPLEX else float64
        kind: type = _BY_KIND_AND_SIZE.get((value.dtype.kind, value.itemsize), widest).type
        return kind
    return type(python_scalar(value))


def default_for(kind: type) -> DType:
    """Return the dtype that a type of scalar has by itself, before narrowing."""
    return _PYTHON_TYPES[kind] if kind in _PYTHON_TYPES else np.dtype(kind)


def name_of(operand: DType | type) -> str:
    """Name a dtype or a type of scalar, for a message."""
    is_python = isinstance(operand, type) and operand in PYTHON_SCALARS
    return f"Python {operand.__name__}" if is_python else str(np.dtype(operand))  # type: ignore[union-attr]


@remembered
def promote(dtypes: tuple[DType, ...], scalar_types: tuple[type, ...] = ()) -> DType:
    """Return the common dtype of arrays and scalars. Python's count by their kind alone."""
    if any(dtype.kind == RECORD for dtype in dtypes):
        if scalar_types or len(set(dtypes)) > 1:
            names = [*map(str, dtypes), *map(name_of, scalar_types)]
            raise UnsupportedError(
                f"records mix only with their own dtype, got {' and '.join(names)}"
            )
        return dtypes[0]
    return canonical(np.result_type(*dtypes, *(kind() for kind in scalar_types)))


def common(
    dtypes: tuple[DType, ...], has_float64: bool, scalar_types: tuple[type, ...] = ()
) -> DType:
    """Return the dtype in which arrays and scalars meet, on a device with or without float64."""
    return narrow(promote(dtypes, scalar_types), has_float64)


def accumulator(dtype: DType) -> DType:
    """Return the dtype in which sums and products of `dtype` are taken by default."""
    return {"b": int64, "i": int64, "u": uint64}.get(dtype.kind, dtype)


def convert_scalar(value: Scalar, dtype: DType) -> Scalar:
    """Return `value` as the Python type that `dtype` holds, refusing what does not fit."""
    kind = dtype.kind
    if kind == "b":
        return bool(value)
    if kind == RECORD:
        record: Any = np.zeros((), dtype)
        record[()] = value
        return record[()]  # type: ignore[no-any-return]
    if kind == "c":
        number, part = complex(value), real_of(dtype)
        return complex(convert_scalar(number.real, part), convert_scalar(number.imag, part))
    if isinstance(value, complex):
        raise TypeError(f"cannot cast the complex number {value!r} to {dtype}")
    if kind == "f":
        if dtype.itemsize < 8 and abs(value) >= _OVERFLOW_BY_SIZE[dtype.itemsize]:
            return math.copysign(math.inf, value)
        return float(value)
    whole = int(value)
    low, high = _BOUNDS[dtype]
    if not low <= whole <= high:
        raise OverflowError(f"Python integer {whole} is out of bounds for {dtype}")
    return whole


def float_limit(dtype: DType) -> float:
    """Return the size below which `convert_scalar` leaves a float as it is."""
    return _OVERFLOW_BY_SIZE.get(dtype.itemsize, math.inf) if dtype.kind == "f" else 0.0


@remembered
def scalar_converter(given: type, dtype: DType) -> Callable[[Any], Scalar]:
    """Return `convert_scalar` for the `python_scalar` of one type. Most values cost it little."""
    given = type(python_scalar(given()))
    if dtype.kind in FLOATING:
        high = _OVERFLOW_BY_SIZE.get(real_of(dtype).itemsize, math.inf)
        if dtype.kind == "c":
            return lambda value: (
                complex(value)
                if -high < value.real < high and -high < value.imag < high
                else convert_scalar(value, dtype)
            )
        if given is not complex:
            return lambda x: float(x) if -high < x < high else convert_scalar(x, dtype)
    elif dtype.kind in INTEGRAL and given is int:
        least, most = _BOUNDS[dtype]
        return lambda value: value if least <= value <= most else convert_scalar(value, dtype)
    return lambda value: convert_scalar(value, dtype)


def drops_imaginary(source: DType, target: DType) -> bool:
    return source.kind == "c" and target.kind in "iuf"


def check_cast(source: DType, target: DType) -> None:
    """Refuse to convert records, and warn of a lost imaginary part, as NumPy does."""
    if RECORD in (source.kind, target.kind) and source != target:
        raise UnsupportedError(f"cannot cast {source} to {target}; convert records field by field")
    if drops_imaginary(source, target):
        warn(f"a cast of {source} to {target} drops the imaginary part", ComplexWarning)


def check_number_cast(source: DType, target: DType) -> None:
    """Like `check_cast`, for numbers whose imaginary part even NumPy does not drop."""
    if drops_imaginary(source, target):
        raise TypeError(f"cannot cast {source} to {target}; take real(), imag() or abs() first")
    check_cast(source, target)


def refuse_dropping_imaginary(function: str, source: DType, target: DType) -> None:
    if drops_imaginary(source, target):
        raise TypeError(f"{function} cannot cast {source} to {target}")


def check_casting(function: str, source: DType, target: DType, casting: Casting) -> None:
    """Refuse a cast that NumPy's rule `casting` does not allow."""
    if not np.can_cast(source, target, casting):
        raise TypeError(f"{function} cannot cast {source} to {target} under the rule {casting!r}")
