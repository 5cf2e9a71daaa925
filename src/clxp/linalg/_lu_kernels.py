"""Blocked LU with partial pivoting of a stack, with one launch per strip of columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen.group_limits import GroupTooLargeError, limits_of, refitted
from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, log2, power_of_two_above
from clxp._dtypes import DType
from clxp._layout import Layout, dense
from clxp._linear_algebra.matmul_kernels import Matrices, multiply
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer
from clxp.linalg._triangular_kernels import (
    A_FIELDS,
    B_FIELDS,
    part,
    placed,
    solve_lower,
)

DETERMINANT_FILES: Final = (
    "_codegen/scalar.cl",
    "linalg/elimination.cl",
    "linalg/lu_determinant.cl",
)

_BLOCKED: Final = Routine(
    (*DETERMINANT_FILES, "linalg/lu_blocked.cl"),
    (
        *A_FIELDS,
        *B_FIELDS,
        "order",
        "count",
        "columns",
        "begin",
        "end",
        "first",
        "strips",
        "per_matrix",
    ),
)

# A strip is read once for each of its columns, so it should stay in the nearest cache.
_STRIP: Final = 8
_GATHERED_ROWS: Final = 16
# One group factors a whole strip, with about two rows for each work-item.
_SMALLEST_GROUP: Final = 64
_LARGEST_GROUP: Final = 1024
# While more than this is left, steps update only a block of columns, and a product does the rest.
_CHEAP_STEP_BYTES: Final = 40 << 20
_BLOCK: Final = 256


def work_layout(count: int, order: int, sides: int) -> Layout:
    """Return the layout in which matrices are factored, with their right-hand sides beside them."""
    return dense((count, order, order + sides), (0, 2, 1))


def _kernels(backend: Backend, dtype: DType, order: int) -> tuple[BuiltRoutine, int]:
    """Return the kernels and the size of their groups."""
    limits = limits_of(backend)
    # A bid for each work-item lies beside three squares and two rows.
    spare_bytes = limits.local_bytes - (3 * _STRIP + 2) * _STRIP * dtype.itemsize
    wanted = min(max(power_of_two_above(order) // 2, _SMALLEST_GROUP), _LARGEST_GROUP)
    group_size = 1 << log2(min(wanted, limits.group_size, spare_bytes // 8))
    if group_size < _GATHERED_ROWS:
        raise GroupTooLargeError(backend, group_size)
    return _BLOCKED.built_for(backend, dtype, GROUP_SIZE=group_size, STRIP=_STRIP), group_size


@refitted
def eliminate(
    backend: Backend,
    dtype: DType,
    a: Matrices,
    b: Matrices | None,
    work: Matrices,
    failed: Buffer | None,
) -> Buffer:
    """Fill `work` from `a` and `b`, reduce it to an upper triangle, and return the swaps.

    `work` has a `work_layout`. The int32 in `failed` is set if a matrix is singular.
    """
    count, order, columns = work.layout.shape
    kernels, group_size = _kernels(backend, dtype, order)
    swaps = backend.pools["device"].allocate(4 * count * order)
    across = ceil_div(columns, group_size // _GATHERED_ROWS)
    kernels.launch(
        "lu_gather",
        count * across * ceil_div(order, _GATHERED_ROWS),
        group_size,
        [a.buffer, b.buffer if b else None, work.buffer],
        **placed(A_FIELDS, a),
        **(placed(B_FIELDS, b) if b else {}),
        order=order,
        columns=columns,
        strips=across,
    )
    for begin in range(0, order, _BLOCK):
        left_bytes = count * (order - begin) * (columns - begin) * dtype.itemsize
        last = begin + _BLOCK >= order or left_bytes <= _CHEAP_STEP_BYTES
        end = columns if last else begin + _BLOCK
        for first in range(begin, min(end, order) + _STRIP, _STRIP):
            strips, swapped = 1, 0
            if first > begin:
                strips = max(ceil_div(end - first, _STRIP), 0)
                # Nothing reads the multipliers of the last block again, so they stay unswapped.
                swapped = 0 if last else first - _STRIP - begin + columns - end
            if groups := strips + ceil_div(swapped, group_size):
                kernels.launch(
                    "lu_step",
                    count * groups,
                    group_size,
                    [work.buffer, swaps, failed],
                    order=order,
                    columns=columns,
                    begin=begin,
                    end=end,
                    first=first,
                    strips=strips,
                    per_matrix=groups,
                )
        if last:
            break
        upper, lower = part(work, begin, end, end, columns), part(work, end, order, begin, end)
        solve_lower(backend, dtype, part(work, begin, end, begin, end), upper, unit=True)
        multiply(backend, dtype, lower, upper, part(work, end, order, end, columns), subtract=True)
    return swaps


def write_determinants(
    kernels: BuiltRoutine, group_size: int, a: Matrices, buffers: Sequence[Buffer | None]
) -> None:
    """Launch `lu_determinant` for the factors of `a`."""
    count, order, _ = a.layout.shape
    groups = ceil_div(count, group_size)
    kernels.launch("lu_determinant", groups, group_size, buffers, order=order, count=count)


@refitted
def blocked_determinants(
    backend: Backend, dtype: DType, a: Matrices, values: Buffer, logarithms: Buffer | None
) -> None:
    """Write the determinants to `values`; or, given `logarithms`, their signs and logarithms."""
    count, order, _ = a.layout.shape
    factors = backend.pools["device"].allocate(a.layout.size * dtype.itemsize)
    work = Matrices(factors, work_layout(count, order, 0))
    swaps = eliminate(backend, dtype, a, None, work, None)
    write_determinants(*_kernels(backend, dtype, order), a, [factors, swaps, values, logarithms])
