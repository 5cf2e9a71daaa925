"""Going through an array in C order: `x.flat` and its kin."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Self

from numpy import ndindex
from numpy.typing import NDArray

from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of, require_writable
from clxp._core.array import Array, view_of
from clxp._core.results import counting
from clxp._dtypes import DTypeLike
from clxp._indexing.key import read_key
from clxp._indexing.put import place, put, values_for
from clxp._layout import Shape, dense, reshaped
from clxp._manipulation.repeating import cycled
from clxp._manipulation.views import broadcast_arrays, reshape

__all__ = ["broadcast", "flatiter", "ndenumerate", "ndindex"]


def _as_vector(x: Array) -> Array | None:
    """Return a view of the elements in C order, if strides can give one."""
    layout = reshaped(x._layout, (x.size,))
    return None if layout is None else view_of(x, layout)


def _elements(x: Array) -> Iterator[Array]:
    if (vector := _as_vector(x)) is not None:
        yield from vector
    else:
        for row in x:
            yield from _elements(row)


def _comparing(name: str) -> Callable[[flatiter, Any], Any]:
    def compare(self: flatiter, other: Any, /) -> Any:
        return getattr(self.copy(), name)(other.copy() if type(other) is flatiter else other)

    return compare


class flatiter:
    """The elements of an array in C order, to iterate over, to index and to assign to.

    It is what `x.flat` gives. Reading copies, and assigning repeats the values as needed.
    """

    __slots__ = ("_left", "base", "index")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, x: Values, /) -> None:
        #: The array.
        self.base = array_of(x)
        #: How many elements iteration has given.
        self.index = 0
        self._left = _elements(self.base)

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the element that iteration gives next."""
        left, inner = self.index, []
        for length in self.base.shape[:0:-1]:
            left, index = divmod(left, length or 1)
            inner.append(index)
        return (left, *inner[::-1])[: self.base.ndim]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Array:
        element = next(self._left)
        self.index += 1
        return element

    def __len__(self) -> int:
        return self.base.size

    def copy(self) -> Array:
        """Return the elements as a new vector."""
        return reshape(self.base, (-1,), copy=True)

    def _on_device(self) -> Array:
        """What `asarray` makes of it."""
        return reshape(self.base, (-1,))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self._on_device().__array__(dtype, copy)

    def _entry(self, key: Any) -> Any:
        """Return a key as a slice, a position from zero, or an array of integers or bools."""
        entries = key if isinstance(key, tuple) else (key,)
        if len(entries) > 1 or any(entry is None or type(entry) is bool for entry in entries):
            raise IndexError(f"flat takes one integer, slice or array as its index, got {key!r}")
        if not entries or entries[0] is ...:
            return slice(None)
        if isinstance(entry := entries[0], slice):
            return entry
        read = read_key(dense((len(self),)), (entry.copy() if type(entry) is flatiter else entry,))
        if not read.arrays:
            return read.layout.offset
        picks = read.arrays[0][0]
        if picks.dtype.kind == "b" and picks.shape != (len(self),):
            raise IndexError(f"a mask of shape {picks.shape} does not fit {len(self)} elements")
        return picks

    def _indices(self, position: int) -> tuple[int, ...]:
        lengths, steps, _ = dense(self.base.shape)
        return tuple([position // step % n for n, step in zip(lengths, steps, strict=True)])

    def __getitem__(self, key: Any) -> Array:
        if isinstance(entry := self._entry(key), int):
            return self.base[self._indices(entry)]
        picked = reshape(self.base, (-1,))[entry]
        return picked.copy() if isinstance(entry, slice) else picked

    def __setitem__(self, key: Any, value: Any) -> None:
        require_writable(x := self.base)
        entry, values = (
            self._entry(key),
            values_for(x, value.copy() if type(value) is flatiter else value),
        )
        if isinstance(entry, int):
            if values.size != 1:
                raise ValueError(f"one element cannot take values of shape {values.shape}")
            x[self._indices(entry)] = reshape(values, ())
        elif not values.size:
            return
        elif not isinstance(entry, slice):
            (place if entry.dtype.kind == "b" else put)(x, entry, values)
        elif (places := range(x.size)[entry]) == range(x.size):
            x[...] = reshape(cycled(values, x.size), x.shape)
        elif (vector := _as_vector(x)) is not None:
            vector[entry] = cycled(values, len(places))
        else:
            step = places.step if len(places) > 1 else 1
            put(x, counting(len(places), pool_of(x)) * step + places.start, values)

    __eq__ = _comparing("__eq__")
    __ne__ = _comparing("__ne__")
    __lt__ = _comparing("__lt__")
    __le__ = _comparing("__le__")
    __gt__ = _comparing("__gt__")
    __ge__ = _comparing("__ge__")


class ndenumerate:
    """An iterator over the index and the value of each element, in C order."""

    __slots__ = ("iter",)

    def __init__(self, arr: Values) -> None:
        self.iter = flatiter(arr)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[tuple[int, ...], Array]:
        return self.iter.coords, next(self.iter)


class broadcast:
    """The common shape of some arrays, and an iterator over the tuples of their elements."""

    __slots__ = ("index", "iters", "nd", "ndim", "numiter", "shape", "size")

    def __init__(self, *arrays: Values) -> None:
        views = broadcast_arrays(*arrays)
        self.shape: Shape = views[0].shape if views else ()
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter = dense(self.shape).size, len(views)
        self.index, self.iters = 0, tuple(map(flatiter, views))

    def reset(self) -> None:
        """Start the iteration again."""
        self.index, self.iters = 0, tuple([flatiter(own.base) for own in self.iters])

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Array, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple([next(own) for own in self.iters])
