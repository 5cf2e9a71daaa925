"""Bounding the memory that only pending expressions keep alive.

In `[sum(asarray(batch)) for batch in batches]` each batch is retained: no array has it, but a
pending sum reads it. Run eagerly, the program would hold one batch at a time.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Final

from clxp import _native
from clxp._core.graph import Node, dependants, disowned
from clxp._native import Link
from clxp._planner import policy

# A loop's step is made from a few old values, and its cut comes soon enough for those. So while no
# more than this many are retained, a reader is stored only if that frees several times its size.
_FEW: Final = 12
_GAIN: Final = 4


def _is_retained(node: Node) -> bool:
    """The buffer of a view as another dtype usually still belongs to an array."""
    members = [own() for own in node.alias_set.members] if node.alias_set else [node]
    return all(member is None or member.owner() is None for member in members)


class Retained:
    """The stored nodes that have lost their array. Used with the lock held."""

    __slots__ = ("_bytes_since_sweep", "_nodes", "_state")

    def __init__(self) -> None:
        self._nodes: list[Link[Node]] = []
        #: Those that a loop's last step left. They count only if they outlast the next.
        self._state: list[Link[Node]] = []
        self._bytes_since_sweep = 0

    def wasteful(self, is_after_step: bool) -> list[Node]:
        """Return the pending nodes to store now, since they keep too much memory alive."""
        if not disowned and not self._state:
            return []
        due, self._state = self._state, []
        while disowned:
            # An interrupt can leave an owner that was never told its node.
            if (link := getattr(disowned.popleft(), "node", None)) is not None:
                (self._state if is_after_step else due).append(link)
        for link in due:
            node = _native.referent(link)
            if node is not None:
                self._nodes.append(link)
                self._bytes_since_sweep += node.type.nbytes + policy.LAUNCH_BYTES
        if self._bytes_since_sweep <= policy.RETAINED_BYTES:
            return []
        self._bytes_since_sweep = 0
        return self._sweep()

    def _sweep(self) -> list[Node]:
        """Return the pending nodes that would be smaller than their share of what is retained."""
        alive = {node: None for reference in self._nodes if (node := reference()) is not None}
        self._nodes = [node.link for node in alive]
        sizes = {node: node.nbytes for node in alive if _is_retained(node)}
        if sum(sizes.values()) <= policy.RETAINED_BYTES // 2:
            return []
        shares: defaultdict[Node, float] = defaultdict(float)
        for source, size in sizes.items():
            readers = dependants(source)
            for reader in readers:
                shares[reader] += size / len(readers)
        gain = _GAIN if sum(sizes.values()) <= _FEW * max(sizes.values()) else 1
        return [node for node, share in shares.items() if share > gain * node.nbytes]
