"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.operands import Values
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import uninitialised
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._linear_algebra.vectors import conjugate
from clxp.linalg._arguments import floating_matrices, require_matrices
from clxp.linalg._stacks import by_jacobi, flattened, on_host, restacked, suits_jacobi, where_finite


class EighResult(NamedTuple):
    """Real `eigenvalues` in ascending order, and orthonormal `eigenvectors` as columns."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Complex `eigenvalues` in no set order, and `eigenvectors` of length 1 as columns."""

    eigenvalues: Array
    eigenvectors: Array


def _empty(x: Array, dtypes: Sequence[DType]) -> list[Array]:
    shapes = x.shape[:-1], x.shape
    return [uninitialised(dtype, dense(shapes[k]), pool_of(x)) for k, dtype in enumerate(dtypes)]


def _rotated(x: Array, function: str, vectors: bool) -> list[Array]:
    flat = flattened(floating_matrices(function, x, square=True))
    return [restacked(own, x) for own in by_jacobi(function, flat, hermitian=True, vectors=vectors)]


def _hermitian(function: str, given: Values, triangle: str, *, vectors: bool) -> list[Array]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"{function}: UPLO must be 'L' or 'U', got {triangle!r}")
    x = require_matrices(function, given, square=True)
    x, shape = x if triangle in "Ll" else conjugate(x.mT), x.shape
    if 0 not in shape and suits_jacobi(prod(shape[:-2]), shape[-1], pool_of(x)):
        return replayed(_rotated, (x,), function, vectors)
    x = floating_matrices(function, x, square=True)
    dtypes = [_dtypes.real_of(x.dtype), x.dtype][: 1 + vectors]
    if not x.size:
        return _empty(x, dtypes)

    def routine(a: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return np.linalg.eigh(a) if vectors else [np.linalg.eigvalsh(a)]

    def from_lower_triangle(a: NDArray[Any]) -> Sequence[NDArray[Any]]:
        return routine(a) if np.isfinite(a).all() else where_finite(routine, np.tril(a))

    return [restacked(part, x) for part in on_host(from_lower_triangle, flattened(x), dtypes)]


def eigh(a: Values, UPLO: str = "L") -> EighResult:
    """Return the ascending eigenvalues, and the eigenvectors, of Hermitian matrices.

    Only the lower triangle is read, or the upper if `UPLO` is "U". A matrix that is not finite
    there gives NaN.
    """
    return EighResult(*_hermitian("eigh", a, UPLO, vectors=True))


def eigvalsh(a: Values, UPLO: str = "L") -> Array:
    """Return the ascending eigenvalues of Hermitian matrices, from the triangle `UPLO`."""
    return _hermitian("eigvalsh", a, UPLO, vectors=False)[0]


def _general(function: str, given: Values, *, vectors: bool) -> list[Array]:
    x = floating_matrices(function, given, square=True)
    dtypes = [_dtypes.complex_of(x.dtype)] * (1 + vectors)
    if not x.size:
        return _empty(x, dtypes)
    return on_host(lambda a: np.linalg.eig(a) if vectors else [np.linalg.eigvals(a)], x, dtypes)


def eig(a: Values) -> EigResult:
    """Return the eigenvalues and right eigenvectors, always complex, from the host's LAPACK.

    The standard demands that dtype; before 2.5, NumPy gives a real one where it can. Input that is
    not finite raises `LinAlgError`.
    """
    return EigResult(*_general("eig", a, vectors=True))


def eigvals(a: Values) -> Array:
    """Return the eigenvalues, always complex, from the host's LAPACK."""
    return _general("eigvals", a, vectors=False)[0]
