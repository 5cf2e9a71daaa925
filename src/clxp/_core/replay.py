"""A short cut for functions that take many steps to defer a few operations."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, Final, TypeVar

from clxp._core.array import Array
from clxp._core.base import node_in, part_in, placed
from clxp._core.graph import Node
from clxp._core.storage import defer_signature
from clxp._runtime.lock import locked

_R = TypeVar("_R", Array, list[Array])

# So many steps take about the memory of a usual entry of the call cache.
_STEPS_PER_ENTRY: Final = 4


class _Step:
    __slots__ = ("result", "shared", "signature", "sources", "values", "views")

    def __init__(self, node: Node, numbers: dict[Node, int], inputs: int) -> None:
        self.signature, self.values = node.signature, node.values
        #: The number of each source among the inputs and the earlier steps.
        self.sources = sources = [numbers[source] for source in node.sources]
        #: The place of each operand that is a view of an input, and the number of that input.
        self.views = [(p, sources[n]) for n, p in node.signature.views if sources[n] < inputs]
        #: The results of one `Call` share a dict as their last value. This tells which, or is 0.
        self.shared = id(node.values[-1]) if node.values and type(node.values[-1]) is dict else 0
        if self.shared:
            self.values = node.values[:-1]
        #: If an array has it: its layout, its part and whether it is a scalar.
        self.result: tuple[Any, ...] | None = None


class Tape:
    """The nodes that a call made, from which a like call makes its own without the checks."""

    __slots__ = ("is_list", "offsets", "steps")

    def __init__(self, compute: Callable[..., Any], *call: Hashable) -> None:
        #: None until the call has been recorded.
        self.steps: list[_Step] | None = None

    def record(self, result: Any, inputs: list[Node], offsets: list[int]) -> None:
        """Do nothing if an input is repeated, something was stored, or another thread was first."""
        numbers, steps = {node: number for number, node in enumerate(inputs)}, []
        if len(numbers) < len(inputs) or self.steps is not None:
            return
        self.is_list, self.offsets = type(result) is list, offsets
        arrays = result if self.is_list else [result]
        roots = [node_in(x) for x in arrays]
        if len({*roots} - {*inputs}) < len(roots):
            return
        stack, found = roots[:], dict[int, Node]()
        while stack:
            node = stack.pop()
            if node not in numbers:
                if node.operation is None:
                    return
                if node.serial not in found:
                    found[node.serial] = node
                    stack += node.sources
        # In any order but the one they were made in, the nodes would give another kernel's source.
        for serial in sorted(found):
            node = found[serial]
            steps.append(_Step(node, numbers, len(inputs)))
            numbers[node] = len(numbers)
        for x, root in zip(arrays, roots, strict=True):
            steps[numbers[root] - len(inputs)].result = x._layout, part_in(x, root), x._is_scalar
        self.steps = steps

    def replay(self, nodes: list[Node], offsets: list[int]) -> Any:
        """Return the value for other inputs, of the same types and walks."""
        assert self.steps is not None
        results: list[Array] = []
        shared: dict[int, Any] = {}
        for step in self.steps:
            values = step.values
            if step.views and offsets != self.offsets:
                moved = list(values)
                for place, number in step.views:
                    moved[place] += offsets[number] - self.offsets[number]
                values = tuple(moved)
            if step.shared:
                values = (*values, shared.setdefault(step.shared, {}))
            sources = tuple([nodes[n] for n in step.sources])
            storage = defer_signature(step.signature, sources, values)
            nodes.append(storage.node)
            if step.result is not None:
                layout, part, is_scalar = step.result
                x = placed(storage, layout, part, layout[2])
                x._is_scalar = is_scalar
                results.append(x)
        return results if self.is_list else results[0]


def replayed(compute: Callable[..., _R], arrays: tuple[Array, ...], *options: Any) -> _R:
    """Return `compute(*arrays, *options)`, or repeat what it did for arrays like these.

    It must return a new array or a list of them, write to none, and read no values. Options are
    hashable, and mean the same if they are equal.
    """
    return _replayed(compute, arrays, options)


def _replayed(
    compute: Callable[..., _R], arrays: tuple[Array, ...], options: tuple[Any, ...]
) -> _R:
    call: list[Any] = [Tape, compute]
    nodes, offsets = [], []
    for x in arrays:
        node = node_in(x)
        part = part_in(x, node)
        nodes.append(node)
        call.append(part)
        offsets.append(x._offset)
    call += options
    tape = part.cached.result(tuple(call))
    if tape.steps is not None:
        return tape.replay(nodes, offsets)  # type: ignore[no-any-return]
    return _recorded(compute, arrays, options, nodes, offsets, tape)


@locked
def _recorded(
    compute: Callable[..., _R],
    arrays: tuple[Array, ...],
    options: tuple[Any, ...],
    nodes: list[Node],
    offsets: list[int],
    tape: Tape,
) -> _R:
    result = compute(*arrays, *options)
    # Before the lock was taken, another thread may have given an array a new node.
    if [*map(node_in, arrays)] == nodes:
        tape.record(result, nodes, offsets)
        nodes[0].pool.cached.charge(len(tape.steps or ()) // _STEPS_PER_ENTRY)
    return result
