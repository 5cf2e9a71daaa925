"""What one kernel computes, free of sizes, strides and scalar values.

An expression is a tuple of steps, each of which may use earlier ones by their number. An *access*
is one way of walking a buffer; its offset and strides are arguments of the kernel. Steps before a
`Reduce` run once per element of its input, steps after it once per element of its result. Several
in a row share one pass over the terms, and `Again` starts another.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from clxp._codegen.operations import ElementwiseOp, Loop, ReductionOp
from clxp._dtypes import DType

# No step is ever changed. They are not frozen, since that is slower to import and to construct.


@dataclass(unsafe_hash=True, repr=False)
class Load:
    dtype: DType
    buffer: int
    access: int


@dataclass(unsafe_hash=True, repr=False)
class Position:
    """The position that an access reaches, as a number. It touches no memory."""

    dtype: DType
    access: int


@dataclass(unsafe_hash=True, repr=False)
class Window:
    """The place in a buffer that an access reaches, as the first operand of a `WindowOp`."""

    dtype: DType
    buffer: int
    access: int


@dataclass(unsafe_hash=True, repr=False)
class Constant:
    """A scalar argument."""

    dtype: DType


@dataclass(unsafe_hash=True, repr=False)
class Apply:
    dtype: DType
    loop: Loop
    operands: tuple[int, ...]


@dataclass(unsafe_hash=True, repr=False)
class Part:
    """One result of an `Apply` that has several, by its place among the function's arguments."""

    dtype: DType
    operand: int
    place: int


@dataclass(unsafe_hash=True, repr=False)
class Reduce:
    dtype: DType
    op: ReductionOp
    accumulator: DType
    operand: int


@dataclass(unsafe_hash=True, repr=False)
class Nested:
    """A short reduction that one work-item makes alone. Its terms are the steps from `first` on."""

    dtype: DType
    op: ReductionOp
    accumulator: DType
    operand: int
    first: int
    terms: int
    #: How many work-items would share the terms in a kernel of its own, which fixes their order.
    lanes: int
    #: Each access of those steps, and its stride from term to term: 0 or 1.
    strides: tuple[tuple[int, int], ...]


@dataclass(unsafe_hash=True, repr=False)
class Again:
    """The start of another pass over the terms. It has no value, and its dtype is bool."""

    dtype: DType


@dataclass(unsafe_hash=True, repr=False)
class Store:
    dtype: DType
    buffer: int
    access: int
    operand: int


# The steps of generic kernels, which learn the rest from integer arguments called codes.


@dataclass(unsafe_hash=True, repr=False)
class AnyLoad:
    """A load of any dtype, a position or a scalar argument, converted to `dtype`."""

    dtype: DType
    buffer: int
    access: int


@dataclass(unsafe_hash=True, repr=False)
class AnyApply:
    """Any operation of a family, stored at once."""

    dtype: DType
    family: tuple[ElementwiseOp, ...]
    buffer: int
    access: int


Folding: TypeAlias = Reduce | Nested
Step: TypeAlias = (
    Load
    | Position
    | Window
    | Constant
    | Apply
    | Part
    | Folding
    | Again
    | Store
    | AnyLoad
    | AnyApply
)
Expression: TypeAlias = tuple[Step, ...]


def is_generic(expression: Expression) -> bool:
    return isinstance(expression[0], AnyLoad)


def with_buffers(expression: Expression) -> list[tuple[Step, int]]:
    """Return the steps that reach memory, each with the number of its buffer."""
    reaching = Load | Window | Store | AnyLoad | AnyApply
    return [(step, step.buffer) for step in expression if isinstance(step, reaching)]


def accesses_per_term(expression: Expression) -> set[int]:
    """Return the accesses that are made once per term of a reduction, and not once per result."""
    found, per_term = set(), True
    for step in expression:
        if isinstance(step, Reduce | Again):
            per_term = isinstance(step, Again)
        elif per_term and isinstance(step, Load | Position | Window | Store | AnyLoad):
            found.add(step.access)
    return found


def between_passes(expression: Expression) -> list[set[int]]:
    """Return, at each `Again`, the loaded or computed values of a term that are used later."""
    crossing: list[set[int]] = []
    made_in: dict[int, int] = {}
    per_term = True
    for number, step in enumerate(expression):
        if isinstance(step, Again):
            crossing.append(set())
        used = step.operands if isinstance(step, Apply) else [getattr(step, "operand", number)]
        for operand in made_in.keys() & used:
            for values in crossing[made_in[operand] :]:
                values.add(operand)
        if isinstance(step, Reduce | Again):
            per_term = isinstance(step, Again)
        elif per_term and isinstance(step, Load | Apply):
            made_in[number] = len(crossing)
    return crossing


def has_nested(expression: Expression) -> bool:
    return any(isinstance(step, Nested) for step in expression)


def has_passes(expression: Expression) -> bool:
    """Tell whether the terms of its reductions are visited more than once."""
    return any(isinstance(step, Again) for step in expression)


def ends_per_term(expression: Expression) -> bool:
    """Tell whether its last pass writes a value for each term, and reduces nothing."""
    return isinstance([step for step in expression if isinstance(step, Reduce | Again)][-1], Again)


def has_joint_state(expression: Expression) -> bool:
    """Tell whether its reductions need C names of their own: there are several, or passes."""
    return sum(isinstance(step, Folding | Again) for step in expression) > 1


def label(expression: Expression) -> str:
    """Name an expression for a profile."""
    names = [
        step.op.name if isinstance(step, Folding) else step.loop.name
        for step in expression
        if isinstance(step, Apply | Folding)
    ]
    if is_generic(expression):
        return f"generic {names[0] if names else 'elementwise'} -> {expression[-1].dtype}"
    names = names or ["copy"]
    shown = names if len(names) <= 8 else [*names[:4], f"({len(names) - 7} more)", *names[-3:]]
    return f"{' '.join(shown)} -> {expression[-1].dtype}"
