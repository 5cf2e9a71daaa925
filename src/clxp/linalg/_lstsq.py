"""Least squares, by the singular value decomposition."""

from __future__ import annotations

import numpy as np
from numpy.linalg import LinAlgError

from clxp import _dtypes
from clxp._conversion.operands import Values, cast, together
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import uninitialised
from clxp._elementwise.complex_parts import real_values
from clxp._elementwise.floating import isnan
from clxp._elementwise.selection import where
from clxp._layout import dense
from clxp._linear_algebra.products import matmul
from clxp._linear_algebra.vectors import conjugate
from clxp._statistics import reductions
from clxp.linalg._arguments import floating_dtype
from clxp.linalg._svd import svd


def _cutoff(a: Array, rcond: float | Array | None) -> float:
    eps = float(np.finfo(a.dtype).eps)
    if rcond is None:
        return eps * max(a.shape)
    # LAPACK takes any other value to mean the unit roundoff.
    ratio = float(rcond)
    return ratio if 0 < ratio < 1 else eps / 2


def lstsq(
    a: Values, b: Values, rcond: float | Array | None = None
) -> tuple[Array, Array, Array, Array]:
    """Return the shortest `x` that minimises `|a @ x - b|`, residuals, rank and singular values.

    Singular values up to `rcond` times the largest count as zero; by default `max(M, N) * eps`. The
    residuals are the squared errors of each column of `b`, and empty unless `a` is tall and has
    full rank. As in NumPy the work is done in double precision, if the device has it. NaN or
    infinity in `a` raises `LinAlgError`.
    """
    a, b = together(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise LinAlgError(
            "lstsq needs a matrix, and a vector or matrix with as many rows, "
            f"got shapes {a.shape} and {b.shape}"
        )
    dtype = floating_dtype(a, b)
    part = _dtypes.real_of(dtype)
    matrix, sides = (cast(x, _dtypes.promote((x.dtype, _dtypes.float64))) for x in (a, b))
    sides = sides[:, None] if b.ndim == 1 else sides
    cutoff = _cutoff(matrix, rcond)
    u, s, vh = svd(matrix, full_matrices=False)
    kept = s > s[:1] * cutoff
    rank = reductions.count_nonzero(kept)
    known_rank = int(where(reductions.any(isnan(s)), -1, rank))
    if known_rank < 0:
        raise LinAlgError("lstsq: SVD did not converge, because the matrix is not finite")
    along = where(kept[:, None], matmul(conjugate(u).mT, sides) / s[:, None], 0)
    x = matmul(conjugate(vh).mT, along)
    if a.shape[0] > a.shape[1] == known_rank:
        errors = sides - matmul(matrix, x)
        residuals = cast(reductions.sum(real_values(conjugate(errors) * errors), axis=0), part)
    else:
        residuals = uninitialised(part, dense((0,)), pool_of(x))
    solution = cast(x[:, 0] if b.ndim == 1 else x, dtype)
    return solution, residuals, cast(rank, _dtypes.int32), cast(s, part)
