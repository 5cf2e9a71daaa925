"""Arrays that every chapter makes: constants, positions and copies. All of them stay pending."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import COPY, ElementwiseOp, Operation, Result, Update
from clxp._core import writes
from clxp._core.arguments import pool_of, require_same_device, require_writable
from clxp._core.array import Array, alike, as_scalar, wrap
from clxp._core.base import node_in, part_in
from clxp._core.graph import Operand, Positions, Source, View, give_up
from clxp._core.storage import allocate, defer, defer_signature, make_repeatable, store
from clxp._dtypes import DType, Scalar
from clxp._layout import Layout, broadcast, check_shape, dense, same_elements
from clxp._planner.policy import MOST_TARGETS
from clxp._planner.signature import (
    SCALAR,
    Part,
    Reading,
    Signature,
    reading_of,
    signature_of,
)
from clxp._runtime.backend import Pool

REAL_PART: Final = ElementwiseOp(
    "real", 1, {_dtypes.REAL: "a", _dtypes.COMPLEX: "a.x"}, result=Result.REAL
)


def source_of(x: Array | Scalar, dtype: DType) -> Source:
    """Return `x` as an input of an operation that computes it in `dtype`."""
    return (x._storage, x._layout) if isinstance(x, Array) else _dtypes.convert_scalar(x, dtype)


def result(operation: Operation, inputs: Sequence[Operand], layout: Layout, pool: Pool) -> Array:
    storage = defer(operation, inputs, layout, pool)
    return wrap(storage, storage.node.layout)


def castable(x: Array, dtype: DType) -> Array:
    """Check a cast of `x`, and return what a kernel is to read: none casts complex to real."""
    node, own = x._storage.node, x._layout
    if dtype is node.dtype:
        return x
    _dtypes.check_cast(node.dtype, dtype)
    if not _dtypes.drops_imaginary(node.dtype, dtype):
        return x
    layout = dense(own.shape, own.order())
    return result(REAL_PART.loops[node.dtype], [View(node, own)], layout, node.pool)


def copying(part: Part, dtype: DType | None, layout: Layout | None, pool: Pool | None) -> Signature:
    node_type, own = part.type, part.layout
    dtype = node_type.dtype if dtype is None else dtype
    layout = layout or dense(own.shape, own.order())
    return signature_of(COPY.loops[dtype], layout, pool or node_type.pool, reading_of(part, layout))


def copy_of(
    x: Array, dtype: DType | None = None, layout: Layout | None = None, pool: Pool | None = None
) -> Array:
    """Return a copy on the same device: cast to `dtype`, broadcast to `layout`, from `pool`."""
    x = x if dtype is None else castable(x, dtype)
    part = part_in(x, node := node_in(x))
    signature = part.cached(copying, part, dtype, layout, pool)
    return wrap(defer_signature(signature, (node,), (x._offset,)), signature.layout)


def cast(x: Array, dtype: DType) -> Array:
    """Return `x` itself if it has `dtype`, and otherwise a copy that has."""
    return x if x._storage.node.dtype == dtype else alike(x, copy_of(x, dtype))


def cast_once(x: Array, dtype: DType) -> Array:
    """Return `x` in `dtype`, for reading only. What is broadcast in `x` stays so."""
    if x.dtype == dtype:
        return x
    shape, strides, offset = x._layout
    distinct = tuple([n if stride else min(n, 1) for n, stride in zip(shape, strides, strict=True)])
    copy = copy_of(wrap(x._storage, Layout(distinct, strides, offset)), dtype)
    return wrap(copy._storage, broadcast(copy._layout, shape))


def uninitialised(dtype: DType, layout: Layout, pool: Pool) -> Array:
    storage = allocate(dtype, layout, pool)
    return wrap(storage, storage.node.layout)


def constant(value: Scalar, dtype: DType, layout: Layout, pool: Pool) -> Array:
    signature = pool.cached(Signature, COPY.loops[dtype], layout, pool, SCALAR)
    return wrap(
        defer_signature(signature, (), (_dtypes.convert_scalar(value, dtype),)), signature.layout
    )


def positions(weights: tuple[int, ...], layout: Layout, pool: Pool) -> Array:
    """Return the int64 array whose element at `index` is `dot(index, weights)`."""
    signature = signature_of(
        COPY.loops[_dtypes.int64], layout, pool, Reading(False, (layout.shape, weights))
    )
    return wrap(defer_signature(signature, (), (0,)), signature.layout)


def counting(length: int, pool: Pool) -> Array:
    """Return 0, 1, 2 and so on, as int64."""
    return positions((1,), dense(check_shape((length,))), pool)


def assembled(
    dtype: DType, layout: Layout, pool: Pool, parts: Sequence[tuple[Layout, Array | Scalar]]
) -> Array:
    """Return the array that has each value in its region. The regions cover all of `layout`."""
    parts = [(region, value) for region, value in parts if region.size]
    if len(parts) > MOST_TARGETS or not parts:
        # One kernel, which is compiled once, puts any number of them in their places.
        x = uninitialised(dtype, layout, pool)
        for region, value in parts:
            assign(wrap(x._storage, region), value)
            store(x._storage)
        return x
    operands: list[Operand] = []
    for region, value in parts:
        if isinstance(value, Array):
            value = castable(value, dtype)
            operands += (
                Positions(region),
                View(value._storage.node, broadcast(value._layout, region.shape)),
            )
        else:
            operands += Positions(region), _dtypes.convert_scalar(value, dtype)
    return result(Update(dtype), operands, layout, pool)


def fixed_copy(x: Array, dtype: DType | None = None) -> Array:
    """Return a copy in C order that is the same at each reading, as a checked index must be."""
    copy = copy_of(x, dtype, dense(x.shape))
    make_repeatable(copy._storage)
    return copy


def temporary(x: Array) -> Array:
    """Return `x`, a private array that the next operation is the last to use."""
    give_up(x._storage)
    return x


def assign(target: Array, value: Array | Scalar) -> None:
    """Set every element of `target`, broadcasting and casting `value`."""
    require_writable(target)
    dtype = target.dtype
    if isinstance(value, Array):
        require_same_device(pool_of(target), pool_of(value))
        value = castable(value, dtype)
        # Python ends `x[key] += y` by assigning the view to itself.
        is_same = value._storage.node is target._storage.node
        if is_same and same_elements(value._layout, target._layout):
            return
    writes.write(target._storage, target._layout, COPY.loops[dtype], [source_of(value, dtype)])


def require_out(function: str, out: object, name: str = "out") -> Array:
    """Return `out` if it is an array that can be written."""
    if not isinstance(out, Array):
        error = _dtypes.UnsupportedError if isinstance(out, np.ndarray) else TypeError
        raise error(f"{function}: {name} must be a clxp array, got {type(out).__name__}")
    require_writable(out)
    return out


def check_out(function: str, given: object, dtype: DType, pool: Pool) -> Array:
    """Return `given` if a result of `dtype`, computed on `pool`'s device, may be written to it."""
    out = require_out(function, given)
    require_same_device(pool, pool_of(out))
    if out.dtype != dtype and not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"{function}: cannot cast a {dtype} result to the dtype {out.dtype} of out")
    return out


def check_out_shape(function: str, out: Array, result: Array) -> None:
    """Refuse an `out` that has not exactly the shape of `result`."""
    if out.shape != result.shape:
        raise ValueError(f"{function}: out has shape {out.shape}, the result {result.shape}")


def deliver(function: str, result: Array, out: object, *, unsafe: bool = False) -> Array:
    """Return `result`, a scalar if it is 0-d, or else write it to `out` and return that.

    `out` has the same shape. With `unsafe` its dtype may be of any kind, as in NumPy's sums.
    """
    if out is None:
        return as_scalar(result)
    if unsafe:
        target = require_out(function, out)
    else:
        target = check_out(function, out, result.dtype, pool_of(result))
    check_out_shape(function, target, result)
    assign(target, result)
    return target
