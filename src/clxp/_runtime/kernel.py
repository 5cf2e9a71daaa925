"""Launching a built kernel. The caller holds the lock, since a kernel's arguments are shared."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from functools import cache
from typing import Any, Final

from clxp import _compiled
from clxp._runtime import counters
from clxp._runtime.backend import Backend, Receipt
from clxp._runtime.memory import POOLED_BUFFER, Buffer, driver_allocations
from clxp._runtime.nvidia import loader
from clxp._runtime.programs import ReleasableProgram, ticks

_profiles: Final = counters.active.get


@cache
def _entry_points() -> list[int | None]:
    functions = loader().clSetKernelArg, loader().clEnqueueNDRangeKernel
    return [ctypes.cast(function, ctypes.c_void_p).value for function in functions]


class Kernel:
    """A built kernel that takes buffers and then one struct of other arguments."""

    __slots__ = ("_backend", "_by_value", "_direct", "_label", "_name", "_program", "_signature")

    def __init__(
        self,
        backend: Backend,
        program: ReleasableProgram,
        name: str,
        label: str,
        pointers: int,
        struct_bytes: int,
    ) -> None:
        """With `struct_bytes` zero the struct travels in a buffer, as one more pointer."""
        self._backend = backend
        self._label = label
        self._by_value = struct_bytes > 0
        self._program = program
        self._name = name
        self._signature = pointers + (not self._by_value), struct_bytes
        #: The key of its launcher among the program's kernels, if it calls the driver itself.
        self._direct = f"{name}, direct" if self._by_value and backend.launches_directly else None

    def launch(
        self,
        groups: int,
        group_size: int,
        buffers: Sequence[Buffer | None],
        struct: bytes,
        receipt: Receipt | None = None,
    ) -> None:
        backend, program = self._backend, self._program
        program.last_use = next(ticks)
        if self._direct is not None and not _profiles():
            launcher: Any = program.kernels.get(self._direct) or self._new_launcher()
            # If the driver refuses, pyopencl tries again, and has the words for the error.
            if launcher(groups, group_size, buffers, struct, receipt):
                backend.launches += 1
                if backend.launches >= backend.next_checkpoint:
                    backend.checkpoint()
                return
        kernel = program.kernels.get(self._name) or program.load_kernel(
            self._name, *self._signature
        )
        args = (*buffers, struct if self._by_value else backend.constants(struct))
        backend.launch(
            kernel, self._label, groups, group_size, args, [] if receipt is None else receipt
        )

    def _new_launcher(self) -> Any:
        program, backend = self._program, self._backend
        assert self._direct is not None
        # It has a kernel object of its own, since it remembers the arguments that it has set.
        kernel = program.new_kernel(self._name)
        launcher = _compiled.module("clxp._runtime.direct").Launcher(
            *_entry_points(),
            backend.queue,
            kernel,
            self._signature[0],
            POOLED_BUFFER,
            driver_allocations,
        )
        program.kernels[self._direct] = launcher
        return launcher
