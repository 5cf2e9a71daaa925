"""Blocked triangular solves, and what the factorisations share with them.

Every `Matrices` here has three axes: the stack, the rows and the columns.
"""

from __future__ import annotations

from typing import Final

from clxp._codegen.group_limits import limits_of, refitted
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, log2
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._linear_algebra.matmul_kernels import Matrices, multiply
from clxp._runtime.backend import Backend

A_FIELDS: Final = ("a_offset", "a_matrix", "a_row", "a_column")
B_FIELDS: Final = ("b_offset", "b_matrix", "b_row", "b_column")
TILE_FILES: Final = ("_codegen/scalar.cl", "linalg/elimination.cl", "linalg/triangular_tiles.cl")

_STEP: Final = Routine(
    (*TILE_FILES, "linalg/triangular.cl"),
    (*A_FIELDS, *B_FIELDS, "columns", "top", "end", "down", "across", "follows", "unit"),
)

_TILE: Final = 32
# With smaller tiles, the Cholesky factorisation would write to an input that it has not copied.
_LEAST_TILE: Final = 16
# A step that updates no more than this takes about as long as its launch.
_CHEAP_STEP_BYTES: Final = 1 << 23
_BLOCK: Final = 256


def placed(names: tuple[str, ...], x: Matrices) -> dict[str, int]:
    """Return the offset and strides of `x` as the fields `names`."""
    return dict(zip(names, (x.layout.offset, *x.layout.strides), strict=True))


def part(x: Matrices, top: int, bottom: int, left: int, right: int) -> Matrices:
    """Return the same rectangle of each matrix."""
    shape, strides, offset = x.layout
    offset += top * strides[1] + left * strides[2]
    return Matrices(x.buffer, Layout((shape[0], bottom - top, right - left), strides, offset))


def tile_macros(backend: Backend, dtype: DType, tile: int = _TILE) -> dict[str, int]:
    """Return the macros of `triangular_tiles.cl`, for tiles as large as `tile` if two fit."""
    while 2 * tile * (tile + 1) * dtype.itemsize > backend.limits.local_bytes:
        tile //= 2
    if tile < _LEAST_TILE:
        raise RuntimeError(
            f"factoring matrices of {dtype} needs more local memory "
            f"than the {backend.limits.local_bytes:,} bytes of {backend.name}"
        )
    side = min(tile // 2, 1 << log2(limits_of(backend).group_size) // 2)
    return {"TILE": tile, "SIDE": side, "GROUP_SIZE": side * side, "BY_COLUMNS": 0}


def solve_lower(backend: Backend, dtype: DType, a: Matrices, b: Matrices, *, unit: bool) -> None:
    """Overwrite `b` with the solution for the lower triangle of `a`, with ones on it if `unit`."""
    _substitute(backend, dtype, a, b, unit, upper=False)


def solve_upper(backend: Backend, dtype: DType, a: Matrices, b: Matrices) -> None:
    """Overwrite `b` with the solution for the upper triangle of `a`."""
    _substitute(backend, dtype, a, b, False, upper=True)


def _substitute(
    backend: Backend, dtype: DType, a: Matrices, b: Matrices, unit: bool, *, upper: bool
) -> None:
    """Solve block by block, and take each block out of the rest with one product."""
    _, order, columns = b.layout.shape
    block = order if b.layout.size * dtype.itemsize <= _CHEAP_STEP_BYTES else _BLOCK
    for done in range(0, order, block):
        own, rest = (done, min(done + block, order)), (done + block, order)
        if upper:
            own, rest = (order - own[1], order - done), (0, order - own[1])
        triangle, solved = part(a, *own, *own), part(b, *own, 0, columns)
        if upper:
            _solve_block(backend, dtype, _reversed(triangle, 1, 2), _reversed(solved, 1), unit)
        else:
            _solve_block(backend, dtype, triangle, solved, unit)
        if rest[0] < rest[1]:
            target = part(b, *rest, 0, columns)
            multiply(backend, dtype, part(a, *rest, *own), solved, target, subtract=True)


def _reversed(x: Matrices, *axes: int) -> Matrices:
    shape, strides, offset = x.layout
    offset += sum((shape[axis] - 1) * strides[axis] for axis in axes)
    strides = tuple(-stride if axis in axes else stride for axis, stride in enumerate(strides))
    return Matrices(x.buffer, Layout(shape, strides, offset))


@refitted
def _solve_block(backend: Backend, dtype: DType, a: Matrices, b: Matrices, unit: bool) -> None:
    macros = tile_macros(backend, dtype)
    kernels, tile = _STEP.built_for(backend, dtype, **macros), macros["TILE"]
    count, order, columns = b.layout.shape
    across = ceil_div(columns, tile)
    fields = placed(A_FIELDS, a) | placed(B_FIELDS, b)
    fields |= {"columns": columns, "end": order, "across": across, "unit": unit}
    for top in range(0, order, tile):
        down = ceil_div(order - top, tile) if top else 1
        kernels.launch(
            "triangular_step",
            count * down * across,
            macros["GROUP_SIZE"],
            [a.buffer, b.buffer],
            **fields,
            top=top,
            down=down,
            follows=top > 0,
        )
