"""From a call of an elementwise function to a node of the graph."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.operations import ElementwiseOp, Loop
from clxp._conversion.operands import with_scalars
from clxp._core import writes
from clxp._core.arguments import better_pool
from clxp._core.array import Array
from clxp._core.base import ArrayBase, node_in, part_in, result_of
from clxp._core.graph import Node
from clxp._core.results import assign, check_out, result
from clxp._core.storage import defer_signature
from clxp._core.writes import put_result
from clxp._dtypes import PYTHON_SCALARS, DType
from clxp._layout import broadcast_shapes, result_layout
from clxp._planner.signature import (
    SCALAR,
    Part,
    reading_of,
    signature_of,
)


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


@remembered
def resolve(op: ElementwiseOp, has_float64: bool, *types: DType | type) -> Loop:
    """Return the loop for operands of these dtypes and types of scalar."""
    dtype = _compute_dtype(op, types[op.conditional :])
    if dtype is None:
        names = " and ".join(map(_dtypes.name_of, types))
        raise _dtypes.UnsupportedError(f"{op.name} is not defined for {names}")
    return op.loops[_dtypes.narrow(dtype, has_float64)]


class _Prepared:
    """All that the types and layouts of a call's operands decide."""

    __slots__ = ("converters", "limit", "signature")

    def __init__(self, op: ElementwiseOp, *operands: Part | type) -> None:
        """A scalar is given as its type."""
        parts = [x for x in operands if isinstance(x, Part)]
        pool = reduce(better_pool, [part.type.pool for part in parts])
        types = [x.type.dtype if isinstance(x, Part) else x for x in operands]
        loop = resolve(op, pool.has_float64, *types)
        layout = result_layout(tuple([part.layout[:2] for part in parts]))
        readings = [reading_of(x, layout) if isinstance(x, Part) else SCALAR for x in operands]
        self.signature = signature_of(loop, layout, pool, *readings)
        #: What converts each scalar, and the size below which a float needs no conversion.
        self.converters: list[Any] = [
            None if isinstance(x, Part) else _dtypes.scalar_converter(x, dtype)
            for x, dtype in zip(operands, loop.inputs, strict=True)
        ]
        self.limit = min([_dtypes.float_limit(dtype) for dtype in loop.inputs])


def _converted(prepared: _Prepared, place: int, scalar: Any) -> Any:
    if type(scalar) is float:
        number = scalar
        if -prepared.limit < number < prepared.limit:
            return scalar
    elif type(scalar) is int and -prepared.limit < scalar < prepared.limit:
        return float(scalar)
    return prepared.converters[place](scalar)


def apply(op: ElementwiseOp, given: Sequence[Any], out: Array | None) -> Array:
    """Promote, broadcast, and make a node, or write to `out`."""
    keys: list[Any] = []
    values: list[Any] = []
    sources = []
    for operand in given:
        if isinstance(operand, ArrayBase):
            x = operand
            sources.append(node_in(x))
            keys.append(part := part_in(x, sources[-1]))
            values.append(x._offset)
        elif (scalar := _dtypes.python_scalar(operand)) is not None:
            keys.append(_dtypes.scalar_type(operand))
            values.append(scalar)
        else:
            return apply(op, with_scalars(*given), out)
    if not sources:
        return apply(op, with_scalars(*given), out)
    prepared = part.cached.result((_Prepared, op, *keys))
    for place, converter in enumerate(prepared.converters):
        if converter is not None:
            values[place] = converter(values[place])
    signature = prepared.signature
    if out is None:
        return result_of(defer_signature(signature, tuple(sources), tuple(values)), signature)
    check_out(op.name, out, signature.dtype, signature.pool)
    shape = signature.layout.shape
    if out.shape != shape and broadcast_shapes((out.shape, shape)) != out.shape:
        raise ValueError(f"{op.name}: a result of shape {shape} does not fit {out.shape}")
    sources.clear()  # A write may free the nodes' memory.
    assert isinstance(signature.operation, Loop)
    for place in signature.places:
        values[place] = given[place]._storage, given[place]._layout
    if signature.dtype == out.dtype:
        writes.write(out._storage, out._layout, signature.operation, values)
    else:
        assign(out, result(signature.operation, values, signature.layout, signature.pool))
    return out


# `unary` and `binary` are `apply` with its loops written out.


def unary(op: ElementwiseOp, x: Array, out: Array | None) -> Array:
    if not isinstance(x, ArrayBase) or out is not None:
        return apply(op, (x,), out)
    own = x
    node = node_in(own)
    part = part_in(own, node)
    prepared = part.cached.result((_Prepared, op, part))
    return result_of(
        defer_signature(prepared.signature, (node,), (own._offset,)), prepared.signature
    )


def binary(op: ElementwiseOp, x1: Any, x2: Any, out: Array | None) -> Array:
    is_first = isinstance(x1, ArrayBase)
    if not (is_first or isinstance(x2, ArrayBase)) or not (out is None or (out is x1 and is_first)):
        return apply(op, (x1, x2), out)
    x, other = (x1, x2) if is_first else (x2, x1)
    node = node_in(x)
    part, kind = part_in(x, node), type(other)
    sources: tuple[Node, ...]
    if isinstance(other, ArrayBase):
        y = other
        sources = node, (second := node_in(y))
        prepared = part.cached.result((_Prepared, op, part, part_in(y, second)))
        values = (x._offset, y._offset) if x._offset or y._offset else (0, 0)
    elif kind is not float and kind not in PYTHON_SCALARS:
        return apply(op, (x1, x2), out)
    elif is_first:
        prepared = part.cached.result((_Prepared, op, part, kind))
        sources, values = (node,), (x._offset, _converted(prepared, 1, other))
    else:
        prepared = part.cached.result((_Prepared, op, kind, part))
        sources, values = (node,), (_converted(prepared, 0, other), x._offset)
    signature = prepared.signature
    if out is None:
        return result_of(defer_signature(signature, sources, values), signature)
    if x._writable and put_result(x._storage, part, x._offset, signature, sources, values):
        return x1  # type: ignore[no-any-return]
    sources = ()
    return apply(op, (x1, x2), out)


class Caller:
    """The base class of ufuncs. Usual calls go to `_function`, and the rest to `_call`."""

    nin: int
    nout: int
    _function: Any
    _call: Any

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        count = len(args)
        if count == self.nin:
            first, last = args[0], args[count - 1]
            other = last if isinstance(first, ArrayBase) else first
            if isinstance(other, ArrayBase) or (
                type(other) in PYTHON_SCALARS
                and (isinstance(first, ArrayBase) or isinstance(last, ArrayBase))
            ):
                if not options:
                    return self._function(*args)
                if len(options) == self.nout == 1 and isinstance(options.get("out"), ArrayBase):
                    return self._function(*args, **options)
        return self._call(*args, **options)
