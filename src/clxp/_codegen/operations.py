"""The kinds of operation that a node can have, and how each is declared."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import Any, Final, NamedTuple, TypeAlias

from typing_extensions import override

from clxp import _dtypes
from clxp._dtypes import DType
from clxp._runtime.programs import ReleasableProgram

OPERAND_NAMES: Final = (*"abcdefgh", *[f"operand{place}" for place in range(8, 256)])

#: In place of a kind of dtype: float16, whose values reach an expression as their bits.
HALF_BITS: Final = "e"
#: The kinds of an operation that only moves values.
MOVABLE: Final = _dtypes.ANY + HALF_BITS + _dtypes.RECORD


class Cost(IntEnum):
    """The time of an operation, roughly, in units of one addition or load."""

    CHEAP = 1
    MEDIUM = 4
    HEAVY = 16
    #: A loop whose length is an argument.
    LOOP = 256


class Result(Enum):
    """The dtype of a result, given the dtype in which it is computed."""

    SAME = 0
    BOOL = 1
    REAL = 2


@dataclass(frozen=True)
class Calling:
    """A C expression that calls into `library`: names of files, each after those that it needs."""

    expression: str
    library: str


class PerLane(Calling):
    """Likewise, but over scalars, for functions that branch."""


@dataclass(frozen=True)
class Instance(Calling):
    """Likewise, with a copy of the last file for this operation alone, under these macros.

    There and in the expression, `OWN(name)` is a name of that copy.
    """

    macros: tuple[tuple[str, int | str], ...] = ()


class ElementwiseOp:
    """An elementwise operation: one C expression per set of dtype kinds.

    Expressions name their operands `a`, `b` and `c`, and may use the macros of `dtype.cl`.
    They must hold for scalars and vectors alike, unless wrapped in `PerLane`. Operands of a kind
    with no expression are computed in `fallback`, or else in the next wider kind that has one.
    Unless there is one for `HALF_BITS`, float16 is computed as float32 and rounded.

    A generic kernel holds all the operations of a `family`. One that brings much code names a
    family of its own, so that the others compile without it. None is for no family at all.
    """

    #: How many of its first operands are windows: places in stored memory, not values.
    windows = 0
    #: Whether it reads elements near its own, so that neighbours share what they read.
    reads_around = False
    writes = False
    #: Whether its operands are a position and scalars, and it has a function `<name>_packed` that
    #: makes four neighbours, from a multiple of four on, for less than each would cost alone.
    generates = False

    def __init__(
        self,
        name: str,
        arity: int,
        expressions: Mapping[str, str | Calling],
        *,
        result: Result = Result.SAME,
        cost: Cost = Cost.CHEAP,
        conditional: bool = False,
        refuses: str = "",
        fallback: DType | None = None,
        shows_nan_sign: bool = False,
        family: str | None = "",
    ) -> None:
        self.name = name
        self.arity = arity
        self.expressions = {kind: c for kinds, c in expressions.items() for kind in kinds}
        self.result = result
        self.cost = cost
        #: Whether the first operand is a bool that takes no part in promotion.
        self.conditional = conditional
        #: Kinds of dtype that are errors, although they could be computed as a wider kind.
        self.refuses = refuses
        self.fallback = fallback
        #: Whether the result can depend on the sign of a NaN, on which the tiers may disagree.
        self.shows_nan_sign = shows_nan_sign
        #: If not, it has kernels of its own on the generic tier, where only layouts are left open.
        self.has_family = family is not None
        self.loops: Final = _Loops(self)
        family = family or ("heavy" if cost is Cost.HEAVY else "light")
        #: The operations that share a generic kernel with this one, itself included.
        self.family = _FAMILIES.setdefault(family, []) if self.has_family else []
        self.family.append(self)

    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        """Return the dtypes of the operands and of the result, when computing in `dtype`."""
        first = _dtypes.bool_ if self.conditional else dtype
        outputs = {Result.BOOL: _dtypes.bool_, Result.REAL: _dtypes.real_of(dtype)}
        return (first,) + (dtype,) * (self.arity - 1), outputs.get(self.result, dtype)


class MixedOp(ElementwiseOp):
    """An operation with operands of several dtypes. None stands for the dtype of the loop."""

    def __init__(
        self,
        name: str,
        inputs: tuple[DType | None, ...],
        output: DType | None,
        call: str | Calling,
        cost: Cost = Cost.CHEAP,
    ) -> None:
        self._inputs, self._output = inputs, output
        super().__init__(name, len(inputs), {MOVABLE: call}, cost=cost, family=None)

    @override
    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        inputs = tuple([dtype if given is None else given for given in self._inputs])
        return inputs, dtype if self._output is None else self._output


class WindowOp(MixedOp):
    """An operation whose first operand is a window of the loop's dtype. `inputs` are the others.

    Its function in `window.cl` reads or `writes` at distances from there that it computes. `call`
    is for another's function. The first `tables` of the inputs are windows too.
    """

    def __init__(
        self,
        name: str,
        inputs: tuple[DType | None, ...],
        output: DType | None = None,
        *,
        cost: Cost = Cost.MEDIUM,
        writes: bool = False,
        call: str | Calling = "",
        tables: int = 0,
        reads_around: bool = False,
    ) -> None:
        self.windows, self.writes, self.reads_around = 1 + tables, writes, reads_around
        call = call or f"NAME(window_{name})({', '.join(OPERAND_NAMES[: 1 + len(inputs)])})"
        super().__init__(name, (None, *inputs), output, call, cost)


_FAMILIES: dict[str, list[ElementwiseOp]] = {}


class Loop:
    """An elementwise operation on one dtype."""

    __slots__ = ("code", "cost", "dtype", "has_family", "inputs", "name", "op", "output")

    def __init__(self, op: ElementwiseOp, dtype: DType) -> None:
        self.op = op
        self.name = op.name
        self.dtype = dtype
        self.inputs, self.output = op.signature(dtype)
        self.cost = op.cost * (4 if dtype.kind == "c" and op.cost > Cost.CHEAP else 1)
        self.has_family = op.has_family and dtype.kind != _dtypes.RECORD
        #: None if the loop rounds the result of the one for float32.
        self.code = op.expressions.get(HALF_BITS if dtype == _dtypes.float16 else dtype.kind)


class _Loops(dict[DType, Loop]):
    """An operation's loops by dtype. Those of records are made when first asked for."""

    def __init__(self, op: ElementwiseOp) -> None:
        super().__init__({d: Loop(op, d) for d in _dtypes.NUMBERS if d.kind in op.expressions})
        self._op = op

    def __missing__(self, dtype: DType) -> Loop:
        if dtype.kind not in self._op.expressions:
            raise KeyError(dtype)
        return self.setdefault(dtype, Loop(self._op, dtype))


@dataclass(frozen=True, eq=False)
class ReductionOp:
    """A reduction, whose file has a state and its functions as `_statistics/sum.cl` describes."""

    name: str
    file: str
    #: A bound on the state's size, in values of the accumulator's dtype.
    fields: int
    #: Whether the result is a position, counted in C order, instead of a value.
    indexed: bool = False
    defines: tuple[str, ...] = ()


class Fold(NamedTuple):
    """A reduction in one dtype, over the last `axes` axes of its operand."""

    op: ReductionOp
    dtype: DType
    axes: int
    #: Whether neighbours in the operand's memory order belong to the same result.
    along_rows: bool
    #: Whether this is a scan, which has a result after each term.
    running: bool = False

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def inputs(self) -> tuple[DType]:
        return (self.dtype,)

    @property
    def output(self) -> DType:
        return _dtypes.int64 if self.op.indexed else self.dtype


@dataclass(frozen=True)
class Update:
    """A value made of parts. Its operands are a base, then each region's positions and its values.

    A later region wins over an earlier one. If the regions cover everything, there is no base.
    """

    output: DType
    #: Whether it must change the memory of its base, which others can see. It then has no value.
    in_place: bool = False
    name = "update"


class Call(NamedTuple):
    """An operation whose kernels are written by hand. Its operands are stored before it runs.

    `function` gets the result's type, a list of the operands, and then `options`. It returns the
    result's buffer.
    """

    name: str
    output: DType
    function: Callable[..., Any]
    options: tuple[Hashable, ...] = ()
    #: Programs that it will launch, so that their builds can start with those of its neighbours.
    programs: tuple[ReleasableProgram, ...] = ()


Operation: TypeAlias = Loop | Fold | Update | Call

#: Copies its operand. Since operands are cast as they are read, this is also every cast.
COPY: Final = ElementwiseOp("copy", 1, {MOVABLE: "a"})
WHERE: Final = ElementwiseOp(
    "where",
    3,
    {
        _dtypes.REAL + HALF_BITS: "MASK(a) ? b : c",
        _dtypes.COMPLEX: "Z(MASK(a) ? b.x : c.x, MASK(a) ? b.y : c.y)",
        _dtypes.RECORD: "NAME(choose)(a, b, c)",
    },
    conditional=True,
)


def has_no_value(operation: Operation) -> bool:
    """Tell whether an operation only writes to memory that its operands have."""
    if isinstance(operation, Update):
        return operation.in_place
    return isinstance(operation, Loop) and operation.op.writes
