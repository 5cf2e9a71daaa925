"""Products and parts of matrices that are built from other functions."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import SupportsIndex

from numpy.linalg import LinAlgError

from clxp._conversion.operands import Values, together
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import copy_of, deliver
from clxp._dtypes import DTypeLike
from clxp._indexing import diagonals
from clxp._layout import as_axis, as_index
from clxp._linear_algebra import dots, vectors
from clxp._linear_algebra.products import matmul
from clxp.linalg._arguments import require_matrices
from clxp.linalg._solve import inv
from clxp.linalg._stacks import identities


def cross(x1: Values, x2: Values, /, *, axis: SupportsIndex = -1) -> Array:
    """Return the cross products of the 3-element vectors along `axis`."""
    a, b = together(x1, x2)
    if any(x.shape[as_axis(axis, x.ndim)] != 3 for x in (a, b)):
        raise ValueError(f"cross needs vectors of 3 elements, got shapes {a.shape} and {b.shape}")
    return vectors.cross(a, b, axis=axis)


def outer(x1: Values, x2: Values, /) -> Array:
    """Return the matrix of all products of an element of each vector."""
    a, b = together(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer needs two vectors, got shapes {a.shape} and {b.shape}")
    return dots.outer(a, b)


def diagonal(x: Values, /, *, offset: SupportsIndex = 0) -> Array:
    """Return a read-only view of a diagonal of each matrix. Positive offsets lie above the main."""
    return diagonals.diagonal(require_matrices("diagonal", x), offset, -2, -1)


def trace(x: Values, /, *, offset: SupportsIndex = 0, dtype: DTypeLike | None = None) -> Array:
    """Return the sum of a diagonal of each matrix, in the dtype that `sum` gives."""
    return dots.trace(require_matrices("trace", x), offset, -2, -1, dtype)


def matrix_power(a: Values, n: SupportsIndex) -> Array:
    """Return each square matrix to the power `n`. A negative power is one of the inverse."""
    x = require_matrices("matrix_power", a, square=True)
    power = as_index(n, "n")
    if not power:
        return identities(x.shape, x.dtype, pool_of(x))
    base = inv(x) if power < 0 else x
    result = copy_of(base) if abs(power) == 1 else base
    for bit in f"{abs(power):b}"[1:]:
        result = matmul(result, result)
        if bit == "1":
            result = matmul(result, base)
    return result


def _cheapest_cuts(sides: list[int]) -> dict[tuple[int, int], tuple[int, int]]:
    """Return, for each run of matrices, the fewest multiplications and where to cut it for that.

    Matrix `k` has the shape `sides[k : k + 2]`, and a run is given as a slice is.
    """
    best = {(k, k + 1): (0, k) for k in range(len(sides) - 1)}
    for length in range(2, len(sides)):
        for i in range(len(sides) - length):
            j = i + length
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sides[i] * sides[k] * sides[j], k)
                for k in range(i + 1, j)
            )
    return best


def multi_dot(arrays: Iterable[Values], *, out: Array | None = None) -> Array:
    """Multiply matrices in the order that takes the least work. The ends may be vectors."""
    chain = together(*arrays)
    if len(chain) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, got {len(chain)}")
    if len(chain) == 2:
        return dots.dot(chain[0], chain[1], out)
    shapes = [x.shape for x in chain]
    given = f"got shapes {', '.join(map(str, shapes))}"
    shapes[0] = (1,) * (chain[0].ndim == 1) + shapes[0]
    shapes[-1] += (1,) * (chain[-1].ndim == 1)
    if any(len(shape) != 2 for shape in shapes):
        raise LinAlgError(f"multi_dot needs matrices, or vectors at the ends, {given}")
    if any(left[1] != right[0] for left, right in pairwise(shapes)):
        raise ValueError(f"multi_dot needs neighbours whose inner lengths agree, {given}")
    cuts = _cheapest_cuts([shapes[0][0], *[shape[1] for shape in shapes]])

    def product(i: int, j: int) -> Array:
        cut = cuts[i, j][1]
        return chain[i] if j == i + 1 else matmul(product(i, cut), product(cut, j))

    return deliver("multi_dot", product(0, len(chain)), out)
