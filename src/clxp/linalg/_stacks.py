"""What the factorisations share: they work on stacks of exactly three dimensions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.host_libraries import from_host, host_call, shares_host
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import launched
from clxp._core.results import copy_of, positions
from clxp._dtypes import DType
from clxp._layout import Shape, dense
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Pool
from clxp.linalg import _jacobi_kernels

HostRoutine: TypeAlias = Callable[[NDArray[Any]], Sequence[NDArray[Any]]]

#: The fewest matrices for which a kernel beats LAPACK on a CPU.
CPU_LEAST_COUNT: Final = 64
# One group works on a matrix, so larger ones pay only when there are several.
_GPU_LONE_SIDE, _GPU_STACKED_SIDE, _GPU_LEAST_COUNT = 32, 128, 8


def flattened(x: Array) -> Array:
    """Return the matrices of `x` along one axis."""
    return x if x.ndim == 3 else reshape(x, (prod(x.shape[:-2]), *x.shape[-2:]))


def restacked(flat: Array, x: Array) -> Array:
    """Return a result for `flattened(x)` with the leading axes of `x`."""
    return reshape(flat, (*x.shape[:-2], *flat.shape[1:]))


def identities(shape: Shape, dtype: DType, pool: Pool) -> Array:
    """Return a stack of matrices with ones on the diagonal, in C order."""
    return copy_of(positions((-1, 1), dense(shape[-2:]), pool) == 0, dtype, dense(shape))


def on_host(routine: HostRoutine, x: Array, dtypes: Sequence[DType]) -> list[Array]:
    """Return the results of a NumPy routine, as arrays of `dtypes`."""
    with host_call(x) as (a,):
        results = routine(a)
    return [from_host(r, dtype, pool_of(x)) for r, dtype in zip(results, dtypes, strict=True)]


def where_finite(routine: HostRoutine, a: NDArray[Any]) -> Sequence[NDArray[Any]]:
    """Run `routine`, with NaN for each matrix that is not finite: on those LAPACK may never end."""
    finite = np.isfinite(a)
    if finite.all():
        return routine(a)
    good = finite.all(axis=(1, 2))
    results = routine(np.where(good[:, None, None], a, 0))
    for result in results:
        result[~good] = np.nan
    return results


def suits_jacobi(count: int, side: int, pool: Pool) -> bool:
    """Tell whether a stack of square matrices is diagonalised by kernels, or else by LAPACK."""
    if shares_host(pool):
        return side <= _jacobi_kernels.TINY_SIDE and count >= CPU_LEAST_COUNT
    return side <= (_GPU_STACKED_SIDE if count >= _GPU_LEAST_COUNT else _GPU_LONE_SIDE)


def by_jacobi(name: str, x: Array, *, hermitian: bool, vectors: bool) -> list[Array]:
    """Return the values of square matrices, then their eigenvectors or their U and Vh."""
    bases = [(x.dtype, dense(x.shape))] * (2 - hermitian) * vectors
    results = [(_dtypes.real_of(x.dtype), dense(x.shape[:2])), *bases]
    return launched(name, _jacobi_kernels.diagonalise, [x], results, x.dtype, hermitian, len(bases))
