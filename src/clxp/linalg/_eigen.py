"""Eigenvalues and eigenvectors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array
from clxp._core.replay import replayed
from clxp._core.results import uninitialised
from clxp._dtypes import DType
from clxp._layout import dense
from clxp.linalg._arguments import floating_matrices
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


def _hermitian(function: str, x: Array, *, vectors: bool) -> list[Array]:
    shape = require_array(function, x).shape
    if len(shape) > 1 and 0 not in shape and suits_jacobi(prod(shape[:-2]), shape[-1], pool_of(x)):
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


def eigh(x: Array, /) -> EighResult:
    """Return the ascending eigenvalues, and the eigenvectors, of Hermitian matrices.

    Only the lower triangle is read. A matrix that is not finite there gives NaN.
    """
    return EighResult(*_hermitian("eigh", x, vectors=True))


def eigvalsh(x: Array, /) -> Array:
    """Return the ascending eigenvalues of Hermitian matrices, from their lower triangles."""
    return _hermitian("eigvalsh", x, vectors=False)[0]


def _general(function: str, x: Array, *, vectors: bool) -> list[Array]:
    x = floating_matrices(function, x, square=True)
    dtypes = [_dtypes.complex_of(x.dtype)] * (1 + vectors)
    if not x.size:
        return _empty(x, dtypes)
    return on_host(lambda a: np.linalg.eig(a) if vectors else [np.linalg.eigvals(a)], x, dtypes)


def eig(x: Array, /) -> EigResult:
    """Return the eigenvalues and right eigenvectors, always complex, from the host's LAPACK.

    Input that is not finite raises `LinAlgError`.
    """
    return EigResult(*_general("eig", x, vectors=True))


def eigvals(x: Array, /) -> Array:
    """Return the eigenvalues, always complex, from the host's LAPACK."""
    return _general("eigvals", x, vectors=False)[0]
