"""A short cut for functions that take many steps to defer a few operations."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from clxp._core.array import Array, wrap
from clxp._core.graph import Node, Storage, part_of
from clxp._core.snapshot import picker
from clxp._core.storage import defer_signature
from clxp._layout import Layout
from clxp._planner.signature import Signature
from clxp._runtime.backend import cached_per_device
from clxp._runtime.lock import locked


class _Step(NamedTuple):
    signature: Signature
    #: Takes the sources from the inputs and the earlier steps.
    sources: Callable[[tuple[Node, ...]], tuple[Node, ...]]
    values: tuple[Any, ...]
    #: The place of each operand that is a view of an input, and the number of that input.
    views: list[tuple[int, int]]


class Tape:
    """The nodes that a call made, from which a like call makes its own without the checks."""

    def __init__(self, steps: list[_Step], offsets: tuple[int, ...]) -> None:
        self._steps = steps
        self._offsets = offsets

    @classmethod
    def of(cls, result: Node, inputs: Sequence[Node], offsets: tuple[int, ...]) -> Tape | None:
        """Return the tape, unless an input is repeated or something on the way was stored.

        Called with the lock held.
        """
        numbers = {node: number for number, node in enumerate(inputs)}
        if len(numbers) < len(inputs) or result in numbers:
            return None
        steps, stack = [], [result]
        while stack:
            node = stack.pop()
            if node in numbers:
                continue
            if node.operation is None:
                return None
            if missing := [source for source in node.sources if source not in numbers]:
                stack += [node, *missing]
                continue
            signature, sources = node.signature, [numbers[source] for source in node.sources]
            views = [
                (place, sources[n]) for n, place in signature.views if sources[n] < len(inputs)
            ]
            numbers[node] = len(numbers)
            steps.append(_Step(signature, picker(sources), node.values, views))
        return cls(steps, offsets)

    def replay(self, nodes: tuple[Node, ...], offsets: tuple[int, ...]) -> Storage:
        """Return the value for other inputs, of the same types and walks."""
        for signature, pick, values, views in self._steps:
            sources = pick(nodes)
            if views and offsets != self._offsets:
                moved = list(values)
                for place, number in views:
                    moved[place] += offsets[number] - self._offsets[number]
                values = tuple(moved)
            storage = defer_signature(signature, sources, values)
            nodes += (storage.node,)
        return storage


@cached_per_device(4096)
def _known(*call: Hashable) -> list[tuple[Tape, Layout]]:
    """Return the place for the tape of a call and the layout of its result."""
    return []


def replayed(compute: Callable[..., Array], arrays: tuple[Array, ...], *options: Any) -> Array:
    """Return `compute(*arrays, *options)`, or repeat what it did for arrays like these.

    It must return a new array, write to none, and read no values. Options are hashable, and
    mean the same if they are equal.
    """
    nodes: tuple[Any, ...] = ()
    parts = offsets = nodes
    for x in arrays:
        node, layout = x._storage.node, x._layout
        nodes += (node,)
        parts += (part_of(node, layout),)
        offsets += (layout.offset,)
    if known := node.pool.cached[_known](compute, parts, *options):
        tape, layout = known[0]
        return wrap(tape.replay(nodes, offsets), layout)
    return _recorded(compute, arrays, options, nodes, offsets, known)


@locked
def _recorded(
    compute: Callable[..., Array],
    arrays: tuple[Array, ...],
    options: tuple[Any, ...],
    nodes: tuple[Node, ...],
    offsets: tuple[int, ...],
    known: list[tuple[Tape, Layout]],
) -> Array:
    result = compute(*arrays, *options)
    # Before the lock was taken, another thread may have given an array a new node.
    unchanged = all(x._storage.node is node for x, node in zip(arrays, nodes, strict=True))
    if unchanged and (tape := Tape.of(result._storage.node, nodes, offsets)):
        known.append((tape, result._layout))
    return result
