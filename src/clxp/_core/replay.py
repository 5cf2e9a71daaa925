"""A short cut for functions that take many steps to defer a few operations."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from clxp._core.array import Array, wrap
from clxp._core.graph import Node, part_of
from clxp._core.tape import Tape
from clxp._layout import Layout
from clxp._runtime.backend import cached_per_device
from clxp._runtime.lock import locked


@cached_per_device(4096)
def _known(*call: Hashable) -> list[tuple[Tape, Layout]]:
    """Return the place for the tape of a call and the layout of its result."""
    return []


def replayed(compute: Callable[..., Array], arrays: tuple[Array, ...], *options: Any) -> Array:
    """Return `compute(*arrays, *options)`, or repeat what it did for arrays like these.

    It must return a new array, write to none, and read no values. Its only windows are those of
    built-in operations. Options are hashable, and mean the same if they are equal.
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
