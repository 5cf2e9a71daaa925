"""Building OpenCL C into kernels, once per machine, and bounding the memory that they hold."""

from __future__ import annotations

import re
import warnings
from itertools import count
from typing import Any, Final, TypeAlias
from weakref import ref

import numpy as np
import pyopencl as cl

from clxp._runtime import counters
from clxp._runtime.disk_cache import DiskCache

BuiltProgram: TypeAlias = cl.Program

# How many programs the drivers hold for the whole process. On Intel's CPU runtime one takes 2.8 MB
# if it was compiled, and 0.7 MB if it was loaded. Many are never needed again, so new ones get few
# places, and do not push out those that were released and have come back.
_MOST_NEW: Final = 32
_MOST_RETURNED: Final = 512
# How many binaries a compiler keeps if the disk cache does not take them. Each has tens of kB.
_MOST_UNSAVED: Final = 1024

#: Orders the uses of programs.
ticks: Final = count()


class BuildError(RuntimeError):
    """The driver could not build a program. `log` is what its compiler said."""

    def __init__(self, message: str, log: str = "") -> None:
        super().__init__(message)
        self.log = log


def _log_in(error: cl.Error) -> str:
    """Return the compiler's log, without what pyopencl says around it."""
    log = re.search(r"Build on <.*?>:\n(.*?)(\(options: .*)?\Z", str(error), re.DOTALL)
    return (log[1] if log else str(error)).strip()


class Compiler:
    """Builds programs for one device, through the disk cache."""

    def __init__(self, context: cl.Context, device: cl.Device, cache: DiskCache) -> None:
        self._context = context
        self._device = device
        self._cache = cache
        self._unsaved: dict[str, bytes] = {}
        self._options = "-w"
        # Intel's CPU runtime does not advertise correct rounding, yet honours the flag.
        if device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT or (
            device.type & cl.device_type.CPU and "Intel" in device.platform.name
        ):
            self._options += " -cl-fp32-correctly-rounded-divide-sqrt"
        # Oclgrind cannot run some of the intrinsics that LLVM's optimiser brings in.
        if "Oclgrind" in device.platform.name:
            self._options += " -cl-opt-disable"
        # A CPU driver compiles for the processor's instruction set, which its name may not reveal.
        target = f"{device.name} {device.native_vector_width_float}"
        self._identity = (device.platform.version, device.driver_version, target, self._options)

    def is_cached(self, source: str) -> bool:
        return self._cache.key(source, *self._identity) in self._cache

    def build(self, source: str) -> cl.Program:
        key = self._cache.key(source, *self._identity)
        binary = self._cache.load(key) or self._unsaved.get(key)
        if binary is not None:
            try:
                return self._build(self._context, [self._device], [binary])
            except cl.Error:
                pass  # The driver no longer takes its own binary, so it is built anew.
        try:
            program = self._build(self._context, source)
        except cl.Error as error:
            message = f"{self._device.name} could not build a kernel: {error}"
            raise BuildError(message, _log_in(error)) from None
        counters.count("compiles")
        position = program.get_info(cl.program_info.DEVICES).index(self._device)  # type: ignore[attr-defined]
        self._save(key, program.get_info(cl.program_info.BINARIES)[position])  # type: ignore[index]
        return program

    def _save(self, key: str, binary: bytes) -> None:
        self._cache.save(key, binary)
        if key not in self._cache:
            self._unsaved[key] = binary
            if len(self._unsaved) > _MOST_UNSAVED:
                del self._unsaved[next(iter(self._unsaved))]

    def _build(self, *origin: Any) -> cl.Program:
        # A program made from a handle bypasses pyopencl's own cache, which would double ours.
        program = cl.Program(cl._cl._Program(*origin))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            program.build(self._options, [self._device])
        return program


class ReleasableProgram:
    """A program that the driver holds only while it is among those used last.

    Nothing else keeps its driver objects, so plans may keep this. Use it with the lock held.
    """

    __slots__ = ("__weakref__", "_built", "_compiler", "_source", "kernels", "last_use")

    def __init__(self, compiler: Compiler, source: str) -> None:
        self._compiler = compiler
        self._source = source
        self._built: cl.Program | None = None
        #: Those that are ready to launch, by name.
        self.kernels: dict[str, Any] = {}
        self._load(_new, _MOST_NEW)

    def built(self) -> cl.Program:
        return self._built or self._load(_returned, _MOST_RETURNED)

    def load_kernel(self, name: str, pointers: int, struct_bytes: int) -> cl.Kernel:
        kernel = self.kernels[name] = make_kernel(self.built(), name, pointers, struct_bytes)
        return kernel

    def new_kernel(self, name: str) -> cl.Kernel:
        return cl.Kernel(self.built(), name)

    def _load(self, group: list[ref[ReleasableProgram]], most: int) -> cl.Program:
        built = self._compiler.build(self._source)
        held = [p for reference in group if (p := reference()) and p._built]
        held.sort(key=lambda program: program.last_use, reverse=True)
        for program in held[most - 1 :]:
            # A driver keeps what its queued launches need until they have run.
            program.kernels.clear()
            program._built = None
        self.last_use = next(ticks)
        group[:] = map(ref, [*held[: most - 1], self])
        self._built = built
        return built


# The references are weak, since a program keeps its context alive.
_new: Final[list[ref[ReleasableProgram]]] = []
_returned: Final[list[ref[ReleasableProgram]]] = []


def make_kernel(program: cl.Program, name: str, pointers: int, struct_bytes: int) -> cl.Kernel:
    """Return a kernel that takes `pointers` buffers and then, unless it is empty, one struct."""
    kernel = cl.Kernel(program, name)
    # Without declared types pyopencl takes ten times as long to set a struct.
    struct = [np.dtype((np.void, struct_bytes))] if struct_bytes else []
    kernel.set_scalar_arg_dtypes([None] * pointers + struct)
    return kernel
