"""Buffers in host memory on NVIDIA's driver.

Given `ALLOC_HOST_PTR`, that driver keeps the buffer on the device, and copies all of it at every
map and unmap. Its `cl_nv_create_buffer` extension can really place one on the host, but pyopencl
does not wrap it.
"""

from __future__ import annotations

import ctypes
import os
from collections import defaultdict
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from functools import cached_property
from typing import Any, Final, cast

import pyopencl as cl

_LOCATION_HOST: Final = 1
_CREATE_BUFFER: Final = CFUNCTYPE(
    c_void_p, c_void_p, c_uint64, c_uint64, c_size_t, c_void_p, POINTER(c_int)
)


def loader() -> ctypes.CDLL:
    """Return the OpenCL library that pyopencl is linked to. Its handles belong to that one."""
    return ctypes.CDLL("OpenCL.dll" if os.name == "nt" else cl._cl.__file__)


class NvidiaHostPool:
    """Stands in for pyopencl's `MemoryPool`, which takes no allocator written in Python.

    It keeps one handle of each buffer and lends another. A buffer is idle again when OpenCL counts
    only the kept one.
    """

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._context = queue.context
        self._platform = queue.device.platform
        self._lent: list[cl.Buffer] = []
        self._idle: defaultdict[int, list[cl.Buffer]] = defaultdict(list)
        self._bytes_since_collection = 0
        self.active_bytes = 0
        self.managed_bytes = 0

    @staticmethod
    def serves(device: cl.Device) -> bool:
        return "cl_nv_create_buffer" in device.extensions

    def allocate(self, size: int) -> cl.Buffer:
        # Sizes keep four leading bits, so that similar ones share buffers.
        unit = 1 << max(size.bit_length() - 4, 0)
        size = -(-size // unit) * unit
        self._bytes_since_collection += size
        if 8 * self._bytes_since_collection >= self.active_bytes:
            self.collect()
        buffer = self._idle[size].pop() if self._idle[size] else self._create(size)
        self._lent.append(buffer)
        self.active_bytes += size
        return cast("cl.Buffer", cl.Buffer.from_int_ptr(buffer.int_ptr, retain=True))

    def free_held(self) -> None:
        self._idle.clear()
        self.managed_bytes = self.active_bytes

    def collect(self) -> None:
        """Find the buffers that have become idle."""
        lent, self._lent = self._lent, []
        for buffer in lent:
            if buffer.reference_count > 1:
                self._lent.append(buffer)
            else:
                self._idle[buffer.size].append(buffer)
                self.active_bytes -= buffer.size
        self._bytes_since_collection = 0

    @cached_property
    def _create_buffer(self) -> Any:
        find = loader().clGetExtensionFunctionAddressForPlatform
        find.argtypes, find.restype = [c_void_p, c_char_p], c_void_p
        return _CREATE_BUFFER(find(self._platform.int_ptr, b"clCreateBufferNV"))

    def _create(self, size: int) -> cl.Buffer:
        status = c_int()
        flags = int(cl.mem_flags.READ_WRITE)
        handle = self._create_buffer(
            self._context.int_ptr, flags, _LOCATION_HOST, size, None, ctypes.byref(status)
        )
        if not handle:
            raise MemoryError(f"clCreateBufferNV failed with status {status.value}")
        self.managed_bytes += size
        return cast("cl.Buffer", cl.Buffer.from_int_ptr(handle, retain=False))
