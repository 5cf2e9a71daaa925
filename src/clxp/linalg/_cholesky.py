"""The Cholesky factorisation."""

from __future__ import annotations

from math import prod
from typing import Final

import numpy as np
from numpy.linalg import LinAlgError, _umath_linalg

from clxp._conversion.host_libraries import host_call, shares_host
from clxp._conversion.operands import Values
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._layout import dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._cholesky_kernels import READ_ONLY_ORDER, factor_cholesky
from clxp.linalg._factoring import in_c_order, new_flag, raise_if_set
from clxp.linalg._stacks import flattened
from clxp.linalg._tiny_kernels import is_tiny, launch_tiny

_FAILURE: Final = "Matrix is not positive definite"
# OpenBLAS finds a lower factor sooner than an upper one, which counts while the cache holds it.
_TRANSPOSED_ORDER: Final = 256


def _tiny_lower_factors(x: Array) -> Array:
    pool, a = pool_of(x), in_c_order(flattened(x))
    factors, flag = uninitialised(x.dtype, dense(x.shape), pool), new_flag(pool)
    with buffers_of(a._storage, factors._storage, flag._storage) as (source, *outputs):
        launch_tiny(pool.backend, x.dtype, "tiny_cholesky", Matrices(source, a._layout), outputs)
    raise_if_set(flag, _FAILURE)
    return factors


def _blocked_factors(x: Array, upper: bool) -> Array:
    pool, layout = pool_of(x), dense(x.shape)
    if x.shape[-1] > READ_ONLY_ORDER:
        x = factors = copy_of(x, layout=layout)
    else:
        factors = uninitialised(x.dtype, layout, pool)
    a, lower = (flattened(own.mT if upper else own) for own in (x, factors))
    flag = new_flag(pool)
    with buffers_of(a._storage, lower._storage, flag._storage) as (source, target, failed):
        work, results = Matrices(source, a._layout), Matrices(target, lower._layout)
        factor_cholesky(pool.backend, x.dtype, work, results, failed)
    raise_if_set(flag, _FAILURE)
    return factors


def _factors_on_host(x: Array, upper: bool) -> Array:
    out = factors = uninitialised(x.dtype, dense(x.shape), pool_of(x))
    # NumPy copies to and from Fortran's order, element by element. Transposed, both copies run
    # along memory, and the other factor of the transpose is the transpose of the wanted one.
    if upper or x.shape[-1] >= _TRANSPOSED_ORDER:
        x, out, upper = x.mT, factors.mT, not upper
    # `np.linalg.cholesky` wraps these loops, but takes no `out`. With a copy of its result, one
    # matrix of order 512 takes 1.4 to 2 times as long.
    loop = _umath_linalg.cholesky_up if upper else _umath_linalg.cholesky_lo
    with host_call(x, out=out) as (source, target), np.errstate(invalid="raise"):
        try:
            loop(source, out=target, signature="D->D" if x.dtype.kind == "c" else "d->d")
        except FloatingPointError:
            raise LinAlgError(_FAILURE) from None
    return factors


def cholesky(a: Values, /, *, upper: bool = False) -> Array:
    """Return the lower Cholesky factor of each Hermitian matrix, or the upper one if `upper`.

    Only that triangle of `a` is used. The call waits for the device, and raises `LinAlgError` if
    a matrix is not positive definite.
    """
    x = floating_matrices("cholesky", a, square=True)
    pool = pool_of(x)
    if not x.size:
        return uninitialised(x.dtype, dense(x.shape), pool)
    if is_tiny(x.dtype, prod(x.shape[:-2]), x.shape[-1]):
        return in_c_order(_tiny_lower_factors(x.mT).mT) if upper else _tiny_lower_factors(x)
    if shares_host(pool):
        return _factors_on_host(x, upper)
    return _blocked_factors(x, upper)
