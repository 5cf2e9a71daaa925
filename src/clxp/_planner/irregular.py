"""Which writes and joins are not worth cutting a kernel into pieces for.

Walls, small shifts and the planes of a short axis cut at the same few places, however many they
are. Updates that each cut somewhere else multiply the pieces, and with them the time to plan and
to compile. Such a graph seldom comes again, so each of its regions gets a launch.
"""

from __future__ import annotations

from typing import Final

from clxp._codegen.operations import Update
from clxp._layout import Layout
from clxp._planner.subgraph import Graph
from clxp._runtime.backend import Backend

# A cut this close to an end of its axis is that of a wall or a small shift.
_WALL: Final = 4
# An axis of up to this length may number the components of a field.
_SHORT_AXIS: Final = 32
_MOST_INNER_CUTS: Final = 16
_MOST_LAYOUTS: Final = 24
# The same operations are cut into pieces for this many sets of regions.
_MOST_ARRANGEMENTS: Final = 4
# The most joins of joins in one kernel. Padding three axes of a stack takes four.
_DEEPEST: Final = 5


def _inner_cuts(stored: Layout, region: Layout) -> set[tuple[int, int]]:
    """Return the length of the axis and the index, for each side of a region that is no wall's."""
    spans = [(n - 1) * stride for n, stride in zip(region.shape, region.strides, strict=True)]
    lowest = region.offset + sum([span for span in spans if span < 0])
    highest = region.offset + sum([span for span in spans if span > 0])
    found = set()
    for length, stride in zip(stored.shape, stored.strides, strict=True):
        if length <= 2 * _WALL:
            continue
        first, last = lowest // stride % length, highest // stride % length
        if first != last or length > _SHORT_AXIS:
            found |= {(length, at) for at in (first, last + 1) if _WALL < at < length - _WALL}
    return found


def _is_ever_new(backend: Backend, graph: Graph, regions: frozenset[Layout]) -> bool:
    """Note where a graph cuts, and tell whether its operations have cut at many other places."""
    nodes = graph.pending.values()
    layouts = {node.layout for node in nodes if isinstance(node.operation, Update)}
    key = frozenset(layouts), frozenset([node.operation for node in nodes])
    seen: set[frozenset[Layout]] | None = backend.plans.get(key)
    if seen is None:
        backend.remember(key, seen := set())
    if len(seen) < _MOST_ARRANGEMENTS:
        seen.add(regions)
    return regions not in seen


def irregular(backend: Backend, graph: Graph) -> list[int]:
    """Return the slots of the updates that should not fuse."""
    updates = {
        slot: node
        for slot, node in graph.pending.items()
        if isinstance(node.operation, Update) and not node.is_opaque
    }
    if len({node.layout for node in updates.values()}) > _MOST_LAYOUTS:
        return [*updates]
    slots, regions, cuts = set[int](), set[Layout](), set[tuple[int, int]]()
    for slot, node in updates.items():
        for (_, region, _), _ in node.regions:
            if region and (own := _inner_cuts(node.layout, region)):
                slots.add(slot)
                regions.add(region)
                cuts |= own
    # One update makes the same few pieces wherever it cuts.
    if len(slots) > 1 and (
        len(cuts) > _MOST_INNER_CUTS or _is_ever_new(backend, graph, frozenset(regions))
    ):
        return [*slots]
    return []


def ends_of_nests(graph: Graph) -> list[int]:
    """Return the joins to store, so that no kernel follows a long chain of joins of joins."""
    depths, found = dict[int, int](), []
    for slot, node in graph.pending.items():
        if isinstance(node.operation, Update) and not node.base:
            under = [source for source in graph.sources(slot) if source in depths]
            full = [source for source in under if depths[source] == _DEEPEST]
            depths[slot] = 1 + max([depths[source] % _DEEPEST for source in under], default=0)
            found += full
    return found
