"""Functions with hand-written kernels, or a host library behind them, as nodes of the graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from clxp._codegen.operations import Call
from clxp._core.array import Array, wrap
from clxp._core.evaluate import evaluate
from clxp._core.graph import Node, Storage, View
from clxp._core.results import copy_of, result
from clxp._dtypes import DType
from clxp._layout import Layout, same_elements
from clxp._planner.signature import NodeType
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer


def _as_array(node: Node, layout: Layout) -> Array:
    """Return a read-only array of a stored node, which stays that of its own storage."""
    storage = Storage()
    storage.node, storage.writes = node, 0
    return wrap(storage, layout, writable=False)


def _buffer_of(x: Array, wanted: NodeType, operands: Sequence[tuple[Node, Layout]]) -> Buffer:
    """Return a buffer that nothing else has, with the elements of `x` in the `wanted` layout."""
    node = x._storage.node
    is_alike = (node.dtype, node.nbytes, node.pool) == (wanted.dtype, wanted.nbytes, wanted.pool)
    is_shared = node.alias_set or any(node is operand for operand, _ in operands)
    if is_shared or not (is_alike and same_elements(x._layout, wanted.layout)):
        node = copy_of(x, wanted.dtype, wanted.layout, wanted.pool)._storage.node
    evaluate(node)
    assert node.buffer is not None
    return node.buffer


def _call(
    wanted: NodeType,
    operands: Sequence[tuple[Node, Layout]],
    function: Callable[..., Array],
    *options: Any,
) -> Buffer:
    arrays = [_as_array(node, layout) for node, layout in operands]
    return _buffer_of(function(*arrays, *options), wanted, operands)


def deferred(
    name: str,
    function: Callable[..., Array],
    arrays: Sequence[Array],
    dtype: DType,
    layout: Layout,
    pool: Pool,
    *options: Hashable,
) -> Array:
    """Return `function(*arrays, *options)`, which is called when its values are needed.

    Its result has `dtype` and the shape of `layout`, and is copied unless it has that layout too.
    It writes to none of `arrays`, which are not empty, and raises no error that depends on values.
    """
    views = [View(x._storage.node, x._layout) for x in arrays]
    return result(Call(name, dtype, _call, (function, *options)), views, layout, pool)
