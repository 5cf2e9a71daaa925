"""The array type."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from math import prod
from operator import getitem
from types import GenericAlias, ModuleType
from typing import Any, Final, Self, SupportsIndex, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import CapsuleType

import clxp
from clxp._core import storage as storages
from clxp._core.base import ArrayBase, provide, wrap as wrap
from clxp._core.events import depend_on, ready
from clxp._core.flags import Flags
from clxp._core.methods import NumPyMethods, Operand as Operand
from clxp._dtypes import PYTHON_SCALARS, DType, python_scalar
from clxp._layout import Layout, Shape, ShapeLike
from clxp._runtime.device import Device, DeviceLike, Queue
from clxp._runtime.ordering import Event
from clxp._runtime.pyopencl_arrays import check_event, is_pyopencl_array

API_VERSIONS: Final = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

#: The public names, for calls by name. It is filled once clxp has been imported.
NAMESPACE: Final = vars(clxp)


def _takes(other: object) -> bool:
    """Tell whether an operator handles `other`, if only to say what is wrong with it."""
    is_array = isinstance(other, np.ndarray | list | tuple | range) or is_pyopencl_array(other)
    return is_array or python_scalar(other) is not None


def _unary(name: str) -> Callable[[Array], Array]:
    def operator(self: Array, /) -> Any:
        return NAMESPACE[name](self)

    operator.__doc__ = f"Return `clxp.{name}(self)`."
    return operator


def _binary(name: str) -> Callable[[Array, Operand], Array]:
    def operator(self: Array, other: Operand, /) -> Any:
        if type(other) in PLAIN or _takes(other):
            return NAMESPACE[name](self, other)
        return NotImplemented

    operator.__doc__ = f"Return `clxp.{name}(self, other)`."
    return operator


def _comparing(name: str, mirror: str) -> Callable[[Array, object], Array]:
    """Where neither side knows the other, Python would compare identities. So this asks both."""

    def operator(self: Array, other: object, /) -> Any:
        if type(other) not in PLAIN and not _takes(other):
            answer = getattr(type(other), mirror)(other, self)
            if answer is not NotImplemented:
                return answer
        return NAMESPACE[name](self, other)

    operator.__doc__ = f"Return `clxp.{name}(self, other)`."
    return operator


def _reflected(name: str) -> Callable[[Array, Operand], Array]:
    def operator(self: Array, other: Operand, /) -> Any:
        if type(other) in PLAIN or _takes(other):
            return NAMESPACE[name](other, self)
        return NotImplemented

    operator.__doc__ = f"Return `clxp.{name}(other, self)`."
    return operator


def _in_place(name: str) -> Callable[[Array, Operand], Array]:
    def operator(self: Array, other: Operand, /) -> Any:
        if type(other) in PLAIN or not self._is_scalar or _takes(other):
            return NAMESPACE[name](self, other, out=None if self._is_scalar else self)
        return NotImplemented

    operator.__doc__ = f"Return `clxp.{name}(self, other, out=self)`, or for a scalar a new value."
    return operator


@final
class Array(ArrayBase, NumPyMethods):
    """An n-dimensional array on an OpenCL device. `asarray` and the creation functions make one."""

    __slots__ = ()
    __class_getitem__ = classmethod(GenericAlias)  # type: ignore[var-annotated]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("Array cannot be called; use clxp.asarray or another creation function")

    @property
    def dtype(self) -> DType:
        """The data type of the elements."""
        return self._storage.node.dtype

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._layout.shape

    @shape.setter
    def shape(self, shape: ShapeLike) -> None:
        view = clxp.reshape(as_array(self), shape)
        if view._storage is not self._storage:
            raise AttributeError(f"shape {view.shape} needs a copy of this array; use reshape")
        self._become(view)

    def _become(self, other: Array) -> None:
        self._storage, self._layout, self._part = other._storage, other._layout, None
        self._is_scalar = False

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return prod(self._layout.shape)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return tuple([stride * self.itemsize for stride in self._layout.strides])

    @property
    def flags(self) -> Flags:
        """Facts about the memory layout, under NumPy's keys and attribute names."""
        return Flags(self)

    @property
    def device(self) -> Device:
        """The device that holds the array."""
        device: Device = self._storage.node.pool.backend.device
        return device

    @property
    def queue(self) -> Queue:
        """The pyopencl queue of the array's device."""
        return self.device.queue

    @property
    def usm_type(self) -> str:
        """The kind of memory: `"device"`, `"shared"` or `"host"`."""
        return self._storage.node.pool.usm_type

    @property
    def T(self) -> Array:
        """A view with the axes in reverse order."""
        layout = self._layout
        return view_of(self, Layout(layout.shape[::-1], layout.strides[::-1], layout.offset))

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return clxp.matrix_transpose(self)

    def finish(self) -> Self:
        """Evaluate the array and wait for it."""
        storages.finish(self._storage)
        return self

    def to_device(self, device: DeviceLike, /, *, stream: Any = None) -> Array:
        """Return the array on `device`: itself if it is there already, else a view or a copy.

        Another queue on the same context and hardware gets a view, and events order the work.
        """
        if stream is not None:
            raise ValueError("stream must be None; pass a pyopencl queue as the device instead")
        target = Device(device)
        return self if target is self.device else alike(self, clxp.asarray(self, device=target))

    @property
    def events(self) -> list[Event]:
        """The pyopencl events after which the array has its values. Asking queues its work."""
        return [ready(self._storage)]

    def add_event(self, event: Event, /) -> None:
        """Make all later work on the array wait for a pyopencl event. The host does not wait."""
        depend_on(self._storage, check_event(self.device._backend, event))

    def map_to_host(self) -> AbstractContextManager[NDArray[Any]]:
        """Lend the array to a `with` block as a NumPy view, to read or to write.

        Shared and host memory, and all memory of a CPU device, is mapped without a copy. After the
        block the view is read-only and may be stale. A slice that was taken inside the block keeps
        the array mapped for as long as it lives.
        """
        return clxp._to_numpy.map_to_host(self)

    def item(self, *index: Any) -> Any:
        """Return the only element as a Python scalar, or that at a flat index or at several."""
        if index:
            key = index[0] if len(index) == 1 else index
            return (self[key] if isinstance(key, tuple) else self.flat[key]).item()
        if self.size != 1:
            raise ValueError(f"item() needs exactly one element, got shape {self.shape}")
        return storages.item(self._storage, self._layout.offset)

    def is_integer(self) -> bool:
        """Tell whether a 0-d array holds a whole number."""
        return float(self).is_integer()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python scalars."""
        return clxp.asnumpy(self).tolist()

    def _scalar(self, kind: str) -> Any:
        if self._layout.shape:
            raise TypeError(f"only a 0-d array converts to {kind}, got shape {self.shape}")
        return storages.item(self._storage, self._layout.offset)

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(storages.item(self._storage, self._layout.offset))

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __bytes__(self) -> bytes:
        """Without this, `bytes` would take each element of a vector for one byte."""
        is_count = not self.ndim and self.dtype.kind in "iu"
        return bytes(int(self)) if is_count else self.tobytes()

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array converts to an index, got {self.dtype}")
        return int(self._scalar("an index"))

    def __round__(self, ndigits: SupportsIndex | None = None) -> Any:
        """Return `clxp.round(self, ndigits)`, or without `ndigits` a Python integer."""
        return round(self._scalar("int")) if ndigits is None else clxp.round(self, ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __hash__(self) -> int:
        """Only a scalar has a hash, which is that of its number."""
        if not self._is_scalar:
            raise TypeError("unhashable type: 'clxp.Array'")
        return hash(self.item())

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[Any, int] | None = None,
        copy: bool | None = None,
    ) -> CapsuleType:
        """Return a DLPack capsule, for another library's `from_dlpack`."""
        return clxp._dlpack.export(
            self, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        """Return DLPack's type and number of the device whose memory holds the array."""
        return clxp._dlpack.device_of(self)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version {api_version!r} is not one of {', '.join(API_VERSIONS)}")
        return clxp

    def __len__(self) -> int:
        if not self._layout.shape:
            raise TypeError("a 0-d array has no length")
        return self._layout.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return clxp._items.iterate(self, len(self))

    def __contains__(self, value: Operand) -> bool:
        return bool(clxp.any(clxp.equal(self, value)))

    def __repr__(self) -> str:
        return clxp._printing.represented(self)

    def __str__(self) -> str:
        return clxp._printing.as_text(self)

    def __format__(self, spec: str) -> str:
        if spec and self.ndim:
            raise TypeError(f"only a 0-d array takes a format such as {spec!r}, got {self.shape}")
        return format(self.item(), spec) if spec else str(self)

    def __copy__(self) -> Array:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> Array:
        return self.copy("K")

    def __reduce_ex__(self, protocol: SupportsIndex, /) -> tuple[Any, ...]:
        if self._is_scalar:
            return getitem, (as_array(self), ())
        return clxp._pickling.reduce_array(self, int(protocol))

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self.nbytes

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return clxp._pickling.token_of(self)

    def __matmul__(self, other: Array, /) -> Array:
        return clxp.matmul(self, other) if type(other) is Array or _takes(other) else NotImplemented

    def __rmatmul__(self, other: Array, /) -> Array:
        return clxp.matmul(other, self) if type(other) is Array or _takes(other) else NotImplemented

    def __imatmul__(self, other: Array, /) -> Array:
        return clxp._products.matmul_in_place(self, other)

    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_invert")
    __neg__ = _unary("negative")
    __pos__ = _unary("positive")

    __eq__ = _comparing("equal", "__eq__")  # type: ignore[assignment]
    __ne__ = _comparing("not_equal", "__ne__")  # type: ignore[assignment]
    __lt__ = _binary("less")
    __le__ = _binary("less_equal")
    __gt__ = _binary("greater")
    __ge__ = _binary("greater_equal")

    __floordiv__ = _binary("floor_divide")
    __rfloordiv__ = _reflected("floor_divide")
    __ifloordiv__ = _in_place("floor_divide")

    __mod__ = _binary("remainder")
    __rmod__ = _reflected("remainder")
    __imod__ = _in_place("remainder")

    __pow__ = _binary("pow")
    __rpow__ = _reflected("pow")
    __ipow__ = _in_place("pow")

    __and__ = _binary("bitwise_and")
    __rand__ = _reflected("bitwise_and")
    __iand__ = _in_place("bitwise_and")

    __or__ = _binary("bitwise_or")
    __ror__ = _reflected("bitwise_or")
    __ior__ = _in_place("bitwise_or")

    __xor__ = _binary("bitwise_xor")
    __rxor__ = _reflected("bitwise_xor")
    __ixor__ = _in_place("bitwise_xor")

    __lshift__ = _binary("bitwise_left_shift")
    __rlshift__ = _reflected("bitwise_left_shift")
    __ilshift__ = _in_place("bitwise_left_shift")

    __rshift__ = _binary("bitwise_right_shift")
    __rrshift__ = _reflected("bitwise_right_shift")
    __irshift__ = _in_place("bitwise_right_shift")


Array.__module__ = "clxp"
provide(array=Array, takes=_takes)
PLAIN: Final = PYTHON_SCALARS | {Array}


def as_scalar(x: Array) -> Array:
    """Return `x`, a new result, as a scalar if it has no axes."""
    x._is_scalar = not x._layout.shape
    return x


def as_array(x: Array) -> Array:
    """Return the memory of `x` as an array that is no scalar, and whose views share it."""
    return wrap(x._storage, x._layout, x._writable) if x._is_scalar else x


def viewable(x: Array) -> Array:
    """Return `x`, or a copy of it if it is a scalar, for a view to be taken of its storage."""
    return view_of(x, x._layout) if x._is_scalar else x


def alike(x: Array, converted: Array) -> Array:
    """Return a copy or a cast of `x`, as a scalar if `x` is one."""
    return as_scalar(converted) if x._is_scalar else converted


def view_of(x: Array, layout: Layout) -> Array:
    """Return another layout of the storage of `x`. As in NumPy, that of a scalar is a copy."""
    if x._is_scalar:
        storage = clxp._results.copy_of(x)._storage
        writable = x._writable or not x.dtype.names  # NumPy's record is a view of its array.
        return wrap(storage, layout._replace(offset=0), writable, not layout.shape)
    return wrap(x._storage, layout, x._writable)
