"""The blocked Cholesky factorisation of a stack, with one launch per column of tiles."""

from __future__ import annotations

from typing import Final

from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div
from clxp._dtypes import DType
from clxp._linear_algebra.matmul_kernels import Matrices, multiply
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp.linalg._triangular_kernels import A_FIELDS, TILE_FILES, part, placed, tile_macros

_STEP: Final = Routine(
    (*TILE_FILES, "linalg/cholesky.cl"),
    (*A_FIELDS, "order", "block", "left", "down", "across", "diagonal_only"),
)

#: Up to this order the input is only read, whatever the tiles: there are at most two steps.
READ_ONLY_ORDER: Final = 32
_SMALL_TILE: Final = 16
# Steps update only a block of this many columns, and one product then updates the rest.
_BLOCK: Final = 512


@refitted
def factor_cholesky(
    backend: Backend, dtype: DType, work: Matrices, factors: Matrices, failed: Buffer
) -> None:
    """Write the lower factors of `work` to `factors`, a stack in C order or its transpose.

    Above `READ_ONLY_ORDER`, `work` is spoilt, and it may be `factors` itself. The int32 in `failed`
    is set if a matrix is not positive definite.
    """
    count, order, _ = work.layout.shape
    if order <= _SMALL_TILE:
        macros = tile_macros(backend, dtype, _SMALL_TILE)
    else:
        macros = tile_macros(backend, dtype)
    macros["BY_COLUMNS"] = int(factors.layout.strides[1] < factors.layout.strides[2])
    kernels, tile = _STEP.built_for(backend, dtype, **macros), macros["TILE"]
    fields = placed(A_FIELDS, work) | {"order": order, "block": _BLOCK}

    def step(left: int, across: int, diagonal_only: bool = False) -> None:
        down = ceil_div(order - left, tile)
        kernels.launch(
            "cholesky_step",
            count * down * across,
            macros["GROUP_SIZE"],
            [work.buffer, factors.buffer, failed],
            **fields,
            left=left,
            down=down,
            across=across,
            diagonal_only=diagonal_only,
        )

    for begin in range(0, order, _BLOCK):
        end = min(begin + _BLOCK, order)
        for left in range(begin, min(end, order - tile), tile):
            step(left, ceil_div(end - left, tile) if left > begin else 1)
        if end < order:
            panel = part(factors, end, order, begin, end)
            adjoint = Matrices(panel.buffer, panel.layout.permuted((0, 2, 1)), conjugate=True)
            rest = part(work, end, order, end, order)
            multiply(backend, dtype, panel, adjoint, rest, subtract=True, lower_only=True)
    step(0, 1, diagonal_only=True)
