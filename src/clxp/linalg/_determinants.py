"""Determinants, from the pivots of an LU factorisation."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._conversion.host_libraries import from_host, host_call, shares_host
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.calls import deferred
from clxp._core.results import constant, uninitialised
from clxp._core.storage import buffers_of
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._factoring import in_c_order
from clxp.linalg._lu_kernels import blocked_determinants
from clxp.linalg._lu_small_kernels import is_small, small_determinants
from clxp.linalg._stacks import flattened
from clxp.linalg._tiny_kernels import is_tiny, launch_tiny


class SlogdetResult(NamedTuple):
    """A determinant as `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def _determinants(x: Array, logarithmic: bool) -> list[Array]:
    """Return the determinants; or, if `logarithmic`, their signs and their logarithms."""
    pool, layout = pool_of(x), dense(x.shape[:-2])
    dtypes = (x.dtype, _dtypes.real_of(x.dtype))[: 1 + logarithmic]
    if not x.size:
        return [constant(v, dtype, layout, pool) for v, dtype in zip((1, 0), dtypes, strict=False)]
    return deferred("det", _from_pivots, [x], [(dtype, layout) for dtype in dtypes], *dtypes)


def _from_pivots(x: Array, *dtypes: DType) -> list[Array]:
    pool, layout, order = pool_of(x), dense(x.shape[:-2]), x.shape[-1]
    backend, logarithmic = pool.backend, len(dtypes) > 1
    tiny = is_tiny(x.dtype, prod(layout.shape), order)
    if shares_host(pool) and not tiny:
        with host_call(x) as (host,):
            found = np.linalg.slogdet(host) if logarithmic else [np.linalg.det(host)]
        return [from_host(v, dtype, pool) for v, dtype in zip(found, dtypes, strict=True)]

    a = flattened(in_c_order(x) if tiny else x)
    results = [uninitialised(dtype, layout, pool) for dtype in dtypes]
    with buffers_of(a._storage, *[r._storage for r in results]) as (source, values, *rest):
        matrices, logarithms = Matrices(source, a._layout), rest[0] if rest else None
        if tiny:
            launch_tiny(backend, x.dtype, "tiny_determinant", matrices, [values, logarithms])
        elif is_small(backend, x.dtype, order):
            small_determinants(backend, x.dtype, matrices, values, logarithms)
        else:
            blocked_determinants(backend, x.dtype, matrices, values, logarithms)
    return results


def det(x: Array, /) -> Array:
    """Return the determinant of each matrix. That of a singular matrix is 0."""
    return as_scalar(_determinants(floating_matrices("det", x, square=True), logarithmic=False)[0])


def slogdet(x: Array, /) -> SlogdetResult:
    """Return the sign of each determinant, and the natural logarithm of its absolute value.

    A complex sign has modulus 1. A singular matrix gives 0 and `-inf`.
    """
    x = floating_matrices("slogdet", x, square=True)
    return SlogdetResult(*map(as_scalar, _determinants(x, logarithmic=True)))
