"""Determinants, from the pivots of an LU factorisation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._codegen.recording import Stored
from clxp._conversion.host_libraries import shares_host
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.calls import deferred, launched
from clxp._core.replay import replayed
from clxp._core.results import constant
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp.linalg._arguments import floating_matrices
from clxp.linalg._factoring import in_c_order
from clxp.linalg._lu_kernels import blocked_determinants
from clxp.linalg._lu_small_kernels import is_small, small_determinants
from clxp.linalg._stacks import flattened, on_host
from clxp.linalg._tiny_kernels import is_tiny, launch_tiny


class SlogdetResult(NamedTuple):
    """A determinant as `sign * exp(logabsdet)`."""

    sign: Array
    logabsdet: Array


def _determinants(x: Array, function: str) -> list[Array]:
    """Return the determinants; or for `slogdet` their signs and their logarithms."""
    x = floating_matrices(function, x, square=True)
    pool, layout = pool_of(x), dense(x.shape[:-2])
    dtypes = (x.dtype, _dtypes.real_of(x.dtype))[: 1 + (function == "slogdet")]
    results, tiny = [(own, layout) for own in dtypes], is_tiny(x.dtype, layout.size, x.shape[-1])
    if not x.size:
        found = [constant(v, *own, pool) for v, own in zip((1, 0), results, strict=False)]
    elif shares_host(pool) and not tiny:
        found = deferred("det", _on_host, [x], results, *dtypes)
    else:
        a = flattened(in_c_order(x) if tiny else x)
        found = launched("det", _from_pivots, [a], results, *dtypes)
    return [*map(as_scalar, found)]


def _on_host(x: Array, *dtypes: DType) -> list[Array]:
    return on_host(
        np.linalg.slogdet if len(dtypes) > 1 else lambda a: [np.linalg.det(a)], x, dtypes
    )


def _from_pivots(pool: Pool, x: Stored, *dtypes: DType) -> list[Buffer]:
    backend, dtype, a, (count, order, _) = pool.backend, dtypes[0], Matrices(*x), x.layout.shape
    values, *rest = [pool.allocate(count * own.itemsize) for own in dtypes]
    logarithms = rest[0] if rest else None
    if is_tiny(dtype, count, order):
        launch_tiny(backend, dtype, "tiny_determinant", a, [values, logarithms])
    elif is_small(backend, dtype, order):
        small_determinants(backend, dtype, a, values, logarithms)
    else:
        blocked_determinants(backend, dtype, a, values, logarithms)
    return [values, *rest]


def det(a: Values) -> Array:
    """Return the determinant of each matrix. That of a singular matrix is 0."""
    return replayed(_determinants, (array_of(a),), "det")[0]


def slogdet(a: Values) -> SlogdetResult:
    """Return the sign of each determinant, and the natural logarithm of its absolute value.

    A complex sign has modulus 1. A singular matrix gives 0 and `-inf`.
    """
    return SlogdetResult(*replayed(_determinants, (array_of(a),), "slogdet"))
