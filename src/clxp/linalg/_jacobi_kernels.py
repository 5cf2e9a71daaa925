"""Eigenvalues of Hermitian matrices, and singular values, for stacks of small square matrices."""

from __future__ import annotations

from typing import Final

from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, gpu_group_size, power_of_two_above
from clxp._dtypes import DType, real_of
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp.linalg._qr_kernels import STRIDED
from clxp.linalg._triangular_kernels import placed

_JACOBI: Final = Routine(
    ("_codegen/scalar.cl", "linalg/orthogonal.cl", "linalg/jacobi.cl"),
    (*STRIDED, "count", "side", "first"),
)

#: The largest side at which a work-item takes a whole matrix.
TINY_SIDE: Final = 4
_TINY_GROUP_SIZE: Final = 64
_LEAST_GROUP_SIZE: Final = 32
# Local memory for a row's share of the rotations and of the sorting, in elements.
_ELEMENTS_PER_ROW: Final = 8


@refitted
def diagonalise(pool: Pool, x: Stored, dtype: DType, hermitian: bool, bases: int) -> list[Buffer]:
    """Plan the sorted values of a three-dimensional stack, and this many stacks of vectors.

    Those are the eigenvectors, or U and Vh.
    """
    backend, a, (count, side, _) = pool.backend, Matrices(*x), x.layout.shape
    values = pool.allocate(count * side * real_of(dtype).itemsize)
    vectors = [pool.allocate(a.layout.size * dtype.itemsize) for _ in range(bases)]
    left, right = (vectors[0], vectors[-1]) if vectors else (None, None)
    tiny, matrices, scratch = side <= TINY_SIDE, 2 if hermitian else 3, None
    at_once = count
    if tiny:
        bound, group_size = side, min(_TINY_GROUP_SIZE, gpu_group_size(backend))
    else:
        bound = power_of_two_above(side)
        group_size = min(max(bound * bound // 4, _LEAST_GROUP_SIZE), gpu_group_size(backend))
        elements = bound * (matrices * (bound + 1) + _ELEMENTS_PER_ROW)
        if elements * dtype.itemsize > backend.limits.local_bytes:
            each_bytes = matrices * side * (side | 1) * dtype.itemsize
            at_once = min(count, max(backend.limits.buffer_bytes // each_bytes, 1))
            scratch = backend.pools["device"].allocate(at_once * each_bytes)
    kernels = _JACOBI.built_for(
        backend,
        dtype,
        GROUP_SIZE=group_size,
        HERMITIAN=int(hermitian),
        TINY=int(tiny),
        SIDE=bound,
        IN_SCRATCH=int(scratch is not None),
    )
    for first in range(0, count, at_once):
        kernels.launch(
            "jacobi",
            ceil_div(count, group_size) if tiny else min(at_once, count - first),
            group_size,
            [a.buffer, values, left, right, scratch],
            **placed(STRIDED, a),
            count=count,
            side=side,
            first=first,
        )
    return [values, *vectors]
