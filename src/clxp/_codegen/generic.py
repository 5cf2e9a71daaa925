"""Generic kernels: one operation per launch, chosen with its operands' dtypes at run time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen import expression as ex
from clxp._codegen.functions import POSITION_CODE, SCALAR_CODE
from clxp._codegen.operations import Fold, Loop
from clxp._dtypes import DType

#: A generic elementwise kernel has this many operands, whether its operation uses them or not.
OPERANDS: Final = 3

#: Besides a buffer of some dtype, what an operand can be.
POSITION: Final = POSITION_CODE
SCALAR: Final = SCALAR_CODE


def _loads(dtype: DType, count: int) -> list[ex.Step]:
    return [ex.AnyLoad(dtype, number, number) for number in range(count)]


@remembered
def _expression(operation: Loop | Fold) -> tuple[ex.Expression, int]:
    dtype = operation.dtype
    if isinstance(operation, Fold):
        reduce = ex.Reduce(operation.output, operation.op, dtype, 0)
        return (*_loads(dtype, 1), reduce, ex.Store(operation.output, 1, 1, 1)), 0
    members = [op for op in operation.op.family if dtype in op.loops]
    family = tuple(sorted(members, key=lambda op: op.name))
    apply = ex.AnyApply(dtype, family, OPERANDS, OPERANDS)
    return (*_loads(dtype, OPERANDS), apply), family.index(operation.op)


def generic_expression(
    operation: Loop | Fold, operands: Sequence[DType | int]
) -> tuple[ex.Expression, list[int]]:
    """Return the generic expression that can run `operation`, and the codes that make it do so."""
    expression, chosen = _expression(operation)
    codes = [kind if isinstance(kind, int) else _dtypes.NUMBERS.index(kind) for kind in operands]
    return expression, [*codes, chosen]
