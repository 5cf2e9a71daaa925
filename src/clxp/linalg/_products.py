"""Products and parts of matrices that are built from other functions."""

from __future__ import annotations

from typing import SupportsIndex

from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array, wrap
from clxp._core.results import copy_of, positions
from clxp._dtypes import DTypeLike
from clxp._layout import Layout, as_index, dense
from clxp._linear_algebra.products import along_last_axis, matmul
from clxp._manipulation.joining import stack
from clxp._manipulation.views import moveaxis
from clxp._statistics import reductions
from clxp.linalg._arguments import require_matrices
from clxp.linalg._solve import inv


def cross(x1: Array, x2: Array, /, *, axis: SupportsIndex = -1) -> Array:
    """Return the cross products of the 3-element vectors along `axis`."""
    a, b = along_last_axis("cross", x1, x2, axis)
    if a.shape[-1] != 3:
        raise ValueError(f"cross needs vectors of 3 elements, got shapes {x1.shape} and {x2.shape}")
    pairs = ((1, 2), (2, 0), (0, 1))
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in pairs]
    return moveaxis(stack(parts, axis=-1), -1, axis)


def outer(x1: Array, x2: Array, /) -> Array:
    """Return the matrix of all products of an element of each vector."""
    if require_array("outer", x1).ndim != 1 or require_array("outer", x2).ndim != 1:
        raise ValueError(
            f"outer needs two vectors, got shapes {x1.shape} and {require_array('outer', x2).shape}"
        )
    return x1[:, None] * x2


def _diagonal(function: str, x: Array, offset: SupportsIndex) -> Array:
    (*stack_shape, rows, columns), (*strides, down, across), start = require_matrices(
        function, x
    )._layout
    k = as_index(offset, "offset")
    top, left = max(-k, 0), max(k, 0)
    length = max(min(rows - top, columns - left), 0)
    start += (top * down + left * across) * bool(length)
    return wrap(x._storage, Layout((*stack_shape, length), (*strides, down + across), start), False)


def diagonal(x: Array, /, *, offset: SupportsIndex = 0) -> Array:
    """Return a read-only view of a diagonal of each matrix. Positive offsets lie above the main."""
    return _diagonal("diagonal", x, offset)


def trace(x: Array, /, *, offset: SupportsIndex = 0, dtype: DTypeLike | None = None) -> Array:
    """Return the sum of a diagonal of each matrix, in the dtype that `sum` gives."""
    return reductions.sum(_diagonal("trace", x, offset), axis=-1, dtype=dtype)


def matrix_power(x: Array, n: SupportsIndex, /) -> Array:
    """Return each square matrix to the power `n`. A negative power is one of the inverse."""
    require_matrices("matrix_power", x, square=True)
    power = as_index(n, "n")
    if not power:
        diagonals = positions((-1, 1), dense(x.shape[-2:]), pool_of(x))
        return copy_of(diagonals == 0, x.dtype, dense(x.shape))
    base = inv(x) if power < 0 else x
    result = copy_of(base) if abs(power) == 1 else base
    for bit in f"{abs(power):b}"[1:]:
        result = matmul(result, result)
        if bit == "1":
            result = matmul(result, base)
    return result
