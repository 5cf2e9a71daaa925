"""Functions with hand-written kernels, or a host library behind them, as nodes of the graph."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

from clxp._codegen.operations import Call
from clxp._codegen.recording import Plan, Planned, planned
from clxp._codegen.routine import programs_of
from clxp._core.arguments import check_fits, common_pool
from clxp._core.array import Array, wrap
from clxp._core.evaluate import evaluate
from clxp._core.graph import Node, Storage, View
from clxp._core.results import copy_of, result
from clxp._dtypes import DType
from clxp._layout import Layout, same_elements
from clxp._planner.signature import NodeType
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp._runtime.programs import ReleasableProgram

_Wanted: TypeAlias = tuple[DType, Layout]
_Run: TypeAlias = Callable[..., list[Buffer]]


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


def _by_function(
    function: Callable[..., Sequence[Array]],
    options: tuple[Hashable, ...],
    results: tuple[_Wanted, ...],
    pool: Pool,
    views: list[Any],
) -> list[Buffer]:
    found = function(*[_as_array(*view) for view in views], *options)
    return [_buffer_of(x, wanted, pool, views) for x, wanted in zip(found, results, strict=True)]


def _only_result(own: NodeType, operands: list[Any], run: _Run, *options: Any) -> Buffer:
    return run(*options, operands)[0]


def _one_result(
    own: NodeType, operands: list[Any], number: int, run: _Run, *options: Any
) -> Buffer:
    """Return one of several results. The last operand keeps the others for their nodes."""
    made: dict[int, Buffer] = operands[-1]
    if number not in made:
        made.update(enumerate(run(*options, operands[:-1])))
    return made.pop(number)


def _nodes(
    name: str,
    arrays: Sequence[Array],
    results: Sequence[_Wanted],
    pool: Pool,
    run: tuple[Hashable, ...],
    programs: tuple[ReleasableProgram, ...] = (),
) -> list[Array]:
    """`run` is a function and its first arguments. Given the operands too, it gives the buffers."""
    operands: list[Any] = [View(x._storage.node, x._layout) for x in arrays]
    if len(results) == 1:
        ((dtype, layout),) = results
        return [result(Call(name, dtype, _only_result, run, programs), operands, layout, pool)]
    operands.append({})
    return [
        result(Call(name, dtype, _one_result, (n, *run), programs), operands, layout, pool)
        for n, (dtype, layout) in enumerate(results)
    ]


def _pool_for(arrays: Sequence[Array], results: Sequence[_Wanted]) -> Pool:
    pool = common_pool(arrays)
    for dtype, layout in results:
        check_fits(layout, dtype, pool)
    return pool


def launched(
    name: str, plan: Plan, arrays: Sequence[Array], results: Sequence[_Wanted], *options: Hashable
) -> list[Array]:
    """Return arrays on the buffers of `plan(pool, *arrays, *options)`, which runs when needed.

    `_codegen/recording.py` says what a plan may do. Each buffer is new, from `pool`, and has the
    dtype and layout given in `results`. Nothing is empty, and no operand is written to.
    """
    pool, layouts = _pool_for(arrays, results), [x._layout for x in arrays]
    own = planned(pool, plan, layouts, *options)
    programs = programs_of(pool.backend, own, layouts)
    return _nodes(name, arrays, results, pool, (Planned.run, own), programs)


def deferred(
    name: str,
    function: Callable[..., Sequence[Array]],
    arrays: Sequence[Array],
    results: Sequence[_Wanted],
    *options: Hashable,
) -> list[Array]:
    """Return `function(*arrays, *options)`, which is called when one of its results is needed.

    This is for work that is more than launches. Each result has the dtype and shape given in
    `results`, and is copied unless it has that layout too. Nothing is empty. The function writes to
    no operand, and raises no error that values decide.
    """
    pool = _pool_for(arrays, results)
    run = _by_function, function, options, tuple(results), pool
    return _nodes(name, arrays, results, pool, run)
