"""A kernel's source and arguments, and launches of it that are ready but for their data."""

from __future__ import annotations

import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial, wraps
from typing import Any, Final, ParamSpec, TypeVar

from typing_extensions import override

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
from clxp._dtypes import DType
from clxp._runtime.backend import Backend
from clxp._runtime.kernel import Kernel
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram
from clxp._runtime.workers import Job

_P = ParamSpec("_P")
_S = TypeVar("_S")
_G = TypeVar("_G", bound="Generated")

_POINTER_BYTES: Final = 8
_NAMED_DRIVERS: Final = ("pocl", "nvidia", "oclgrind")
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
    quirks = backend.quirks
    return {
        "ON_CPU": int(backend.is_cpu),
        **{f"ON_{name.upper()}": int(quirks.name == name) for name in _NAMED_DRIVERS},
        "PREFETCHES": int(quirks.prefetches and backend.is_cpu),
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


class ScalarPacker:
    """Packs a call's arguments as a struct: some `long` numbers, then scalars of these dtypes."""

    def __init__(self, numbers: int, dtypes: Sequence[DType]) -> None:
        codes = f"@{numbers}q{''.join(map(struct_code, dtypes))}"
        self._struct = struct.Struct(f"{codes}0q")
        self.size = self._struct.size
        #: The struct's last field, if it needs one: rusticl 22 does not count padding at the end.
        self.padding = [f"char padding[{gap}]"] if (gap := -struct.calcsize(codes) % 8) else []
        #: The place among the arguments of each scalar that `struct` cannot pack, last first.
        self._compound = [(n, d) for n, d in enumerate(dtypes, numbers) if d.kind in "cV"][::-1]
        self.pack: Callable[..., bytes] = self._in_parts if self._compound else self._struct.pack

    def _in_parts(self, *arguments: Any) -> bytes:
        parts = list(arguments)
        for place, dtype in self._compound:
            parts[place : place + 1] = struct_values(parts[place], dtype)
        return self._struct.pack(*parts)


def scalar_field(name: str, dtype: DType) -> str:
    return f"{component_type(dtype)} {name}{'[2]' if dtype.kind == 'c' else ''}"


def scalar_parts(dtype: DType) -> tuple[str, ...]:
    """Return what follows the name of a `scalar_field`, for each part that C can assign."""
    return ("[0]", "[1]") if dtype.kind == "c" else ("",)


def declare_struct(name: str, fields: Sequence[str]) -> str:
    return "typedef struct {\n" + "".join(f"    {field};\n" for field in fields) + f"}} {name};\n"


def declare_pointers(steps: Iterable[tuple[ex.Step, int]], qualifier: str = "") -> list[str]:
    """Return a kernel's parameters for buffers, given the steps that reach each by its number."""
    pointers: dict[int, str] = {}
    for step, buffer in steps:
        if isinstance(step, ex.Window | ex.Store):
            pointers[buffer] = f"__global {scalar_type(step.dtype)} *{qualifier}"
        else:
            const = "" if isinstance(step, ex.AnyApply) else "const "
            item = scalar_type(step.dtype) if isinstance(step, ex.Load) else "uchar"
            pointers.setdefault(buffer, f"__global {const}{item} *{qualifier}")
    return [f"{pointers[buffer]}b{buffer}" for buffer in range(len(pointers))]


def preamble(backend: Backend, expression: ex.Expression, macros: Mapping[str, object]) -> str:
    """Return the macros, types and functions that a kernel starts with."""
    width = vector_width(backend)
    units = [loop.function.unit for loop in user_loops(expression)]
    parts = [
        *filter(None, [units_source(units)]),
        defines({"WIDTH": width, **device_macros(backend), **macros}),
        cl_file("_codegen/prelude.cl"),
        functions(expression, width, backend),
    ]
    return "\n".join(parts)


class Generated(ABC):
    """One generated kernel of one backend. It is built from `start` on, or when it first runs."""

    def __init__(self, backend: Backend, name: str, label: str, pointers: int, size: int) -> None:
        """The kernel takes `pointers` buffers, and then a struct of `size` bytes."""
        self.backend = backend
        #: What running on generic kernels instead has cost; kept by the caller.
        self.heat = 0.0
        #: The bytes that they have moved since its build began; likewise.
        self.stand_in_bytes = 0
        fits = size + _POINTER_BYTES * pointers <= backend.limits.argument_bytes
        self.by_value = fits and not backend.quirks.misindexes_arguments
        self._described = name, label, pointers, size if self.by_value else 0

    @property
    @abstractmethod
    def source(self) -> str: ...

    @cached_property
    def _held(self) -> ReleasableProgram:
        return ReleasableProgram(self.backend.compiler, self.source)

    def start(self) -> Job | None:
        """Return its compile on a worker, or None if it needs none."""
        job = self._held.start()
        self.needs_compiling = False
        return job

    @cached_property
    def kernel(self) -> Kernel:
        built, in_groups = self._held.built(), self.backend.style == "gpu"
        if in_groups and (allowed := exceeded_by(built, self.backend)) is not None:
            raise GroupTooLargeError(self.backend, allowed)
        kernel = Kernel(self.backend, self._held, *self._described)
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
        """Whether it has no binary, and no compile has been started."""
        if self._held.is_cached():
            return False
        del self._held  # Most of these never get hot, and a source has tens of kB.
        return True


class Program(Generated):
    """The kernel of one expression."""

    def __init__(self, backend: Backend, spec: Spec) -> None:
        self.spec = spec
        steps, template, accesses = spec.expression, spec.template, len(spec.strides)
        #: The number and the dtype of each step that takes a scalar.
        self.scalars = [
            (n, s.dtype) for n, s in enumerate(steps) if isinstance(s, ex.Constant | ex.AnyLoad)
        ]
        self._codes = accesses if ex.is_generic(steps) else 0
        integers = len(template.settings) + spec.rank * (1 + accesses) + self._codes
        integers += 0 if spec.wide_index else len(template.divisors) + spec.rank
        #: The first part of the argument struct depends on the layout, the second on the call.
        self.fixed = struct.Struct(f"@{integers}{'q' if spec.wide_index else 'i'}0q")
        self.varying = ScalarPacker(accesses, [dtype for _, dtype in self.scalars])
        # A map may write in place, so only a reduction's buffers are known to be distinct.
        self._pointers = declare_pointers(ex.with_buffers(steps), "restrict " * template.scratch)
        pointers, size = len(self._pointers) + template.scratch, self.fixed.size + self.varying.size
        super().__init__(backend, template.kernel, ex.label(steps), pointers, size)

    def macros(self) -> dict[str, object]:
        spec = self.spec
        return {
            "INDEX": "long" if spec.wide_index else "int",
            "WIDE_INDEX": int(spec.wide_index),
            "RANK": spec.rank,
            "ACCESSES": len(spec.strides),
            "ARGS_BY_VALUE": int(self.by_value),
            "BUFFERS": ", ".join(self._pointers),
            "BUFFER_NAMES": ", ".join(f"b{n}" for n in range(len(self._pointers))),
            **dict(spec.macros),
        }

    def own_source(self) -> str:
        """Return what follows the preamble: the arguments, the expression and the template."""
        spec, template = self.spec, self.spec.template
        fields = [f"INDEX {', '.join(template.settings)}"]
        # rusticl 22 takes an array of arrays for one row when it works out a struct's size.
        fields += ["INDEX shape[RANK]", "struct { INDEX of[ACCESSES]; } stride[RANK]"]
        fields += ["INDEX code[ACCESSES]"] if self._codes else []
        if not spec.wide_index:
            fields += [f"int inverse_{name}" for name in (*template.divisors, "shape[RANK]")]
        fields += ["long offset[ACCESSES]"]
        fields += [scalar_field(f"s{number}", dtype) for number, dtype in self.scalars]
        width = vector_width(self.backend)
        parts = [
            declare_struct("Args", fields + self.varying.padding),
            cl_file("_codegen/axes.cl"),
            body(spec.expression, spec.strides, width, dict(spec.macros), template.folding),
            cl_file(f"_codegen/{template.kernel}_{template.style}.cl"),
        ]
        return "\n".join(parts)

    @property
    @override
    def source(self) -> str:
        return f"{preamble(self.backend, self.spec.expression, self.macros())}\n{self.own_source()}"


def make_room(backend: Backend) -> None:
    """If there is no place for one more program, forget those that never ran, or else all."""
    if len(backend.programs) < _MOST_PROGRAMS:
        return
    built = {
        key: program
        for key, program in backend.programs.items()
        if not isinstance(program, Generated) or "kernel" in vars(program)
    }
    backend.plans.clear()
    backend.programs.clear()
    if len(built) <= _MOST_PROGRAMS // 2:
        backend.programs.update(built)


def program_for(backend: Backend, spec: _S, make: Callable[[Backend, _S], _G]) -> _G:
    program: _G | None = backend.programs.get(spec)
    if program is None:
        make_room(backend)
        program = backend.programs[spec] = make(backend, spec)
    return program


@dataclass
class Launch:
    """The passes of one program over one layout."""

    program: Generated
    #: Each is a number of work-groups, and the part of the argument struct that never changes.
    passes: list[tuple[int, bytes]]
    group_size: int
    #: Packs the rest of the struct from a call's arguments.
    pack: Callable[..., bytes]
    #: Returns the buffer that the kernel takes after the caller's, if it takes one.
    own_buffer: Callable[[], Buffer | None] | None = None
    #: Plans this launch anew. `replannable` sets it.
    replan: Callable[[], Launch] = field(init=False)

    def built(self) -> Kernel:
        """Return the kernel. This launch may change for it."""
        try:
            return self.program.kernel
        except GroupTooLargeError:
            return self._refit()

    @refitted
    def _refit(self) -> Kernel:
        """Become the launch with groups that are small enough for its kernel."""
        smaller = self.replan()
        kernel = smaller.program.kernel
        vars(self).update(vars(smaller))
        return kernel


def launch_of(
    backend: Backend,
    spec: Spec,
    loops: Loops,
    codes: Sequence[int],
    passes: Sequence[tuple[int, dict[str, int]]],
    group_size: int,
    scratch_bytes: int = 0,
) -> Launch:
    """Each pass is a number of work-groups and the values of the template's settings."""
    program, template = program_for(backend, spec, Program), spec.template
    lengths = [n for n, _ in loops]
    layout = lengths + [s for _, strides in loops for s in strides] + [*codes]
    packed = []
    for groups, settings in passes:
        divisors = [settings[name] for name in template.divisors] + lengths
        inverses = () if spec.wide_index else map(inverse, divisors)
        steering = [settings[name] for name in template.settings]
        packed.append((groups, program.fixed.pack(*steering, *layout, *inverses)))

    def scratch() -> Buffer | None:
        return backend.pools["device"].allocate(scratch_bytes) if scratch_bytes else None

    pack = program.varying.pack
    return Launch(program, packed, group_size, pack, scratch if template.scratch else None)


def replannable(plan: Callable[_P, Launch]) -> Callable[_P, Launch]:
    """Let the launches of `plan` adapt to the size of group that their kernel is allowed."""

    @wraps(plan)
    def planned(*args: _P.args, **kwargs: _P.kwargs) -> Launch:
        launch = plan(*args, **kwargs)
        launch.replan = partial(plan, *args, **kwargs)
        return launch

    return planned
