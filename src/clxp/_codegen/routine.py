"""Kernels that are written by hand, and work on stored buffers."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from clxp import _dtypes
from clxp._codegen.c_types import cl_file, defines, in_dtype
from clxp._codegen.group_limits import GroupTooLargeError, exceeded_by
from clxp._codegen.program import device_macros, make_room
from clxp._codegen.recording import Planned, Slot, recorder_of, starts_of
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime import counters
from clxp._runtime.backend import Backend
from clxp._runtime.kernel import Kernel
from clxp._runtime.lock import locked
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram

# No kernel takes more than nine buffers.
_MOST_POINTER_BYTES: Final = 9 * 8
_BY_VALUE: Final = {"KERNEL_ARGS": "const Args given", "BIND_ARGS": "const Args *args = &given"}
_IN_A_BUFFER: Final = {
    "KERNEL_ARGS": "__global const Args *stored",
    "BIND_ARGS": "const Args given = *stored, *args = &given",
}


@dataclass(frozen=True, eq=False)
class Routine:
    """`.cl` files whose kernels each take buffers and then `const Args args`.

    `Args` is a struct with a `long` for each of `fields`. The files may use the macros of
    `prelude.cl` and `dtype.cl`, with scalar values unless the macro `WIDTH` is given.

    Every device has room for 23 fields. With more, a kernel's last parameter is `KERNEL_ARGS`, and
    its first statement is `BIND_ARGS`, which makes `args` a pointer.
    """

    files: tuple[str, ...]
    fields: tuple[str, ...]

    def built_for(self, backend: Backend, dtype: DType, **macros: int | str) -> BuiltRoutine:
        recorder = recorder_of(backend)
        backend, key = recorder.real if recorder else backend, (self, dtype, *macros.items())
        built: BuiltRoutine | None = backend.programs.get(key)
        if built is None:
            make_room(backend)
            built = backend.programs[key] = BuiltRoutine(backend, self, dtype, macros)
        if recorder and not recorder.waits:
            recorder.programs[built._program] = None
        elif built.exceeded is not None:
            raise GroupTooLargeError(backend, built.exceeded)
        return built


def may_build_ahead(backend: Backend) -> bool:
    """Tell whether a build's timing may decide what runs. Counts must not depend on it."""
    return backend.settings.fusion == "auto" and not counters.active.get()


@locked
def programs_of(
    backend: Backend, own: Planned, layouts: Sequence[Layout]
) -> tuple[ReleasableProgram, ...]:
    """Return the programs that a plan will launch, for a `Call`, and start their builds."""
    key = own, starts_of(layouts)
    programs: tuple[ReleasableProgram, ...] | None = backend.plans.get(key)
    if programs is None:
        backend.remember(key, programs := own.programs(key[1]), 1)
        if may_build_ahead(backend):
            jobs = [*backend.compiler.awaited, *map(ReleasableProgram.start, programs)]
            backend.compiler.awaited = [job for job in jobs if job and not job.is_done]
    return programs


class BuiltRoutine:
    """The kernels of a routine for one backend, dtype and set of macros."""

    def __init__(
        self, backend: Backend, routine: Routine, dtype: DType, macros: Mapping[str, int | str]
    ) -> None:
        assert dtype in _dtypes.ALL
        self._struct = struct.Struct(f"{len(routine.fields)}q")
        by_value = self._struct.size + _MOST_POINTER_BYTES <= backend.limits.argument_bytes
        self._struct_bytes = self._struct.size if by_value else 0
        passing = _BY_VALUE if by_value else _IN_A_BUFFER
        parts = [
            defines({"WIDTH": 1, **device_macros(backend), **passing, **macros}),
            cl_file("_codegen/prelude.cl"),
            f"typedef struct {{ long {', '.join(routine.fields)}; }} Args;",
            in_dtype(dtype, map(cl_file, ("_codegen/dtype.cl", *routine.files))),
        ]
        self._backend = backend
        self._dtype = dtype
        self._program = ReleasableProgram(backend.compiler, "\n".join(parts))
        self._zeros = dict.fromkeys(routine.fields, 0)
        self._kernels: dict[str, Kernel] = {}

    @cached_property
    def exceeded(self) -> int | None:
        """The size of work-group that it is allowed, if it needs more. This waits for its build."""
        return exceeded_by(self._program.built(), self._backend)

    def launch(
        self,
        name: str,
        groups: int,
        group_size: int,
        buffers: Sequence[Buffer | None],
        **fields: int,
    ) -> None:
        """Enqueue a kernel with the lock held, or record that. Fields not given are zero."""
        kernel, values = self._kernel(name, len(buffers)), (self._zeros | fields).values()
        first: object = buffers[0]
        if isinstance(first, Slot):
            first.recorder.add(kernel, (groups, group_size), buffers, self._struct, values)
        else:
            kernel.launch(groups, group_size, buffers, self._struct.pack(*values))

    def _kernel(self, name: str, pointers: int) -> Kernel:
        kernel = self._kernels.get(name)
        if kernel is None:
            label = f"{name} -> {self._dtype}"
            kernel = self._kernels[name] = Kernel(
                self._backend, self._program, name, label, pointers, self._struct_bytes
            )
        return kernel
