"""The singular value decomposition, and what follows from it."""

from __future__ import annotations

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.host_libraries import from_host, host_call, shares_host
from clxp._core.arguments import pool_of, require_same_device
from clxp._core.array import Array
from clxp._core.results import constant, uninitialised
from clxp._elementwise.floating import conj, isnan
from clxp._elementwise.selection import where
from clxp._layout import broadcast_shapes, dense
from clxp._linear_algebra.products import matmul
from clxp._statistics import reductions
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._qr import Householder, suits_kernels
from clxp.linalg._stacks import (
    by_jacobi,
    flattened,
    identities,
    restacked,
    suits_jacobi,
    where_finite,
)

# No column is this many times longer than its largest element, so after division R is finite.
_HEADROOM: Final = 2.0**32
# Where singular values cluster, rotations converge sooner and round less on R than on the matrix.
_LARGEST_UNREDUCED: Final = 8


class SVDResult(NamedTuple):
    """`U` has orthonormal columns, `S` descends, and `Vh` has orthonormal rows."""

    U: Array
    S: Array
    Vh: Array


def _by_lapack(x: Array, vectors: bool, full: bool) -> tuple[list[Array], bool]:
    def routine(a: NDArray[Any]) -> list[NDArray[Any]]:
        if not vectors:
            return [np.linalg.svd(a, compute_uv=False)]
        u, s, vh = np.linalg.svd(a, full_matrices=full)
        return [s, u, vh]

    with host_call(x) as (a,):
        s, *bases = where_finite(routine, a)
    pool = pool_of(x)
    parts = [from_host(s, _dtypes.real_of(x.dtype), pool)]
    return parts + [from_host(basis, x.dtype, pool) for basis in bases], bool(np.isnan(s).any())


def _attempt(x: Array, vectors: bool, full: bool) -> tuple[list[Array], bool]:
    """Return S, or S, U and Vh, of a stack that is not empty, and whether S holds NaN."""
    (count, rows, columns), pool = x.shape, pool_of(x)
    if rows < columns:
        (s, *bases), has_nan = _attempt(x.mT, vectors, full)
        return [s, *[basis.mT for basis in reversed(bases)]], has_nan
    width = 0 if not vectors else rows if full else columns
    small = suits_jacobi(count, columns, pool)
    if small:
        reduces = rows > columns or columns > _LARGEST_UNREDUCED
    else:
        # On a CPU, LAPACK gains nothing from a core that is nearly as large as the matrix.
        reduces = rows >= 2 * columns if shares_host(pool) else rows > columns
    factors = Householder(x, width) if reduces and suits_kernels(x, width) else None
    core = x if factors is None else factors.r
    failed: bool | None
    if small and core.shape[1] == columns:
        parts, failed = by_jacobi("svd", core, hermitian=False, vectors=vectors), None
    else:
        parts, failed = _by_lapack(core, vectors, full)
    if factors is not None and vectors:
        parts[1] = factors.q(parts[1])
    return parts, bool(reductions.any(isnan(parts[0]))) if failed is None else failed


def _decompose(function: str, x: Array, *, vectors: bool, full: bool = False) -> list[Array]:
    """Return S, or S, U and Vh."""
    *stack, rows, columns = x.shape
    if not x.size:
        pool, least = pool_of(x), min(rows, columns)
        s = uninitialised(_dtypes.real_of(x.dtype), dense((*stack, least)), pool)
        shapes = [(rows, rows), (columns, columns)] if full else [(rows, least), (least, columns)]
        return [s, *[identities((*stack, *shape), x.dtype, pool) for shape in shapes if vectors]]
    flat = flattened(x)
    parts, failed = _attempt(flat, vectors, full)
    if failed:
        if reductions.any(isnan(flat)):
            raise LinAlgError(f"{function}: SVD did not converge, because the input holds NaN")
        # What is left is an infinite element, or an R that overflowed.
        ones = constant(1, parts[0].dtype, dense((1, 1)), pool_of(x))
        scale = where(isnan(parts[0][:, :1]), _HEADROOM, ones)
        parts, _ = _attempt(flat / scale[:, :, None], vectors, full)
        parts[0] = parts[0] * scale
    return [restacked(part, x) for part in parts]


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """Return `U`, `S` and `Vh` such that `x` is the sum of `S[k] * outer(U[:, k], Vh[k])`.

    With `full_matrices`, `U` and `Vh` are square. NaN in `x` raises `LinAlgError`; a matrix with an
    infinite element gives NaN.
    """
    s, u, vh = _decompose(
        "svd", floating_matrices("svd", x), vectors=True, full=bool(full_matrices)
    )
    return SVDResult(u, s, vh)


def svdvals(x: Array, /) -> Array:
    """Return the singular values, largest first. NaN in `x` raises `LinAlgError`."""
    return _decompose("svdvals", floating_matrices("svdvals", x), vectors=False)[0]


def _tolerance(function: str, x: Array, rtol: float | Array | None) -> float | Array:
    """Return `rtol` in a form that multiplies singular values."""
    if rtol is None:
        return max(x.shape[-2:]) * float(np.finfo(x.dtype).eps)
    if isinstance(rtol, Array) and rtol.dtype.kind != "c":
        require_same_device(pool_of(x), pool_of(rtol))
        try:
            broadcast_shapes([x.shape[:-2], rtol.shape])
        except ValueError:
            raise ValueError(
                f"{function}: rtol of shape {rtol.shape} does not fit a stack of shape {x.shape}"
            ) from None
        return rtol[..., None]
    number = _dtypes.python_scalar(rtol)
    if number is None or isinstance(number, complex):
        got = f"an array of {rtol.dtype}" if isinstance(rtol, Array) else type(rtol).__name__
        raise TypeError(f"{function}: rtol must be a real number or a real clxp array, got {got}")
    return float(number)


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """Count the singular values above `rtol` times the largest; by default `max(M, N) * eps`."""
    x = floating_matrices("matrix_rank", x)
    tolerance = _tolerance("matrix_rank", x, rtol)
    (s,) = _decompose("matrix_rank", x, vectors=False)
    return reductions.count_nonzero(s > s[..., :1] * tolerance, axis=-1)


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """Return the pseudo-inverse, from the singular values that `matrix_rank` counts."""
    x = floating_matrices("pinv", x)
    tolerance = _tolerance("pinv", x, rtol)
    s, u, vh = _decompose("pinv", x, vectors=True)
    weights = where(s > s[..., :1] * tolerance, 1 / s, 0)[..., None, :]
    if x.dtype.kind == "c":
        u, vh = conj(u), conj(vh)
    return matmul(vh.mT * weights, u.mT)
