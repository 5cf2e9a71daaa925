"""The methods and protocols that `Array` shares with NumPy's arrays."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

import clxp
from clxp._dtypes import DTypeLike, Scalar
from clxp._layout import Axes

if TYPE_CHECKING:
    from clxp import Array

Operand: TypeAlias = "Array | Scalar"


def _set_part(part: Callable[[Array], Array], z: Array, value: Any) -> None:
    clxp._arguments.require_writable(z)
    part(z)[...] = value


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
        return self // other, self % other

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

    def conj(self: Any) -> Array:
        """Return the complex conjugate, as a new array."""
        return clxp.conj(self) if self.dtype.kind == "c" else self.copy("K")

    conjugate = conj

    def astype(
        self: Any,
        dtype: DTypeLike,
        order: str = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """Return the array cast to `dtype`; with `copy=False`, itself if nothing changes."""
        return clxp._array.alike(
            self, clxp._numpy.creation.astype(self, dtype, order, casting, copy)
        )

    def view(self: Any, dtype: DTypeLike | None = None) -> Array:
        """Return the same bytes as `dtype`. Another item size changes the last axis's length."""
        return clxp._reinterpreting.view(self, dtype)

    def put(self: Any, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Set the elements at `indices` of the flattened array, as `clxp.put` does."""
        clxp.put(self, indices, values, mode=mode)

    def copy(self: Any, order: str = "C") -> Array:
        """Return a copy."""
        return clxp._array.alike(self, clxp._numpy.creation.copy(self, order))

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
        return clxp._numpy.functions.find("reshape")(
            self, shape[0] if len(shape) == 1 else shape, order, copy=copy
        )

    def transpose(self: Any, *axes: Any) -> Array:
        """Return a view with the axes in the given order, by default reversed."""
        return clxp._numpy.functions.find("transpose")(
            self, axes[0] if len(axes) == 1 else axes or None
        )

    def swapaxes(self: Any, axis1: int, axis2: int, /) -> Array:
        """Return a view with two axes exchanged."""
        return clxp.swapaxes(self, axis1, axis2)

    def squeeze(self: Any, axis: Axes | None = None) -> Array:
        """Return a view without the given axes of length one, by default without all of them."""
        return clxp._numpy.functions.find("squeeze")(self, axis)

    def ravel(self: Any, order: str = "C") -> Array:
        """Return the elements as a vector: a view if they are contiguous, else a copy."""
        return clxp._numpy.functions.find("ravel")(self, order)

    def flatten(self: Any, order: str = "C") -> Array:
        """Return a copy of the elements as a vector."""
        return clxp._numpy.functions.find("ravel")(self, order).copy()

    def clip(
        self: Any, min: Operand | None = None, max: Operand | None = None, out: Array | None = None
    ) -> Array:
        """Limit the elements to a range. The bounds take part in promotion."""
        return clxp._numpy.values.clip(self, min, max, out)

    def round(self: Any, decimals: int = 0, out: Array | None = None) -> Array:
        """Round to `decimals` places, and halves to the even digit."""
        return clxp._numpy.values.round(self, decimals, out)

    def dot(self: Any, other: Operand, /, out: Array | None = None) -> Array:
        """Contract the last axis with the last but one of `other`, or with its only one."""
        return clxp._numpy.functions.find("dot")(self, other, out)

    def sum(
        self: Any,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Scalar | None = None,
        where: Array | bool = True,
    ) -> Array:
        """Return the sum of `initial` and the elements that `where` picks."""
        return clxp._numpy.reductions.sum(self, axis, dtype, out, keepdims, initial, where)

    def prod(
        self: Any,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Scalar | None = None,
        where: Array | bool = True,
    ) -> Array:
        """Return the product of `initial` and the elements that `where` picks."""
        return clxp._numpy.reductions.prod(self, axis, dtype, out, keepdims, initial, where)

    def min(
        self: Any,
        axis: Axes | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Scalar | None = None,
        where: Array | bool = True,
    ) -> Array:
        """Return the least of `initial` and the elements that `where` picks."""
        return clxp._numpy.reductions.min(self, axis, out, keepdims, initial, where)

    def max(
        self: Any,
        axis: Axes | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Scalar | None = None,
        where: Array | bool = True,
    ) -> Array:
        """Return the greatest of `initial` and the elements that `where` picks."""
        return clxp._numpy.reductions.max(self, axis, out, keepdims, initial, where)

    def mean(
        self: Any,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        *,
        where: Array | bool = True,
    ) -> Array:
        """Return the mean of the elements that `where` picks."""
        return clxp._numpy.reductions.mean(self, axis, dtype, out, keepdims, where=where)

    def var(
        self: Any,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Array | bool = True,
    ) -> Array:
        """Return the variance: the squared deviations over `n - ddof`."""
        return clxp._numpy.reductions.var(self, axis, dtype, out, ddof, keepdims, where=where)

    def std(
        self: Any,
        axis: Axes | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Array | bool = True,
    ) -> Array:
        """Return the standard deviation: the square root of `var`."""
        return clxp._numpy.reductions.std(self, axis, dtype, out, ddof, keepdims, where=where)

    def all(
        self: Any,
        axis: Axes | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        *,
        where: Array | bool = True,
    ) -> Array:
        """Tell whether every element that `where` picks is true."""
        return clxp._numpy.reductions.all(self, axis, out, keepdims, where=where)

    def any(
        self: Any,
        axis: Axes | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        *,
        where: Array | bool = True,
    ) -> Array:
        """Tell whether some element that `where` picks is true."""
        return clxp._numpy.reductions.any(self, axis, out, keepdims, where=where)

    def argmin(
        self: Any,
        axis: SupportsIndex | None = None,
        out: Array | None = None,
        *,
        keepdims: bool = False,
    ) -> Array:
        """Return the index of the first NaN, or else of the first least element."""
        return clxp._numpy.reductions.argmin(self, axis, out, keepdims=keepdims)

    def argmax(
        self: Any,
        axis: SupportsIndex | None = None,
        out: Array | None = None,
        *,
        keepdims: bool = False,
    ) -> Array:
        """Return the index of the first NaN, or else of the first greatest element."""
        return clxp._numpy.reductions.argmax(self, axis, out, keepdims=keepdims)

    def cumsum(
        self: Any,
        axis: SupportsIndex | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return the running sums, of the flattened array if `axis` is None."""
        return clxp._numpy.reductions.cumsum(self, axis, dtype, out)

    def cumprod(
        self: Any,
        axis: SupportsIndex | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return the running products, of the flattened array if `axis` is None."""
        return clxp._numpy.reductions.cumprod(self, axis, dtype, out)
