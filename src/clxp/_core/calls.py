"""Functions with hand-written kernels, or a host library behind them, as nodes of the graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias, cast

from clxp._codegen.operations import Call
from clxp._core.arguments import check_fits, common_pool
from clxp._core.array import Array, wrap
from clxp._core.evaluate import evaluate
from clxp._core.graph import Node, Operand, Storage, View
from clxp._core.results import copy_of, result
from clxp._dtypes import DType
from clxp._layout import Layout, same_elements
from clxp._planner.signature import NodeType
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram

_Wanted: TypeAlias = tuple[DType, Layout]


def _as_array(node: Node, layout: Layout) -> Array:
    """Return a read-only array of a stored node, which stays that of its own storage."""
    storage = Storage()
    storage.node, storage.writes = node, 0
    return wrap(storage, layout, writable=False)


def _buffer_of(
    x: Array, wanted: _Wanted, pool: Pool, operands: Sequence[tuple[Node, Layout]]
) -> Buffer:
    """Return a buffer that nothing else has, with the elements of `x` in the `wanted` layout."""
    node, (dtype, layout) = x._storage.node, wanted
    is_alike = (node.dtype, node.layout.size, node.pool) == (dtype, layout.size, pool)
    is_shared = node.alias_set or any(node is operand for operand, _ in operands)
    if is_shared or not (is_alike and same_elements(x._layout, layout)):
        node = copy_of(x, dtype, layout, pool)._storage.node
    evaluate(node)
    assert node.buffer is not None
    return node.buffer


def _call(
    own: NodeType,
    operands: list[Any],
    function: Callable[..., Sequence[Array]],
    results: tuple[_Wanted, ...],
    number: int,
    *options: Any,
) -> Buffer:
    """Return one result. If there are others, the last operand keeps them for their nodes."""
    views, made = (operands[:-1], operands[-1]) if len(results) > 1 else (operands, {})
    if number not in made:
        found = function(*[_as_array(*view) for view in views], *options)
        made |= {n: _buffer_of(x, results[n], own.pool, views) for n, x in enumerate(found)}
    buffer: Buffer = made.pop(number)
    return buffer


def deferred(
    name: str,
    function: Callable[..., Sequence[Array]],
    arrays: Sequence[Array],
    results: Sequence[_Wanted],
    *options: Hashable,
    programs: tuple[ReleasableProgram, ...] = (),
) -> list[Array]:
    """Return `function(*arrays, *options)`, which is called when one of its results is needed.

    Each has the dtype and shape given in `results`, and is copied unless it has that layout too.
    Nothing is empty. The function writes to no operand, and raises no error that values decide.
    `programs` are those that it will launch, as far as `programs_of` can tell.
    """
    pool, made = common_pool(arrays), cast("Operand", {})
    for dtype, layout in results:
        check_fits(layout, dtype, pool)
    operands = [*[View(x._storage.node, x._layout) for x in arrays], *[made] * (len(results) > 1)]
    return [
        result(
            Call(name, dtype, _call, (function, tuple(results), n, *options), programs),
            operands,
            own,
            pool,
        )
        for n, (dtype, own) in enumerate(results)
    ]
