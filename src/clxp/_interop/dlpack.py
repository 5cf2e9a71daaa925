"""DLPack, in both directions.

NumPy makes and consumes every capsule, so all deleters are C code that is safe on any thread and
at exit. What NumPy cannot say (an OpenCL buffer, a copy that it did not make) is written into its
tensor afterwards.
"""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from enum import Enum, IntEnum
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import CapsuleType

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.to_numpy import asnumpy, exported_view
from clxp._core.arguments import copy_mode, pool_of
from clxp._core.array import Array, view_of
from clxp._core.exports import end_export_after, export_buffer, holder_at
from clxp._core.results import copy_of
from clxp._layout import as_index
from clxp._runtime.device import Device, DeviceLike, Queue
from clxp._runtime.pyopencl_arrays import Export


class DLDeviceType(IntEnum):
    """The DLPack device types that a clxp array can have."""

    CPU = 1
    OPENCL = 4


class CopyRequiredError(BufferError, ValueError):
    """`copy=False` cannot be honoured. The standard names both of these errors for that."""


_HOST: Final = (DLDeviceType.CPU, 0)
_VERSION: Final = (1, 0)
_IS_COPIED: Final = 1 << 1


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("dtype", c_uint32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _Legacy(ctypes.Structure):
    _fields_ = (("tensor", _Tensor), ("manager", c_void_p), ("deleter", c_void_p))


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


# Prototypes of our own, since other libraries set the argument types of `ctypes.pythonapi`'s.
_is_capsule: Final = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer_in: Final = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _contents(capsule: object) -> _Legacy | _Versioned:
    """Return the struct in an unused capsule. It is valid for as long as the capsule lives."""
    if _is_capsule(capsule, b"dltensor_versioned"):
        return _Versioned.from_address(_pointer_in(capsule, b"dltensor_versioned"))
    if _is_capsule(capsule, b"dltensor"):
        return _Legacy.from_address(_pointer_in(capsule, b"dltensor"))
    raise BufferError(f"__dlpack__ must return an unused DLPack capsule, got {capsule!r}")


class _Holder(np.ndarray[Any, Any]):
    """The array that NumPy's tensor keeps alive, and that dies when its deleter is called."""

    source: Array


def _leased(view: NDArray[Any], x: Array, buffer: Export | None = None) -> _Holder:
    """Return `view` as an array whose death ends the export of `x` that has just begun."""
    holder = view.view(_Holder)
    holder.source = view_of(x, x._layout)
    if buffer is None:
        end_export_after(holder, x._storage, on_host=True)
    else:
        end_export_after(holder, x._storage, on_host=False, is_in_use=buffer.is_in_use)
    return holder


def _capsule_of(host: NDArray[Any], versioned: bool) -> CapsuleType:
    capsule = host.__dlpack__(max_version=_VERSION if versioned else None)
    if not host.size:
        _contents(capsule).tensor.data = None  # As DLPack's header asks.
    return capsule


def _stand_in(x: Array) -> NDArray[Any]:
    """Return a NumPy array with the shape, dtype and writability of `x`, over a single element."""
    host = np.ndarray(x.shape, x.dtype, bytearray(x.itemsize), 0, (0,) * x.ndim)
    host.flags.writeable = x._writable
    return host


def _host_capsule(x: Array, versioned: bool) -> CapsuleType:
    host = _leased(exported_view(x), x) if x.size else _stand_in(x)
    return _capsule_of(host, versioned)


def _opencl_capsule(x: Array, versioned: bool) -> CapsuleType:
    host, handle, offset = _stand_in(x), None, 0
    if x.size:
        buffer = export_buffer(x._storage)
        host = _leased(host, x, buffer)
        handle, offset = buffer.reveal(), x._layout.offset * x.itemsize
    capsule = _capsule_of(host, versioned)
    tensor = _contents(capsule).tensor
    tensor.data, tensor.byte_offset = handle, offset
    tensor.device_type, tensor.device_id = device_of(x)
    # NumPy may leave out the strides of an array with at most one element.
    if tensor.strides:
        for axis, stride in enumerate(x._layout.strides):
            tensor.strides[axis] = stride
    return capsule


def _pair(value: object, name: str) -> tuple[int, int]:
    if not isinstance(value, tuple) or len(value) != 2:
        raise TypeError(f"{name} must be a tuple of two integers, got {value!r}")
    first, second = [
        as_index(entry.value if isinstance(entry, Enum) else entry, f"each entry of {name}")
        for entry in value
    ]
    return first, second


def _check_stream(stream: object, target: tuple[int, int]) -> None:
    """An export waits for the device, which makes it safe on whichever queue is named."""
    if stream is None:
        return
    if target == _HOST:
        raise ValueError(f"stream must be None for an export to the CPU, got {stream!r}")
    if not isinstance(stream, Queue) and not (isinstance(stream, int) and stream == -1):
        raise ValueError(f"stream must be None, -1 or a pyopencl queue, got {stream!r}")


def device_of(x: Array) -> tuple[DLDeviceType, int]:
    """Return the CPU for memory that the host can address, else the OpenCL device."""
    pool = pool_of(x)
    if pool.host_visible:
        return _HOST
    hardware = pool.backend.queue.device
    # A sub-device is not in its platform's list.
    listed = hardware.platform.get_devices()
    return DLDeviceType.OPENCL, listed.index(hardware) if hardware in listed else 0


def export(
    x: Array,
    *,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[Enum | int, int] | None,
    copy: bool | None,
) -> CapsuleType:
    """Return the capsule for `x.__dlpack__`."""
    if x.dtype.kind == _dtypes.RECORD:
        raise BufferError(f"DLPack has no records; export a field or a view of {x.dtype} instead")
    copy = copy_mode(copy)
    versioned = max_version is not None and _pair(max_version, "max_version") >= _VERSION
    own = device_of(x)
    target = own if dl_device is None else _pair(dl_device, "dl_device")
    if target not in (own, _HOST):
        raise BufferError(
            f"cannot export to DLPack device {target}; the array is on {(int(own[0]), own[1])}, "
            "and the only other choice is the CPU, (1, 0)"
        )
    _check_stream(stream, target)

    obstacle = None
    if target != own:
        obstacle = f"the CPU cannot address the memory of {x.device}"
    elif not versioned and not x._writable:
        obstacle = "a capsule older than DLPack 1.0 cannot say that the array is read-only"
    if obstacle is None and not copy:
        return (_host_capsule if target == _HOST else _opencl_capsule)(x, versioned)
    if copy is False:
        raise BufferError(f"cannot export with copy=False: {obstacle}")

    if target == _HOST:
        capsule = _capsule_of(asnumpy(x), versioned)
    else:
        capsule = _opencl_capsule(copy_of(x), versioned)
    if versioned:
        _contents(capsule).flags |= _IS_COPIED
    return capsule


def _request(producer: Any, **keywords: Any) -> Any:
    try:
        return producer.__dlpack__(max_version=_VERSION, **keywords)
    except TypeError:
        # A producer from before the standard's 2023.12 revision, which never copies.
        return producer.__dlpack__()


def _source_of(capsule: object) -> Array | None:
    """Return the array behind a capsule, if that is one of clxp's own exports."""
    holder = holder_at(_contents(capsule).manager or 0)
    return holder.source if isinstance(holder, _Holder) else None


class _Offer:
    """A capsule in the form in which `np.from_dlpack` takes it."""

    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: object) -> Any:
        return self._capsule


def _received(producer: Any, copy: bool | None) -> Array | NDArray[Any]:
    """Return the producer's data: as the clxp array that it wraps, or else in host memory."""
    for method in ("__dlpack__", "__dlpack_device__"):
        if not hasattr(producer, method):
            raise AttributeError(
                f"from_dlpack needs an object with {method}, got {type(producer).__name__}; "
                "clxp.asarray takes scalars, sequences and buffers"
            )
    kind, _ = _pair(tuple(producer.__dlpack_device__()), "the result of __dlpack_device__")
    # The upload is a copy already, so copy=True asks the producer for none.
    keywords: dict[str, Any] = {"copy": False} if copy is False else {}
    if kind == DLDeviceType.OPENCL:
        source = _source_of(_request(producer, **keywords))
        if source is not None:
            return source
    if kind != DLDeviceType.CPU:
        keywords["dl_device"] = (int(DLDeviceType.CPU), 0)
    capsule = _request(producer, **keywords)
    if (source := _source_of(capsule)) is not None:
        return source
    try:
        host = np.from_dlpack(_Offer(capsule))
        _dtypes.canonical(host.dtype)
    except (BufferError, RuntimeError, TypeError) as error:
        advice = "" if kind == DLDeviceType.CPU else " (if it is on a device, move it to the CPU)"
        raise BufferError(
            f"cannot import this {type(producer).__name__}{advice}: {error}"
        ) from None
    return host


def from_dlpack(
    x: object, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """Return the data of `x`, an array of any library that supports DLPack.

    A clxp array stays on its device and shares its memory with the result. Anything else is copied
    to `device`, or else to the default device, unless `copy=False`. That needs host memory and a
    CPU device; the array then shares the memory, so no operation on it is deferred.
    """
    copy = copy_mode(copy)
    chosen = None if device is None else Device(device)
    data = view_of(x, x._layout) if isinstance(x, Array) else _received(x, copy)
    try:
        return asarray(data, device=chosen, copy=copy)
    except ValueError as error:
        if copy is not False:
            raise
        raise CopyRequiredError(str(error).replace("asarray", "from_dlpack")) from None
