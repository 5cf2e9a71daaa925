"""Linear systems and inverses, by LU with partial pivoting."""

from __future__ import annotations

from math import prod
from typing import Final

import numpy as np
from numpy.linalg import LinAlgError, _umath_linalg

from clxp._conversion.host_libraries import host_call, shares_host
from clxp._conversion.operands import Values, together
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, view_of
from clxp._core.calls import deferred, launched
from clxp._core.results import cast, copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._dtypes import int32
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, dense
from clxp._linear_algebra.matmul_kernels import Matrices
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Pool
from clxp.linalg._arguments import floating_dtype, floating_matrices
from clxp.linalg._factoring import in_c_order, new_flag, raise_if_set
from clxp.linalg._lu_kernels import eliminate, work_layout
from clxp.linalg._lu_small_kernels import MANY_COLUMNS, factor_small, is_small, plan_substitution
from clxp.linalg._stacks import flattened
from clxp.linalg._tiny_kernels import MOST_COLUMNS, is_tiny, launch_tiny
from clxp.linalg._triangular_kernels import B_FIELDS, placed, solve_upper

# Above this order LAPACK factors faster than a CPU's kernel, which then wins only by substitution.
_CPU_FACTOR_ORDER: Final = 16
_FAILURE: Final = "Singular matrix"


def _solve_stack(a: Array, b: Array | None, pool: Pool, strict: bool = True) -> Array:
    """Solve for `b`, or else invert. Both have three axes, the same first, and elements.

    Unless `strict`, the inverse of a singular matrix is no error, but is not finite.
    """
    backend, dtype, shape = pool.backend, a.dtype, (a if b is None else b).shape
    count, order, columns = shape
    tiny = is_tiny(dtype, count, order) and columns <= MOST_COLUMNS
    small = is_small(backend, dtype, order)
    operands = [in_c_order(a) if tiny else a, *([] if b is None else [b])]
    many = count * columns >= MANY_COLUMNS and order <= max(columns, _CPU_FACTOR_ORDER)
    if shares_host(pool) and not (tiny or (small and many)):
        result = uninitialised(dtype, dense(shape), pool)
        with host_call(*operands, out=result) as (*inputs, out):
            invert = np.linalg.inv if strict else _umath_linalg.inv
            out[...] = invert(*inputs) if b is None else np.linalg.solve(*inputs)
        return result

    if tiny:
        return _solve_tiny(operands[0], b, pool, strict)
    return (_solve_small if small else _solve_blocked)(a, b, pool, strict)


def _solve_tiny(a: Array, b: Array | None, pool: Pool, strict: bool) -> Array:
    """One kernel factors and substitutes, so all of it runs at the call."""
    backend, dtype, sides = pool.backend, a.dtype, a if b is None else b
    result, flag = uninitialised(dtype, dense(sides.shape), pool), new_flag(pool)
    with buffers_of(*[x._storage for x in (a, sides, result, flag)]) as (source, right, *outputs):
        left = Matrices(source, a._layout)
        if b is None:
            launch_tiny(backend, dtype, "tiny_inverse", left, outputs)
        else:
            fields = placed(B_FIELDS, Matrices(right, b._layout)) | {"columns": b.shape[2]}
            launch_tiny(backend, dtype, "tiny_solve", left, [right, *outputs], **fields)
    if strict:
        raise_if_set(flag, _FAILURE)
    return result


def _solve_small(a: Array, b: Array | None, pool: Pool, strict: bool) -> Array:
    """Only the factors are found at the call. `b` and the substitutions stay pending."""
    factors, flag = uninitialised(a.dtype, dense(a.shape), pool), new_flag(pool)
    origins = uninitialised(int32, dense(a.shape[:2]), pool)
    with buffers_of(*[x._storage for x in (a, factors, origins, flag)]) as (source, *outputs):
        factor_small(pool.backend, a.dtype, Matrices(source, a._layout), *outputs)
    if strict:
        raise_if_set(flag, _FAILURE)
    operands = [factors, origins] if b is None else [factors, origins, b]
    results = [(a.dtype, dense((a if b is None else b).shape))]
    return launched("solve", plan_substitution, operands, results, a.dtype)[0]


def _solve_blocked(a: Array, b: Array | None, pool: Pool, strict: bool) -> Array:
    """The elimination carries `b` along, and the back substitution stays pending."""
    shape = (sides := a if b is None else b).shape
    work, flag = uninitialised(a.dtype, work_layout(*shape), pool), new_flag(pool)
    with buffers_of(*[x._storage for x in (a, sides, work, flag)]) as (source, right, out, failed):
        given = Matrices(source, a._layout), None if b is None else Matrices(right, b._layout)
        eliminate(pool.backend, a.dtype, *given, Matrices(out, work._layout), failed)
    if strict:
        raise_if_set(flag, _FAILURE)
    by_columns = dense(shape, (0, 2, 1))
    (solved,) = deferred("solve", _substituted, [work], [(a.dtype, by_columns)], by_columns)
    return copy_of(solved, layout=dense(shape))


def _substituted(work: Array, layout: Layout) -> list[Array]:
    upper = work[:, :, : work.shape[1]]
    x = copy_of(work[:, :, work.shape[1] :], layout=layout)
    with buffers_of(work._storage, x._storage) as (source, target):
        triangles, sides = Matrices(source, upper._layout), Matrices(target, layout)
        solve_upper(pool_of(x).backend, x.dtype, triangles, sides)
    return [x]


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
        raise LinAlgError(f"solve needs square matrices in a, {shapes}")
    sides = (*x2.shape, 1) if x2.ndim == 1 else x2.shape
    if not sides or sides[-2] != x1.shape[-1]:
        raise ValueError(f"solve needs as many rows in b as in a, {shapes}")
    try:
        return (*broadcast_shapes([x1.shape[:-2], sides[:-2]]), *sides[-2:])
    except ValueError:
        raise ValueError(f"solve needs stacks that broadcast together, {shapes}") from None


def solve(a: Values, b: Values) -> Array:
    """Return the `x` for which `a @ x` is `b`. Only a one-dimensional `b` is a vector.

    The call waits for the device, and raises `LinAlgError` if a pivot is exactly zero.
    """
    x1, x2 = together(a, b)
    shape = _solution_shape(x1, x2)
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


def inverses(x: Array, *, strict: bool) -> Array:
    """Invert square floating matrices. Unless `strict`, a singular one gives NaN or infinities."""
    if not x.size:
        return uninitialised(x.dtype, dense(x.shape), pool_of(x))
    return reshape(_solve_stack(flattened(x), None, pool_of(x), strict), x.shape)


def inv(a: Values) -> Array:
    """Return the inverse of each matrix.

    The call waits for the device, and raises `LinAlgError` if a pivot is exactly zero.
    """
    return inverses(floating_matrices("inv", a, square=True), strict=True)
