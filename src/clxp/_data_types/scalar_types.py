"""`clxp.float32` and its kin: names for dtypes that can be called, as NumPy's can."""

from __future__ import annotations

import builtins
from typing import Any, Final, final

import numpy as np

from clxp._conversion.asarray import asarray
from clxp._core.array import Array
from clxp._data_types.functions import astype
from clxp._data_types.scalar_kinds import kind_of
from clxp._dtypes import DType, python_scalar

__all__ = [
    "bool",
    "bool_",
    "byte",
    "cdouble",
    "complex64",
    "complex128",
    "csingle",
    "double",
    "float16",
    "float32",
    "float64",
    "half",
    "int8",
    "int16",
    "int32",
    "int64",
    "int_",
    "intc",
    "intp",
    "long",
    "longlong",
    "short",
    "single",
    "ubyte",
    "uint",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "ushort",
]


@final
class ScalarType:
    """Stands for a NumPy dtype: it equals it, hashes as it does, and has its attributes.

    The dtype itself cannot be called, and float64's equals None. NumPy's class of scalars has
    another hash, so a table keyed by those would miss `x.dtype`.
    """

    __module__ = "clxp"

    def __init__(self, name: str) -> None:
        #: NumPy reads this from an object that it is given as a dtype.
        self.dtype: DType = np.dtype(name)
        self.__name__ = name

    def __call__(self, value: Any = 0, /, *imaginary: Any) -> Any:
        """Return a NumPy scalar for a number, and a copy as a clxp array for anything else."""
        if imaginary or isinstance(value, str) or python_scalar(value) is not None:
            return self.dtype.type(value, *imaginary)
        if isinstance(value, Array):
            return astype(value, self.dtype)
        return asarray(value, dtype=self.dtype)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Libraries tell a dtype by `isinstance`, which asks for this."""
        return type(self.dtype)

    def __instancecheck__(self, value: object) -> builtins.bool:
        return isinstance(value, kind_of(self.__name__))

    def __subclasscheck__(self, other: type) -> builtins.bool:
        return issubclass(other, kind_of(self.__name__))

    def __or__(self, other: Any) -> Any:
        return kind_of(self.__name__) | other

    def __ror__(self, other: Any) -> Any:
        return other | kind_of(self.__name__)

    def __eq__(self, other: object) -> builtins.bool:
        return other is not None and self.dtype == other

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dtype, name)

    def __repr__(self) -> str:
        return f"clxp.{self.dtype}"

    def __str__(self) -> str:
        return str(self.dtype)

    def __reduce__(self) -> str:
        return str(self.dtype)


bool_: Final = ScalarType("bool")
bool: Final = bool_
int8: Final = ScalarType("int8")
int16: Final = ScalarType("int16")
int32: Final = ScalarType("int32")
int64: Final = ScalarType("int64")
uint8: Final = ScalarType("uint8")
uint16: Final = ScalarType("uint16")
uint32: Final = ScalarType("uint32")
uint64: Final = ScalarType("uint64")
float16: Final = ScalarType("float16")
float32: Final = ScalarType("float32")
float64: Final = ScalarType("float64")
complex64: Final = ScalarType("complex64")
complex128: Final = ScalarType("complex128")

half = float16
single = float32
double = float64
csingle = complex64
cdouble = complex128
byte = int8
short = int16
intc = int32
ubyte = uint8
ushort = uint16
uintc = uint32
int_ = intp = longlong = int64
uint = uintp = ulonglong = uint64
long = int64 if np.dtype("long") == int64 else int32
ulong = uint64 if long is int64 else uint32
