"""The methods and protocols that `Array` shares with NumPy's arrays."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Collection
from math import prod
from operator import index
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

import clxp
from clxp._dtypes import (
    DTypeLike,
    Scalar,
    canonical,
    check_casting,
    real_of,
    require_numbers,
)
from clxp._layout import as_shape

if TYPE_CHECKING:
    from clxp import Array, flatiter

Operand: TypeAlias = "Array | Scalar"
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _set_part(part: Callable[[Array], Array], z: Array, value: Any) -> None:
    clxp._arguments.require_writable(z)
    part(z)[...] = value


def _as_record(x: Array, dtype: DTypeLike, offset: int) -> Array:
    fields: Any = {"names": ["field"], "formats": [canonical(dtype)], "offsets": [offset]}
    return x.view(np.dtype(fields | {"itemsize": x.itemsize}))


class _Same:
    """Stands in a class until it is first asked for, since the namespace is filled later."""

    def __init__(self, find: Callable[[], Any]) -> None:
        self._find = find

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, x: object, owner: type) -> Any:
        setattr(self._owner, self._name, function := self._find())
        return function.__get__(x, owner)


def _same(find: Callable[[], _Function]) -> _Function:
    """Make a method of the public function that `find` returns."""
    return _Same(find)  # type: ignore[return-value]


class NumPyMethods:
    """The base class of `Array`, so `self` is always an `Array`."""

    __slots__ = ()

    # Above NumPy's arrays, and below those that wrap others: dask picks a chunk type by it.
    __array_priority__ = 1.0

    def __array__(
        self: Any, dtype: DTypeLike | None = None, copy: bool | None = None
    ) -> NDArray[Any]:
        return clxp._to_numpy.implicit_copy(self, dtype, copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
        return clxp._numpy.ufuncs.call(ufunc, method, inputs, kwargs)

    def __array_function__(
        self: Any,
        function: Callable[..., Any],
        types: Collection[type],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        return clxp._numpy.functions.call(self, function, types, args, kwargs)

    def __divmod__(self: Any, other: Operand, /) -> tuple[Array, Array]:
        quotient = self.__floordiv__(other)
        return quotient if quotient is NotImplemented else (quotient, self % other)

    def __rdivmod__(self: Any, other: Operand, /) -> tuple[Array, Array]:
        return other // self, other % self

    @property
    def real(self: Any) -> Array:
        """A view of the real part, which for a real array is the array itself."""
        return clxp.real(self)

    @real.setter
    def real(self: Any, value: Operand) -> None:
        _set_part(clxp.real, self, value)

    @property
    def imag(self: Any) -> Array:
        """A view of the imaginary part, which for a real array is zeros and read-only."""
        return clxp.imag(self)

    @imag.setter
    def imag(self: Any, value: Operand) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        _set_part(clxp.imag, self, value)

    @property
    def flat(self: Any) -> flatiter:
        """The elements in C order, to iterate over, to index or to assign to."""
        return clxp.flatiter(self)

    @flat.setter
    def flat(self: Any, values: Any) -> None:
        clxp.flatiter(self)[...] = values

    def conj(self: Any) -> Array:
        """Return the complex conjugate, as a new array."""
        return clxp.conj(self) if self.dtype.kind == "c" else self.copy("K")

    conjugate = conj

    def astype(
        self: Any,
        dtype: DTypeLike,
        order: Any = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """Return the array cast to `dtype`; with `copy=False`, itself if nothing changes."""
        wanted = canonical(dtype)
        if casting not in ("unsafe", "same_value"):
            check_casting("astype", self.dtype, wanted, casting)
        x = clxp._array.as_array(self)
        converted = clxp.asarray(x, dtype, order, copy=bool(copy) or None)
        if casting == "same_value":
            back = (converted if x.dtype.kind == "c" else converted.real).astype(x.dtype)
            if not (clxp.array_equal(converted, x, True) and clxp.array_equal(back, x, True)):
                raise ValueError(f"a cast to {wanted} would change some of these values")
        return self if converted is x else clxp._array.alike(self, converted)

    def view(self: Any, dtype: DTypeLike | None = None) -> Array:
        """Return the same bytes as `dtype`. Another item size changes the last axis's length."""
        return clxp._reinterpreting.view(self, dtype)

    def put(self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Set the elements at `indices` of the flattened array."""
        clxp.put(self, indices, values, mode)

    def copy(self: Any, order: Any = "C") -> Array:
        """Return a copy."""
        return clxp._array.alike(self, clxp.copy(self, order))

    def fill(self: Any, value: Operand) -> None:
        """Set every element to one value."""
        is_record = self.dtype.names and isinstance(value, tuple)
        if not is_record and np.ndim(value):
            raise ValueError(f"fill needs a scalar, got shape {np.shape(value)}")
        clxp._arguments.require_writable(self)
        self[...] = value

    def reshape(self: Any, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """Return the elements under a shape, given whole or by lengths; a view if possible."""
        if not shape:
            raise TypeError("reshape needs a shape")
        return clxp.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy=copy)

    def transpose(self: Any, *axes: Any) -> Array:
        """Return a view with the axes in the given order, by default reversed."""
        return clxp.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self: Any, order: str = "C") -> Array:
        """Return a copy of the elements as a vector."""
        return clxp.ravel(self, order).copy()

    def clip(
        self: Any, min: Any = None, max: Any = None, out: Array | None = None, **options: Any
    ) -> Array:
        """Limit the elements to a range. The bounds take part in promotion."""
        return clxp.clip(self, min, max, out, **options)

    def round(self: Any, decimals: int = 0, out: Array | None = None) -> Array:
        """Round to `decimals` places, and halves to the even digit."""
        return clxp.round(self, decimals, out)

    def compress(
        self: Any, condition: Any, axis: int | None = None, out: Array | None = None
    ) -> Array:
        """Return the slices along `axis` at which `condition` is true."""
        return clxp.compress(condition, self, axis, out)

    def sort(
        self: Any,
        axis: int = -1,
        kind: Any = None,
        order: Any = None,
        *,
        stable: Any = None,
        descending: bool = False,
    ) -> None:
        """Sort along `axis`, in place."""
        clxp._arguments.require_writable(self)
        self[...] = clxp.sort(self, index(axis), kind, order, descending=descending)

    def partition(
        self: Any, kth: Any, axis: int = -1, kind: Any = "introselect", order: Any = None
    ) -> None:
        """Do `clxp.partition` in place."""
        clxp._arguments.require_writable(self)
        self[...] = clxp.partition(self, kth, index(axis), kind, order)

    def resize(self: Any, *shape: Any, refcheck: bool = True) -> None:
        """Give the array another shape, and cut its memory or fill it up with zeros.

        If the size changes, the array gets new memory, and views that were taken keep the old.
        """
        lengths = as_shape(shape[0] if len(shape) == 1 else shape)
        if not self.flags.forc:
            raise ValueError("resize needs a contiguous array")
        order: Any = "F" if self.flags.fnc else "C"
        flat = self.ravel(order)
        if (size := prod(lengths)) != self.size:
            clxp._arguments.require_writable(self)
            kept, flat = flat[:size], clxp.zeros(size, self.dtype, like=self)
            flat[: len(kept)] = kept
        self._become(flat.reshape(lengths, order=order))

    def setflags(self: Any, write: bool | None = None) -> None:
        """Make the array read-only, or writable again."""
        if write is not None:
            self.flags.writeable = write

    def byteswap(self: Any, inplace: bool = False) -> Array:
        """Reverse the bytes of each number, or of each of its parts."""
        part = real_of(require_numbers("byteswap", self.dtype)).itemsize
        swapped = self.flatten().view("u1").reshape(-1, part)[:, ::-1].flatten()
        result: Array = self if inplace else clxp.empty_like(self)
        result[...] = swapped.view(self.dtype).reshape(self.shape)
        return result

    def getfield(self: Any, dtype: DTypeLike, offset: int = 0) -> Array:
        """Return what lies `offset` bytes into each element, as `x["name"]` does of a record."""
        field: Array = _as_record(self, dtype, offset)["field"]
        return field

    def setfield(self: Any, val: Any, dtype: DTypeLike, offset: int = 0) -> None:
        """Set what `getfield` returns."""
        _as_record(self, dtype, offset)["field"] = val

    def tobytes(self: Any, order: Any = "C") -> bytes:
        """Download the elements as bytes."""
        return clxp.asnumpy(self).tobytes(order)

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements to a file in C order: as raw bytes, or with `sep` as text."""
        clxp.asnumpy(self).tofile(fid, sep, format)

    def dumps(self) -> bytes:
        """Return a pickle of the array."""
        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        """Write a pickle of the array to a path or a binary file."""
        write = file.write if hasattr(file, "write") else Path(file).write_bytes
        write(self.dumps())

    all = _same(lambda: clxp.all)
    any = _same(lambda: clxp.any)
    argmax = _same(lambda: clxp.argmax)
    argmin = _same(lambda: clxp.argmin)
    argpartition = _same(lambda: clxp.argpartition)
    argsort = _same(lambda: clxp.argsort)
    choose = _same(lambda: clxp.choose)
    cumprod = _same(lambda: clxp.cumprod)
    cumsum = _same(lambda: clxp.cumsum)
    diagonal = _same(lambda: clxp.diagonal)
    dot = _same(lambda: clxp.dot)  # type: ignore[has-type]
    max = _same(lambda: clxp.max)
    mean = _same(lambda: clxp.mean)
    min = _same(lambda: clxp.min)
    nonzero = _same(lambda: clxp.nonzero)
    prod = _same(lambda: clxp.prod)
    ravel = _same(lambda: clxp.ravel)
    repeat = _same(lambda: clxp.repeat)
    searchsorted = _same(lambda: clxp.searchsorted)
    squeeze = _same(lambda: clxp.squeeze)
    std = _same(lambda: clxp.std)
    sum = _same(lambda: clxp.sum)
    swapaxes = _same(lambda: clxp.swapaxes)
    take = _same(lambda: clxp.take)
    trace = _same(lambda: clxp.trace)
    var = _same(lambda: clxp.var)
