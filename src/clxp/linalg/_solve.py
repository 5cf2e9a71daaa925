"""Linear systems and inverses, by LU with partial pivoting."""

from __future__ import annotations

from math import prod
from typing import Final

import numpy as np
from numpy.linalg import LinAlgError

from clxp._conversion.host_libraries import host_call, shares_host
from clxp._core.arguments import common_pool, pool_of, require_array
from clxp._core.array import Array, view_of
from clxp._core.results import cast, copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Pool
from clxp.linalg._arguments import floating_dtype, floating_matrices
from clxp.linalg._factoring import in_c_order, new_flag, raise_if_set
from clxp.linalg._lu_kernels import solve_blocked, work_layout
from clxp.linalg._lu_small_kernels import MANY_COLUMNS, is_small, solve_small
from clxp.linalg._stacks import flattened
from clxp.linalg._tiny_kernels import MOST_COLUMNS, is_tiny, launch_tiny
from clxp.linalg._triangular_kernels import B_FIELDS, placed

# Above this order LAPACK factors faster than a CPU's kernel, which then wins only by substitution.
_CPU_FACTOR_ORDER: Final = 16
_FAILURE: Final = "Singular matrix"


def _solve_stack(a: Array, b: Array | None, pool: Pool) -> Array:
    """Solve for `b`, or else invert. Both have three axes, the same first, and elements."""
    backend, dtype, shape = pool.backend, a.dtype, (a if b is None else b).shape
    count, order, columns = shape
    tiny = is_tiny(dtype, count, order) and columns <= MOST_COLUMNS
    small = is_small(backend, dtype, order)
    operands = [in_c_order(a) if tiny else a, *([] if b is None else [b])]
    many = count * columns >= MANY_COLUMNS and order <= max(columns, _CPU_FACTOR_ORDER)
    if shares_host(pool) and not (tiny or (small and many)):
        result = uninitialised(dtype, dense(shape), pool)
        with host_call(*operands, out=result) as (*inputs, out):
            out[...] = np.linalg.inv(*inputs) if b is None else np.linalg.solve(*inputs)
        return result

    layout = dense(shape) if tiny or small else work_layout(count, order, columns)
    result, flag = uninitialised(dtype, layout, pool), new_flag(pool)
    with buffers_of(*[x._storage for x in (result, flag, *operands)]) as (target, failed, *sources):
        left = Matrices(sources[0], operands[0]._layout)
        right = None if b is None else Matrices(sources[1], b._layout)
        if tiny and right:
            buffers, fields = [right.buffer, target, failed], placed(B_FIELDS, right)
            launch_tiny(backend, dtype, "tiny_solve", left, buffers, **fields, columns=columns)
        elif tiny:
            launch_tiny(backend, dtype, "tiny_inverse", left, [target, failed])
        elif small:
            solve_small(backend, dtype, left, right, target, failed)
        else:
            layout = solve_blocked(backend, dtype, left, right, Matrices(target, layout), failed)
    raise_if_set(flag, _FAILURE)
    return result if tiny or small else copy_of(view_of(result, layout), layout=dense(shape))


def _solve_broadcast(a: Array, b: Array, pool: Pool) -> Array:
    """Solve for `b`, which has the result's shape, and factor each matrix of `a` only once."""
    stack = range(b.ndim - 2)
    lengths = (1,) * (b.ndim - a.ndim) + a.shape
    shared = [axis for axis in stack if lengths[axis] < b.shape[axis]]
    if not shared:
        return reshape(_solve_stack(flattened(a), flattened(b), pool), b.shape)
    # The right-hand sides that share a matrix become its columns.
    axes = [*[axis for axis in stack if axis not in shared], b.ndim - 2, *shared, b.ndim - 1]
    moved, a = view_of(b, b._layout.permuted(axes)), flattened(a)
    sides = reshape(moved, (*a.shape[:2], b.size // prod(a.shape[:2])))
    solved = reshape(_solve_stack(a, sides, pool), moved.shape)
    back = [axes.index(axis) for axis in range(b.ndim)]
    return in_c_order(view_of(solved, solved._layout.permuted(back)))


def _solution_shape(x1: Array, x2: Array) -> Shape:
    """Return the shape of the solutions, with a vector as one column."""
    shapes = f"got shapes {x1.shape} and {x2.shape}"
    if x1.ndim < 2 or x1.shape[-1] != x1.shape[-2]:
        raise LinAlgError(f"solve needs square matrices in x1, {shapes}")
    sides = (*x2.shape, 1) if x2.ndim == 1 else x2.shape
    if not sides or sides[-2] != x1.shape[-1]:
        raise ValueError(f"solve needs as many rows in x2 as in x1, {shapes}")
    try:
        return (*broadcast_shapes([x1.shape[:-2], sides[:-2]]), *sides[-2:])
    except ValueError:
        raise ValueError(f"solve needs stacks that broadcast together, {shapes}") from None


def solve(x1: Array, x2: Array, /) -> Array:
    """Return the `x` for which `x1 @ x` is `x2`. Only a one-dimensional `x2` is a vector.

    The call waits for the device, and raises `LinAlgError` if a pivot is exactly zero.
    """
    shape = _solution_shape(require_array("solve", x1), require_array("solve", x2))
    pool, dtype = common_pool((x1, x2)), floating_dtype(x1, x2)
    wanted = shape[:-1] if x2.ndim == 1 else shape
    if 0 in shape:
        return uninitialised(dtype, dense(wanted), pool)
    a, b = cast(x1, dtype), cast(x2, dtype)
    sides = b._layout
    if b.ndim == 1:
        sides = Layout((*sides.shape, 1), (*sides.strides, 1), sides.offset)
    solved = _solve_broadcast(a, view_of(b, broadcast(sides, shape)), pool)
    return reshape(solved, wanted) if x2.ndim == 1 else solved


def inv(x: Array, /) -> Array:
    """Return the inverse of each matrix.

    The call waits for the device, and raises `LinAlgError` if a pivot is exactly zero.
    """
    x = floating_matrices("inv", x, square=True)
    if not x.size:
        return uninitialised(x.dtype, dense(x.shape), pool_of(x))
    return reshape(_solve_stack(flattened(x), None, pool_of(x)), x.shape)
