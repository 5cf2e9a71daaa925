"""LU for matrices that fit in local memory: a group factors each, and a work-item solves each
right-hand side."""

from __future__ import annotations

from typing import Any, Final

from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, gpu_group_size, log2, power_of_two_above
from clxp._dtypes import DType
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer
from clxp.linalg._lu_kernels import DETERMINANT_FILES, write_determinants
from clxp.linalg._triangular_kernels import A_FIELDS, B_FIELDS, placed

_SMALL: Final = Routine(
    (*DETERMINANT_FILES, "linalg/lu_small.cl"),
    (*A_FIELDS, *B_FIELDS, "order", "count", "columns", "across", "log_width"),
)

_ORDERS: Final = (16, 32)
_GROUP_SIZE: Final = 128
#: From this many right-hand sides in all, a program is built for the exact order.
MANY_COLUMNS: Final = 1 << 14


def is_small(backend: Backend, dtype: DType, order: int) -> bool:
    """Tell whether matrices of this order take these kernels."""
    longest = _longest(order)
    fits = longest * (longest | 1) * dtype.itemsize <= backend.limits.local_bytes
    return order <= longest <= backend.limits.group_size and fits


def _longest(order: int) -> int:
    return _ORDERS[order > _ORDERS[0]]


def _group_size(backend: Backend) -> int:
    return min(_GROUP_SIZE, gpu_group_size(backend))


def _kernels(
    backend: Backend, dtype: DType, longest: int, specialised: bool = False, wide: bool = False
) -> BuiltRoutine:
    return _SMALL.built_for(
        backend,
        dtype,
        GROUP_SIZE=_group_size(backend),
        LONGEST=longest,
        SPECIALISED=int(specialised),
        WIDE=int(wide),
    )


@refitted
def factor_small(
    backend: Backend,
    dtype: DType,
    a: Matrices,
    factors: Buffer,
    origins: Buffer,
    failed: Buffer | None,
) -> Buffer:
    """Write the factors and the int32 origin of each of their rows, and return the swaps.

    The int32 in `failed` is set if a matrix is singular.
    """
    count, order, _ = a.layout.shape
    swaps, longest = backend.pools["device"].allocate(4 * count * order), _longest(order)
    buffers = [a.buffer, factors, origins, swaps, failed]
    _kernels(backend, dtype, longest).launch(
        "lu_small", count, longest, buffers, **placed(A_FIELDS, a), order=order
    )
    return swaps


@refitted
def plan_substitution(pool: Pool, factors: Stored, origins: Stored, *rest: Any) -> list[Buffer]:
    """Return the solutions in C order. `rest` is the right-hand sides, if any, and the dtype."""
    backend, dtype, b = pool.backend, rest[-1], Matrices(*rest[0]) if rest[1:] else None
    count, order, columns = (b or factors).layout.shape
    target = pool.allocate(count * order * columns * dtype.itemsize)
    group_size = _group_size(backend)
    width = min(power_of_two_above(columns), group_size)
    across = ceil_div(columns, width)
    if count * columns >= MANY_COLUMNS:
        kernels = _kernels(backend, dtype, order, specialised=True, wide=width == group_size)
    else:
        kernels = _kernels(backend, dtype, _longest(order))
    kernels.launch(
        "lu_substitute",
        ceil_div(count, group_size // width) * across,
        group_size,
        [factors.buffer, origins.buffer, b.buffer if b else None, target],
        **(placed(B_FIELDS, b) if b else {}),
        order=order,
        count=count,
        columns=columns,
        across=across,
        log_width=log2(width),
    )
    return [target]


@refitted
def small_determinants(
    backend: Backend, dtype: DType, a: Matrices, values: Buffer, logarithms: Buffer | None
) -> None:
    """Write the determinants to `values`; or, given `logarithms`, their signs and logarithms."""
    (count, order, _), allocate = a.layout.shape, backend.pools["device"].allocate
    factors = allocate(a.layout.size * dtype.itemsize)
    swaps = factor_small(backend, dtype, a, factors, allocate(4 * count * order), None)
    kernels = _kernels(backend, dtype, _longest(order))
    write_determinants(kernels, _group_size(backend), a, [factors, swaps, values, logarithms])
