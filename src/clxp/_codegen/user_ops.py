"""Operations that bring their own C, and the functions that apply that C to whole values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from clxp import _dtypes
from clxp._codegen.c_types import cl_file, tag
from clxp._codegen.operations import Cost, ElementwiseOp, Loop, ReductionOp
from clxp._dtypes import DType
from clxp._runtime.backend import Backend


class Role(Enum):
    """How a function uses one of its arguments."""

    VALUE = 0
    #: A pointer to stored memory, which the function only reads or may also write.
    READS = 1
    WRITES = 2
    #: A result that starts as zero, or as its operand.
    RESULT = 3
    UPDATE = 4

    @property
    def is_pointer(self) -> bool:
        return self in (Role.READS, Role.WRITES)

    @property
    def is_result(self) -> bool:
        return self in (Role.RESULT, Role.UPDATE)


class Argument(NamedTuple):
    dtype: DType
    role: Role


class Vectorised(NamedTuple):
    """Statements that do for 16 lanes what a function does for one. Argument k is `a{k}`."""

    statements: str
    needs_float64: bool
    #: Whether it calls a function that `pocl.cl` has to mend.
    wrong_on_pocl: bool


@dataclass(frozen=True)
class Unit:
    """C that stands at the top of a program, where it sees none of the engine's names."""

    source: str
    #: The `.cl` files that come before it, each only once in a program.
    libraries: tuple[str, ...]


class Function(NamedTuple):
    """A scalar function of a unit. It takes a pointer for each argument, its results first."""

    unit: Unit
    symbol: str
    arguments: tuple[Argument, ...]
    cost: int
    vectorised: Vectorised | None


class UserLoop(Loop):
    """A function as an operation.

    With one result it is a value like any other. Otherwise it `writes`, and its first operands
    are the places to which its results go.
    """

    __slots__ = ("function", "roles")

    def __init__(self, name: str, function: Function) -> None:
        self.function = function
        outputs = [a for a in function.arguments if a.role.is_result or a.role is Role.WRITES]
        writes = len(outputs) != 1 or outputs[0].role is Role.WRITES
        operands = [a for a in function.arguments if writes or a.role is not Role.RESULT]
        self.op = ElementwiseOp(name, len(operands), {}, shows_nan_sign=True, family=None)
        self.op.writes = writes
        self.name = name
        self.dtype = self.output = _dtypes.bool_ if writes else outputs[0].dtype
        self.inputs = tuple([_dtypes.computed_in(operand.dtype) for operand in operands])
        self.roles = tuple([operand.role for operand in operands])
        self.cost = function.cost
        self.has_family = False
        self.code = None

    @property
    def wrapper(self) -> str:
        """The name of the function that takes the operands, and returns a `{wrapper}_results`."""
        return f"{self.function.symbol}_all"

    @property
    def dtypes(self) -> set[DType]:
        return {_dtypes.computed_in(argument.dtype) for argument in self.function.arguments}


@dataclass(frozen=True, eq=False)
class UserReduction(ReductionOp):
    """A reduction whose state is one value."""

    identity: UserLoop = field(kw_only=True)
    combine: UserLoop = field(kw_only=True)


def has_effects(loop: Loop) -> bool:
    """Tell whether it matters how often an element is computed."""
    return isinstance(loop, UserLoop) and Role.WRITES in loop.roles


def units_source(units: Iterable[Unit]) -> str:
    distinct = list(dict.fromkeys(units))
    libraries = dict.fromkeys(name for unit in distinct for name in unit.libraries)
    return "".join([*map(cl_file, libraries), *(unit.source for unit in distinct)])


def _call(function: Function, lane: str) -> str:
    pointers = [
        f"a{k}" if role.is_pointer else f"s{k}[{lane}].words" if d.kind == "V" else f"s{k} + {lane}"
        for k, (d, role) in enumerate(function.arguments)
    ]
    return f"{function.symbol}({', '.join(pointers)});"


def _lane_by_lane(function: Function, tags: Sequence[str], width: int) -> list[str]:
    lines = []
    results = [k for k, argument in enumerate(function.arguments) if argument.role.is_result]
    for k, (_, role) in enumerate(function.arguments):
        if role is Role.RESULT:
            lines.append(f"s_{tags[k]} s{k}[WIDTH] = {{0}};")
        elif not role.is_pointer:
            spread = f"s{k}[0] = a{k}" if width == 1 else f"to_lanes_{tags[k]}(a{k}, s{k})"
            lines.append(f"s_{tags[k]} s{k}[WIDTH]; {spread};")
    if width == 1:
        lines.append(_call(function, "0"))
    else:
        # An idle lane may hold an index out of range, so it is not computed but copied.
        copies = " ".join(f"s{k}[l] = s{k}[first];" for k in results)
        hint = "LANE_LOOP" if function.cost < Cost.HEAVY else "UNROLL_BY(1)"
        lines += [
            "if (EXPECT(count == WIDTH, 1)) {",
            f"    {hint} for (int l = 0; l < WIDTH; ++l) {_call(function, 'l')}",
            "} else {",
            f"    for (int l = first; l < first + count; ++l) {_call(function, 'l')}",
            "    for (int l = 0; l < WIDTH; ++l)",
            f"        if (l < first || l >= first + count) {{ {copies} }}",
            "}",
        ]
    return lines + [f"r.r{k} = from_lanes_{tags[k]}(s{k});" for k in results]


def _can_run(code: Vectorised, backend: Backend) -> bool:
    if code.needs_float64 and not backend.has_float64:
        return False
    return not (code.wrong_on_pocl and backend.quirks.has_wrong_vector_math)


def wrapper_source(loop: UserLoop, width: int, backend: Backend) -> str:
    """Return the C that applies a loop's function to the `count` lanes from `first` on."""
    function, name = loop.function, loop.wrapper
    tags = [tag(_dtypes.computed_in(argument.dtype)) for argument in function.arguments]
    roles = [argument.role for argument in function.arguments]
    results = [k for k, role in enumerate(roles) if role.is_result]
    parameters = [
        f"__global s_{tags[k]} *a{k}" if role.is_pointer else f"v_{tags[k]} a{k}"
        for k, role in enumerate(roles)
        if role is not Role.RESULT
    ]
    if width > 1 and function.vectorised and _can_run(function.vectorised, backend):
        lines = [f"v_{tags[k]} a{k} = 0;" for k in results if roles[k] is Role.RESULT]
        lines += [function.vectorised.statements, *(f"r.r{k} = a{k};" for k in results)]
    else:
        lines = _lane_by_lane(function, tags, width)
    fields = "".join(f"v_{tags[k]} r{k}; " for k in results) or "char unused; "
    linkage = "OPAQUE" if function.cost >= Cost.HEAVY else "INLINE"
    head = f"{name}({', '.join([*parameters, 'int first', 'int count'])})"
    statements = "".join(f"    {line}\n" for line in [f"{name}_results r;", *lines, "return r;"])
    return (
        f"typedef struct IN_WORDS {{ {fields}}} {name}_results;\n"
        f"{linkage} {name}_results {head}\n{{\n{statements}}}\n"
    )
