"""Products of matrices and tensors."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple, SupportsIndex

import numpy as np
from typing_extensions import Unpack

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.tiling import SHORT_LOOP
from clxp._conversion.host_libraries import host_call, shares_host
from clxp._conversion.operands import Values, together
from clxp._core.arguments import check_fits, common_pool, pool_of
from clxp._core.array import Array, as_scalar, view_of, wrap
from clxp._core.calls import deferred, launched
from clxp._core.replay import replayed
from clxp._core.results import (
    assign,
    cast,
    cast_once,
    check_out,
    constant,
    copy_of,
    uninitialised,
)
from clxp._dtypes import DType
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    as_axes,
    as_index,
    as_indices,
    broadcast,
    broadcast_shapes,
    check_shape,
    dense,
)
from clxp._linear_algebra.generalised import Keywords, Out, generalised
from clxp._linear_algebra.matmul_kernels import (
    plan_product,
    split_depth,
)
from clxp._manipulation.views import permute_dims, reshape
from clxp._runtime.backend import Pool
from clxp._statistics import reductions

__all__ = ["matmul", "tensordot"]

# A call of the host's BLAS pays from this many multiplications per matrix, and this many in all.
_HOST_PER_MATRIX = 5 * 5 * 5
_HOST_IN_ALL = 1 << 15
_HOST_WITH_VECTOR = 1 << 20
# Up to this many, and this depth, a kernel is faster for real matrices. The driver's threads spin
# for a while after each command, and take the cores from those of BLAS.
_HOST_REAL = 1 << 29
_HOST_DEPTH = 1 << 13
# The kernel for small products adds one term after the other, so its error grows with the depth.
_LONG_SUM = 256


class _Product(NamedTuple):
    """All that the layouts of a product's operands decide."""

    #: The operands and the result as stacks of matrices of one shape.
    stacks: tuple[Layout, Layout, Layout]
    result: Layout
    blas_pays: bool
    #: With a vector: the layouts of two factors, and the axis along which to add their products.
    as_sum: tuple[Layout, Layout, int] | None


def promoted(function: str, x1: Array, x2: Array) -> tuple[Array, Array, DType, Pool]:
    """Return both arrays in the dtype to compute in, the result's dtype, and its pool."""
    pool = common_pool((x1, x2))
    dtype = x1.dtype
    if dtype is x2.dtype and dtype.char in "fdFD":
        return x1, x2, dtype, pool
    dtype = _dtypes.common((dtype, x2.dtype), pool.has_float64)
    computed = _dtypes.computed_in(_dtypes.require_numbers(function, dtype))
    return cast_once(x1, computed), cast_once(x2, computed), dtype, pool


def _blas_pays(a: Layout, b: Layout, results: int) -> bool:
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    if rows == 1 or columns == 1:
        strides = (a if columns == 1 else b).strides[-2:]
        large = rows * columns * depth >= _HOST_WITH_VECTOR and min(rows * columns, depth) > 1
        return large and min(strides) == 1
    per_matrix = rows * columns * depth
    return per_matrix > _HOST_PER_MATRIX and (results * depth > _HOST_IN_ALL or depth > _LONG_SUM)


def _transposed(x: Layout) -> Layout:
    return x.permuted([*range(len(x.shape) - 2), -1, -2])


@remembered
def _arranged(left: Layout, right: Layout) -> _Product:
    shapes = f"shapes {left.shape} and {right.shape}"
    if not left.shape or not right.shape:
        raise ValueError(f"matmul takes no 0-d array, got {shapes}")
    is_row, is_column = len(left.shape) == 1, len(right.shape) == 1
    a = broadcast(left, (1, *left.shape)) if is_row else left
    b = _transposed(broadcast(right, (1, *right.shape))) if is_column else right
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    try:
        if depth != b.shape[-2]:
            raise ValueError(f"the inner lengths {depth} and {b.shape[-2]} differ")
        stack = broadcast_shapes((a.shape[:-2], b.shape[:-2]))
    except ValueError as error:
        raise ValueError(f"matmul cannot multiply {shapes}: {error}") from None
    c = dense(check_shape((*stack, rows, columns)))
    stacks = broadcast(a, (*stack, rows, depth)), broadcast(b, (*stack, depth, columns)), c
    layout = dense((*stack, *[rows] * (not is_row), *[columns] * (not is_column)))
    as_sum = None
    if columns == 1:
        as_sum = left, right if is_column else _transposed(b), -1
    elif rows == 1:
        as_sum = _transposed(a), right, -2
    return _Product(stacks, layout, _blas_pays(a, b, c.size), as_sum)


def _product(a: Array, b: Array, pool: Pool) -> Array:
    stacks, layout, blas_pays, as_sum = _arranged(a._layout, b._layout)
    dtype, depth = a.dtype, a.shape[-1]
    if not depth or 0 in layout.shape:
        return constant(0, dtype, layout, pool)
    on_host = blas_pays and shares_host(pool) and dtype.kind in _dtypes.FLOATING
    if on_host and dtype.kind == "f" and not as_sum:
        on_host = (
            layout.size * depth > _HOST_REAL or depth > _HOST_DEPTH or layout.shape[-1] < SHORT_LOOP
        )
    # With a vector it is a reduction, which reads each element once and fuses with its neighbours.
    if as_sum and not on_host:
        terms = view_of(a, as_sum[0]) * view_of(b, as_sum[1])
        keepdims = len(layout.shape) == terms.ndim
        return reductions.sum(terms, axis=as_sum[2], dtype=dtype, keepdims=keepdims)
    if dtype.kind == "b":
        counter = _dtypes.uint32 if depth < 2**32 else _dtypes.uint64
        return _product(copy_of(a, counter), copy_of(b, counter), pool) != 0

    if on_host:
        return deferred("matmul", _on_host, (a, b), [(dtype, layout)])[0]
    check_fits(layout, dtype, pool)
    parts, span = split_depth(pool.backend, dtype, *stacks)
    own = layout if parts == 1 else dense((*stacks[2].shape[:-2], parts, *stacks[2].shape[-2:]))
    operands, options = (view_of(a, stacks[0]), view_of(b, stacks[1])), (stacks[2], parts, span)
    (c,) = launched("matmul", plan_product, operands, [(dtype, own)], dtype, *options)
    # The sum of the parts is a reduction like any other, so the work on the product joins it.
    return c if parts == 1 else view_of(reductions.sum(c, axis=-3, dtype=dtype), layout)


def _on_host(a: Array, b: Array) -> list[Array]:
    c = uninitialised(a.dtype, _arranged(a._layout, b._layout).result, common_pool((a, b)))
    with host_call(a, b, out=c) as (left, right, out):
        np.matmul(left, right, out=out)
    return [c]


def matmul(x1: Values, x2: Values, /, out: Out = None, **keywords: Unpack[Keywords]) -> Array:
    """Return the matrix product. A vector acts as a row or a column, and stacks broadcast."""
    if type(x1) is not Array or type(x2) is not Array:
        x1, x2 = together(x1, x2)
    if out is not None or keywords:
        left, right = (1 if x.ndim == 1 else 2 for x in (x1, x2))
        return generalised("matmul", matmul, (left, right, left + right - 2), x1, x2, out, keywords)
    if x1._storage is x2._storage and x1._layout.offset == x2._layout.offset:
        return replayed(_with_itself, (x1,), *x2._layout[:2])
    return replayed(_matmul, (x1, x2))


def _with_itself(x: Array, shape: Shape, strides: tuple[int, ...]) -> Array:
    """Multiply by another view of `x`, as in `x.T @ x`. A tape takes no input twice."""
    return _matmul(x, wrap(x._storage, Layout(shape, strides, x._layout.offset)))


def _matmul(x1: Array, x2: Array) -> Array:
    a, b, dtype, pool = promoted("matmul", x1, x2)
    return as_scalar(cast(_product(a, b, pool), dtype))


def matmul_in_place(x1: Array, x2: Values) -> Array:
    c = matmul(x1, x2)
    if c.shape != x1.shape:
        raise ValueError(f"@= cannot write a product of shape {c.shape} to shape {x1.shape}")
    assign(check_out("matmul", x1, c.dtype, pool_of(c)), c)
    return x1


def _contracted_axes(
    x1: Array, x2: Array, axes: SupportsIndex | Sequence[Axes]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if isinstance(axes, np.ndarray | Array):
        axes = axes.tolist()
    if isinstance(axes, tuple | list):
        if len(axes) != 2:
            raise ValueError(f"axes must be a number, or the axes of both arrays, got {axes}")
        return as_axes(as_indices(axes[0], "axes"), x1.ndim), as_axes(
            as_indices(axes[1], "axes"), x2.ndim
        )
    count = as_index(axes, "axes")
    if not 0 <= count <= min(x1.ndim, x2.ndim):
        raise ValueError(
            f"tensordot cannot contract {count} axes of shapes {x1.shape} and {x2.shape}"
        )
    return tuple(range(x1.ndim - count, x1.ndim)), tuple(range(count))


def tensordot(a: Values, b: Values, axes: SupportsIndex | Sequence[Axes] = 2) -> Array:
    """Sum the products over pairs of axes: those listed, or the last of `a` and first of `b`."""
    x1, x2, dtype, _ = promoted("tensordot", *together(a, b))
    first, second = _contracted_axes(x1, x2, axes)
    lengths = [x1.shape[axis] for axis in first]
    if lengths != [x2.shape[axis] for axis in second]:
        raise ValueError(
            f"tensordot cannot contract axes {first} of shape {x1.shape} "
            f"with axes {second} of shape {x2.shape}"
        )
    # In the larger operand's memory order, its contracted axes may merge without a copy.
    side, larger = (0, x1) if x1.size >= x2.size else (1, x2)
    pairs = sorted(zip(first, second, strict=True), key=lambda p: -abs(larger.strides[p[side]]))
    a = permute_dims(x1, [*[n for n in range(x1.ndim) if n not in first], *[p[0] for p in pairs]])
    b = permute_dims(x2, [*[p[1] for p in pairs], *[n for n in range(x2.ndim) if n not in second]])
    rows, columns, depth = a.shape[: a.ndim - len(pairs)], b.shape[len(pairs) :], prod(lengths)
    c = matmul(reshape(a, (prod(rows), depth)), reshape(b, (depth, prod(columns))))
    return reshape(cast(c, dtype), rows + columns)
