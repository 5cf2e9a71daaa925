"""From a call of an elementwise function to a node of the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import ElementwiseOp, Loop
from clxp._core import writes
from clxp._core.arguments import better_pool, not_an_array
from clxp._core.array import Array, wrap
from clxp._core.graph import part_of
from clxp._core.results import assign, check_out, result
from clxp._core.storage import defer_signature
from clxp._dtypes import PYTHON_SCALARS, DType, Scalar
from clxp._layout import broadcast_shapes, result_layout
from clxp._planner.signature import (
    SCALAR,
    Part,
    Signature,
    reading_of,
    signature_of,
    type_and_layout,
)
from clxp._runtime.backend import cached_per_device


def _compute_dtype(op: ElementwiseOp, types: Sequence[DType | type]) -> DType | None:
    scalars = tuple([t for t in types if isinstance(t, type) and t in PYTHON_SCALARS])
    dtypes = tuple([np.dtype(t) for t in types if not isinstance(t, type) or t not in scalars])
    if _dtypes.RECORD not in op.expressions:
        for dtype in dtypes:
            _dtypes.require_numbers(op.name, dtype)
    common = _dtypes.promote(dtypes, scalars)
    if common.kind in op.refuses:
        return None
    if common.kind in op.expressions:
        return common
    if op.fallback is not None:
        return op.fallback
    if common.kind == "b" and "i" in op.expressions:
        return _dtypes.int8
    if common.kind in "biu" and "f" in op.expressions:
        return _dtypes.promote((*([common] if scalars else dtypes), _dtypes.float32))
    return None


@lru_cache(maxsize=4096, typed=True)
def resolve(op: ElementwiseOp, has_float64: bool, *types: DType | type) -> Loop:
    """Return the loop for operands of these dtypes and types of scalar."""
    dtype = _compute_dtype(op, types[op.conditional :])
    if dtype is None:
        names = " and ".join(map(_dtypes.name_of, types))
        raise _dtypes.UnsupportedError(f"{op.name} is not defined for {names}")
    return op.loops[_dtypes.narrow(dtype, has_float64)]


@cached_per_device(4096)
def _prepared(
    op: ElementwiseOp, *operands: Part | type
) -> tuple[Signature, dict[int, Callable[[Scalar], Scalar]]]:
    """Return a call's signature, and by place what converts each scalar, given as its type."""
    arrays = {n: type_and_layout(x) for n, x in enumerate(operands) if not isinstance(x, type)}
    pool = reduce(better_pool, [node_type.pool for node_type, _ in arrays.values()])
    types = [x if isinstance(x, type) else arrays[n][0].dtype for n, x in enumerate(operands)]
    loop = resolve(op, pool.has_float64, *types)
    layout = result_layout(tuple([own[:2] for _, own in arrays.values()]))
    readings = [SCALAR if isinstance(x, type) else reading_of(x, layout) for x in operands]
    return signature_of(loop, layout, pool, *readings), {
        n: _dtypes.scalar_converter(x, loop.inputs[n])
        for n, x in enumerate(operands)
        if isinstance(x, type)
    }


def apply(op: ElementwiseOp, given: Sequence[Any], out: Array | None) -> Array:
    """Promote, broadcast, and make a node, or write to `out`."""
    keys: list[Any] = []
    values: list[Any] = []
    sources = []
    for x in given:
        if type(x) is Array:
            node, layout = x._storage.node, x._layout
            keys.append(part_of(node, layout))
            sources.append(node)
            values.append(layout.offset)
        elif (scalar := _dtypes.python_scalar(x)) is not None:
            keys.append(_dtypes.scalar_type(x))
            values.append(scalar)
        else:
            raise not_an_array(op.name, x, "clxp arrays or scalars")
    if not sources:
        raise not_an_array(op.name, given[0], "at least one clxp array")
    signature, converters = node.pool.cached[_prepared](op, *keys)
    for place in converters:
        values[place] = converters[place](values[place])
    if out is None:
        return wrap(
            defer_signature(signature, tuple(sources), tuple(values)),
            signature.layout,
            True,
            not signature.layout.shape,
        )
    check_out(op.name, out, signature.dtype, signature.pool)
    shape = signature.layout.shape
    if out.shape != shape and broadcast_shapes((out.shape, shape)) != out.shape:
        raise ValueError(f"{op.name}: a result of shape {shape} does not fit {out.shape}")
    del node, sources  # A write may free the nodes' memory.
    assert isinstance(signature.operation, Loop)
    for place in signature.places:
        values[place] = given[place]._storage, given[place]._layout
    if signature.dtype == out.dtype:
        writes.write(out._storage, out._layout, signature.operation, values)
    else:
        assign(out, result(signature.operation, values, signature.layout, signature.pool))
    return out


# `unary` and `binary` are `apply` with its loops and `part_of` written out, for a fifth less time.


def unary(op: ElementwiseOp, x: Array, out: Array | None) -> Array:
    if type(x) is not Array or out is not None:
        return apply(op, (x,), out)
    node, layout = x._storage.node, x._layout
    part = node.type if layout is node.layout else (node.type, layout[:2])
    signature = node.pool.cached[_prepared](op, part)[0]
    storage = defer_signature(signature, (node,), (layout.offset,))
    return wrap(storage, signature.layout, True, not signature.layout.shape)


def binary(op: ElementwiseOp, x1: Any, x2: Any, out: Array | None) -> Array:
    x, other = (x1, x2) if type(x1) is Array else (x2, x1)
    if type(x) is not Array or out is not None:
        return apply(op, (x1, x2), out)
    node, layout = x._storage.node, x._layout
    part = node.type if layout is node.layout else (node.type, layout[:2])
    kind: Any = type(other)
    if kind is Array:
        second, view = other._storage.node, other._layout
        key = second.type if view is second.layout else (second.type, view[:2])
        signature = node.pool.cached[_prepared](op, part, key)[0]
        storage = defer_signature(signature, (node, second), (layout.offset, view.offset))
    elif kind not in PYTHON_SCALARS:
        return apply(op, (x1, x2), out)
    elif x is x1:
        signature, converters = node.pool.cached[_prepared](op, part, kind)
        storage = defer_signature(signature, (node,), (layout.offset, converters[1](other)))
    else:
        signature, converters = node.pool.cached[_prepared](op, kind, part)
        storage = defer_signature(signature, (node,), (converters[0](other), layout.offset))
    return wrap(storage, signature.layout, True, not signature.layout.shape)
