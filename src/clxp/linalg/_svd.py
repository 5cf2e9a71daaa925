"""The singular value decomposition, and what follows from it."""

from __future__ import annotations

from typing import Any, Final, Literal, NamedTuple, overload

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.host_libraries import from_host, host_call, shares_host
from clxp._conversion.operands import Values, array_of, beside
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant, uninitialised
from clxp._elementwise.floating import isnan
from clxp._elementwise.selection import where
from clxp._indexing.take import take_along_axis
from clxp._layout import broadcast_shapes, dense
from clxp._linear_algebra.products import matmul
from clxp._linear_algebra.vectors import conjugate
from clxp._sorting.sorts import argsort, sort
from clxp._statistics import reductions
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._eigen import eigh, eigvalsh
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
    # LAPACK can give a singular value of -0.
    parts = [from_host(np.abs(s), _dtypes.real_of(x.dtype), pool)]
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


def _from_eigenvalues(x: Array, vectors: bool) -> list[Array]:
    """Return S, or S, U and Vh, of Hermitian matrices."""
    if not vectors:
        return [sort(abs(eigvalsh(x)), descending=True)]
    values, basis = eigh(x)
    order = argsort(abs(values), descending=True)
    values = take_along_axis(values, order, axis=-1)
    u = take_along_axis(basis, order[..., None, :], axis=-1)
    return [abs(values), u, conjugate(where(values[..., None, :] < 0, -u, u)).mT]


def _singular(
    function: str, x: Array, hermitian: bool, *, vectors: bool, full: bool = False
) -> list[Array]:
    if hermitian:
        return _from_eigenvalues(x, vectors)
    return _decompose(function, x, vectors=vectors, full=full)


@overload
def svd(
    a: Values, full_matrices: bool = True, compute_uv: Literal[True] = True, hermitian: bool = False
) -> SVDResult: ...
@overload
def svd(
    a: Values, full_matrices: bool, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...
@overload
def svd(
    a: Values, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...
def svd(
    a: Values, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """Return `U`, `S` and `Vh` such that `a` is the sum of `S[k] * outer(U[:, k], Vh[k])`.

    With `full_matrices`, `U` and `Vh` are square. Without `compute_uv`, return `S` alone. NaN in
    `a` raises `LinAlgError`; a matrix with an infinite element gives NaN. `hermitian` uses `eigh`.
    """
    x = floating_matrices("svd", a)
    s, *bases = _singular("svd", x, hermitian, vectors=bool(compute_uv), full=bool(full_matrices))
    return SVDResult(bases[0], s, bases[1]) if compute_uv else s


def svdvals(x: Values, /) -> Array:
    """Return the singular values, largest first. NaN in `x` raises `LinAlgError`."""
    return _decompose("svdvals", floating_matrices("svdvals", x), vectors=False)[0]


def _tolerance(function: str, x: Array, given: Values | None) -> float | Array:
    """Return a tolerance for each matrix of `x`, in a form that meets its singular values."""
    if given is None:
        return max(x.shape[-2:]) * float(np.finfo(x.dtype).eps)
    number = _dtypes.python_scalar(given)
    if number is not None and not isinstance(number, complex):
        return float(number)
    tolerance = beside(x, given)
    if tolerance.dtype.kind not in _dtypes.REAL:
        raise TypeError(f"{function}: a tolerance must be real, got {tolerance.dtype}")
    try:
        broadcast_shapes([x.shape[:-2], tolerance.shape])
    except ValueError:
        raise ValueError(
            f"{function}: a tolerance of shape {tolerance.shape} does not fit a stack of shape "
            f"{x.shape}"
        ) from None
    return tolerance[..., None]


def matrix_rank(
    A: Values, tol: Values | None = None, hermitian: bool = False, *, rtol: Values | None = None
) -> Array:
    """Count the singular values above `tol`, or above `rtol` times the largest.

    By default `rtol` is `max(M, N) * eps`. A vector has rank 1 unless it is zero.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, not both")
    if (x := array_of(A)).ndim < 2:
        return cast(reductions.any(x), _dtypes.int64)
    x = floating_matrices("matrix_rank", x)
    tolerance = _tolerance("matrix_rank", x, rtol if tol is None else tol)
    (s,) = _singular("matrix_rank", x, hermitian, vectors=False)
    least = s[..., :1] * tolerance if tol is None else tolerance
    return reductions.count_nonzero(s > least, axis=-1)


def pinv(
    a: Values, rcond: Values | None = None, hermitian: bool = False, *, rtol: Values | None = None
) -> Array:
    """Return the pseudo-inverse, from the singular values above `rtol` times the largest.

    `rcond` is another name for `rtol`. The default is the standard's `max(M, N) * eps`, and not
    NumPy's 1e-15.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("pinv takes rcond or rtol, not both")
    x = floating_matrices("pinv", a)
    tolerance = _tolerance("pinv", x, rtol if rcond is None else rcond)
    s, u, vh = _singular("pinv", x, hermitian, vectors=True)
    weights = where(s > s[..., :1] * tolerance, 1 / s, 0)[..., None, :]
    return matmul(conjugate(vh).mT * weights, conjugate(u).mT)
