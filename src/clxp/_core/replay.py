"""A short cut for functions that take many steps to defer a few operations."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from clxp._core.array import Array
from clxp._core.base import node_in, part_in, placed
from clxp._core.graph import Node
from clxp._core.storage import defer_signature
from clxp._runtime.lock import locked


class _Step:
    __slots__ = ("signature", "sources", "values", "views")

    def __init__(self, node: Node, numbers: dict[Node, int], inputs: int) -> None:
        self.signature, self.values = node.signature, node.values
        #: The number of each source among the inputs and the earlier steps.
        self.sources = sources = [numbers[source] for source in node.sources]
        #: The place of each operand that is a view of an input, and the number of that input.
        self.views = [(p, sources[n]) for n, p in node.signature.views if sources[n] < inputs]


class Tape:
    """The nodes that a call made, from which a like call makes its own without the checks."""

    __slots__ = ("is_scalar", "layout", "offsets", "part", "steps")

    def __init__(self, compute: Callable[..., Array], *call: Hashable) -> None:
        #: None until the call has been recorded.
        self.steps: list[_Step] | None = None

    def record(self, result: Array, inputs: list[Node], offsets: list[int]) -> None:
        """Do nothing if an input is repeated, or something on the way was stored."""
        numbers, root = {node: number for number, node in enumerate(inputs)}, node_in(result)
        if len(numbers) < len(inputs) or root in numbers:
            return
        steps, stack = [], [root]
        while stack:
            node = stack.pop()
            if node in numbers:
                continue
            if node.operation is None:
                return
            if missing := [source for source in node.sources if source not in numbers]:
                stack += [node, *missing]
                continue
            steps.append(_Step(node, numbers, len(inputs)))
            numbers[node] = len(numbers)
        self.layout, self.part, self.offsets = result._layout, part_in(result, root), offsets
        self.is_scalar = result._is_scalar
        self.steps = steps

    def replay(self, nodes: list[Node], offsets: list[int]) -> Array:
        """Return the value for other inputs, of the same types and walks."""
        assert self.steps is not None
        for step in self.steps:
            values = step.values
            if step.views and offsets != self.offsets:
                moved = list(values)
                for place, number in step.views:
                    moved[place] += offsets[number] - self.offsets[number]
                values = tuple(moved)
            sources = tuple([nodes[n] for n in step.sources])
            storage = defer_signature(step.signature, sources, values)
            nodes.append(storage.node)
        x = placed(storage, self.layout, self.part, self.layout[2])
        x._is_scalar = self.is_scalar
        return x


def replayed(compute: Callable[..., Array], arrays: tuple[Array, ...], *options: Any) -> Array:
    """Return `compute(*arrays, *options)`, or repeat what it did for arrays like these.

    It must return a new array, write to none, and read no values. Options are hashable, and
    mean the same if they are equal.
    """
    return _replayed(compute, arrays, options)


def _replayed(
    compute: Callable[..., Array], arrays: tuple[Array, ...], options: tuple[Any, ...]
) -> Array:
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
    compute: Callable[..., Array],
    arrays: tuple[Array, ...],
    options: tuple[Any, ...],
    nodes: list[Node],
    offsets: list[int],
    tape: Tape,
) -> Array:
    result = compute(*arrays, *options)
    # Before the lock was taken, another thread may have given an array a new node.
    if [*map(node_in, arrays)] == nodes:
        tape.record(result, nodes, offsets)
    return result
