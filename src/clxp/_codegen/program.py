"""A kernel's source and arguments, and launches of it that are ready but for their data."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any, Final, ParamSpec

from clxp._codegen import expression as ex
from clxp._codegen.body import body
from clxp._codegen.c_types import (
    cl_file,
    component_type,
    defines,
    scalar_type,
    struct_code,
    struct_values,
)
from clxp._codegen.functions import functions, user_loops
from clxp._codegen.group_limits import GroupTooLargeError, exceeded_by, refitted
from clxp._codegen.tiling import Loops, ceil_div
from clxp._codegen.user_ops import units_source
from clxp._runtime.backend import Backend, Kernel
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram

_P = ParamSpec("_P")

_POINTER_BYTES: Final = 8
_MOST_PROGRAMS: Final = 4096
# Kernels add a tile or a chunk to an index, so 32-bit indices keep one bit spare.
_NARROW_INDEX_LIMIT: Final = 2**30


@dataclass(frozen=True)
class Template:
    """A `.cl` file with one kernel, and the names of the integers that steer it."""

    kernel: str
    style: str
    settings: tuple[str, ...]
    scratch: bool = False
    #: The file with the loops that fold a reduction's terms, and the one that runs them as a pass.
    folding: tuple[str, ...] = ()
    #: The settings that the kernel divides by.
    divisors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Spec:
    """All that the source of a kernel depends on."""

    template: Template
    expression: ex.Expression
    rank: int
    #: Per access, the stride between lanes: 0, 1 or `ANY_STRIDE`.
    strides: tuple[int, ...]
    wide_index: bool
    macros: tuple[tuple[str, int | str], ...]


def vector_width(backend: Backend) -> int:
    """Return the number of lanes that the backend's kernels compute on at once."""
    return 1 if backend.style == "gpu" else 16


def device_macros(backend: Backend) -> dict[str, int]:
    return {
        "ON_CPU": int(backend.is_cpu),
        "ON_POCL": int(backend.driver == "pocl"),
        "ON_NVIDIA": int(backend.driver == "nvidia"),
        "ON_OCLGRIND": int(backend.driver == "oclgrind"),
        "HAS_FLOAT64": int(backend.has_float64),
    }


def most_buffers(backend: Backend) -> int:
    """Return how many buffers an expression may name, leaving room for scratch and layout."""
    return backend.limits.argument_bytes // _POINTER_BYTES - 2


def needs_wide_index(backend: Backend, *parts: Loops) -> bool:
    """Tell whether a count of any part's elements, or a position, may not fit 32 bits."""
    if backend.style == "cpu":
        return True
    reach = [
        sum(abs(s[k]) * n for part in parts for n, s in part) for k in range(len(parts[0][0][1]))
    ]
    return max(*reach, *(count(part) for part in parts)) >= _NARROW_INDEX_LIMIT


def inverse(divisor: int) -> int:
    """Return the factor that stands for a division in `DIVIDE`, with the bits of an int."""
    return ceil_div(1 << 31 + (divisor - 1).bit_length(), divisor) - (1 << 32)


def count(loops: Loops) -> int:
    total = 1
    for length, _ in loops:
        total *= length
    return total


def padded(loops: Loops, rank: int, accesses: int) -> Loops:
    """Add outer loops of length one."""
    return [(1, (1,) * accesses)] * (rank - len(loops)) + loops


class Program:
    """One kernel of one backend. It is built when it first runs."""

    def __init__(self, backend: Backend, spec: Spec) -> None:
        self.backend = backend
        self.spec = spec
        #: What running on generic kernels instead has cost, and how often; kept by the caller.
        self.heat = 0.0
        self.generic_runs = 0
        steps = spec.expression
        self._scalars = [
            (n, s.dtype) for n, s in enumerate(steps) if isinstance(s, ex.Constant | ex.AnyLoad)
        ]
        accesses = len(spec.strides)
        self._codes = accesses if ex.is_generic(steps) else 0
        integers = len(spec.template.settings) + spec.rank * (1 + accesses) + self._codes
        integers += 0 if spec.wide_index else len(spec.template.divisors) + spec.rank
        #: The first part of the argument struct depends on the layout, the second on the call.
        self.fixed = struct.Struct(f"@{integers}{'q' if spec.wide_index else 'i'}0q")
        scalars = "".join(struct_code(dtype) for _, dtype in self._scalars)
        self._varying = struct.Struct(f"@{accesses}q{scalars}0q")
        #: The place among a call's arguments of each scalar that `struct` cannot pack, last first.
        self._compound = [
            (place, dtype)
            for place, (_, dtype) in enumerate(self._scalars, accesses)
            if dtype.kind in "cV"
        ][::-1]
        #: Packs the second part from each access's offset and then the scalars.
        self.pack: Callable[..., bytes] = self._pack_parts if self._compound else self._varying.pack
        self._pointers = self._declare_pointers()
        self._pointer_count = len(self._pointers) + spec.template.scratch
        size = self.fixed.size + self._varying.size
        fits = size + _POINTER_BYTES * self._pointer_count <= backend.limits.argument_bytes
        self._struct_bytes = size if fits else 0

    def _declare_pointers(self) -> list[str]:
        # A map may write in place, so only a reduction's buffers are known to be distinct.
        qualifier = "restrict " if self.spec.template.scratch else ""
        pointers: dict[int, str] = {}
        for step in self.spec.expression:
            if isinstance(step, ex.Load | ex.AnyLoad | ex.AnyApply):
                const = "" if isinstance(step, ex.AnyApply) else "const "
                item = scalar_type(step.dtype) if isinstance(step, ex.Load) else "uchar"
                pointers.setdefault(step.buffer, f"__global {const}{item} *{qualifier}")
            elif isinstance(step, ex.Window | ex.Store):
                pointers[step.buffer] = f"__global {scalar_type(step.dtype)} *{qualifier}"
        return [f"{pointers[buffer]}b{buffer}" for buffer in range(len(pointers))]

    def _declare_arguments(self) -> str:
        fields = [f"INDEX {', '.join(self.spec.template.settings)}"]
        fields += ["INDEX shape[RANK]", "INDEX stride[RANK][ACCESSES]"]
        fields += ["INDEX code[ACCESSES]"] if self._codes else []
        if not self.spec.wide_index:
            divisors = (*self.spec.template.divisors, "shape[RANK]")
            fields += [f"int inverse_{name}" for name in divisors]
        fields += ["long offset[ACCESSES]"]
        for number, dtype in self._scalars:
            fields.append(f"{component_type(dtype)} s{number}{'[2]' if dtype.kind == 'c' else ''}")
        return "typedef struct {\n" + "".join(f"    {field};\n" for field in fields) + "} Args;\n"

    @property
    def source(self) -> str:
        spec, backend = self.spec, self.backend
        width = vector_width(backend)
        macros = {
            "WIDTH": width,
            **device_macros(backend),
            "INDEX": "long" if spec.wide_index else "int",
            "WIDE_INDEX": int(spec.wide_index),
            "RANK": spec.rank,
            "ACCESSES": len(spec.strides),
            "ARGS_BY_VALUE": int(self._struct_bytes > 0),
            "BUFFERS": ", ".join(self._pointers),
            "BUFFER_NAMES": ", ".join(f"b{n}" for n in range(len(self._pointers))),
            **dict(spec.macros),
        }
        units = [loop.function.unit for loop in user_loops(spec.expression)]
        parts = [
            *filter(None, [units_source(units)]),
            defines(macros),
            cl_file("_codegen/prelude.cl"),
            functions(spec.expression, width, backend),
            self._declare_arguments(),
            cl_file("_codegen/axes.cl"),
            body(spec.expression, spec.strides, width, macros, spec.template.folding),
            cl_file(f"_codegen/{spec.template.kernel}_{spec.template.style}.cl"),
        ]
        return "\n".join(parts)

    @cached_property
    def kernel(self) -> Kernel:
        name, label = self.spec.template.kernel, ex.label(self.spec.expression)
        held = ReleasableProgram(self.backend.compiler, self.source)
        in_groups = self.spec.template.style == "gpu"
        if in_groups and (allowed := exceeded_by(held.built(), self.backend)) is not None:
            raise GroupTooLargeError(self.backend, allowed)
        kernel = Kernel(self.backend, held, name, label, self._pointer_count, self._struct_bytes)
        self.needs_compiling = False
        return kernel

    @cached_property
    def fits(self) -> bool:
        """Whether the device can run the kernel in the groups that it was planned for."""
        try:
            return self.kernel is not None
        except GroupTooLargeError:
            return False

    @cached_property
    def needs_compiling(self) -> bool:
        return not self.backend.compiler.is_cached(self.source)

    def _pack_parts(self, *arguments: Any) -> bytes:
        parts = list(arguments)
        for place, dtype in self._compound:
            parts[place : place + 1] = struct_values(parts[place], dtype)
        return self._varying.pack(*parts)


def make_room(backend: Backend) -> None:
    """If there is no place for one more program, forget those that never ran, or else all."""
    if len(backend.programs) < _MOST_PROGRAMS:
        return
    built = {
        key: program
        for key, program in backend.programs.items()
        if not isinstance(program, Program) or "kernel" in vars(program)
    }
    backend.plans.clear()
    backend.programs.clear()
    if len(built) <= _MOST_PROGRAMS // 2:
        backend.programs.update(built)


def program_for(backend: Backend, spec: Spec) -> Program:
    program: Program | None = backend.programs.get(spec)
    if program is None:
        make_room(backend)
        program = backend.programs[spec] = Program(backend, spec)
    return program


class Launch:
    """The passes of one program over one layout."""

    #: Plans this launch anew. `replannable` sets it.
    replan: Callable[[], Launch]

    def __init__(
        self,
        program: Program,
        loops: Loops,
        codes: Sequence[int],
        passes: Sequence[tuple[int, dict[str, int]]],
        group_size: int,
        scratch_bytes: int = 0,
    ) -> None:
        """Each pass is a number of work-groups and the values of the template's settings."""
        self.program = program
        self.passes = len(passes)
        self._group_size = group_size
        self._scratch_bytes = scratch_bytes
        lengths = [n for n, _ in loops]
        layout = lengths + [s for _, strides in loops for s in strides] + [*codes]
        template = program.spec.template
        self._passes = []
        for groups, settings in passes:
            divisors = [settings[name] for name in template.divisors] + lengths
            inverses = () if program.spec.wide_index else map(inverse, divisors)
            steering = [settings[name] for name in template.settings]
            self._passes.append((groups, program.fixed.pack(*steering, *layout, *inverses)))

    def run(self, buffers: list[Buffer | None], arguments: Sequence[Any]) -> None:
        """The arguments are each access's offset and then the scalars."""
        try:
            kernel = self.program.kernel
        except GroupTooLargeError:
            kernel = self._refit()
        program = self.program
        varying = program.pack(*arguments)
        if program.spec.template.scratch:
            pool = program.backend.pools["device"]
            buffers = [
                *buffers,
                pool.allocate(self._scratch_bytes) if self._scratch_bytes else None,
            ]
        for groups, fixed in self._passes:
            kernel.launch(groups, self._group_size, buffers, fixed + varying)

    @refitted
    def _refit(self) -> Kernel:
        """Become the launch with groups that are small enough for its kernel."""
        smaller = self.replan()
        kernel = smaller.program.kernel
        vars(self).update(vars(smaller))
        return kernel


def replannable(plan: Callable[_P, Launch]) -> Callable[_P, Launch]:
    """Let the launches of `plan` adapt to the size of group that their kernel is allowed."""

    @wraps(plan)
    def planned(*args: _P.args, **kwargs: _P.kwargs) -> Launch:
        launch = plan(*args, **kwargs)
        launch.replan = partial(plan, *args, **kwargs)
        return launch

    return planned
