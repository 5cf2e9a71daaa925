"""Bounding the memory that only pending expressions keep alive.

In `[sum(asarray(batch)) for batch in batches]` each batch is retained: no array has it, but a
pending sum reads it. Run eagerly, the program would hold one batch at a time.
"""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Final
from weakref import ref

from clxp._core.aliases import members
from clxp._core.evaluate import evaluate
from clxp._core.exports import end_expired_leases
from clxp._core.graph import Node, dependants, disowned
from clxp._core.schedule import progress
from clxp._planner import policy

# A loop's step is made from a few old values, and its cut comes soon enough for those. So while no
# more than this many are retained, a reader is stored only if that frees several times its size.
_FEW: Final = 12
_GAIN: Final = 4


class _Retained:
    def __init__(self) -> None:
        self._nodes: list[ref[Node]] = []
        self._bytes_since_sweep = 0

    def release(self) -> None:
        """Evaluate what keeps too much memory alive. Called with the lock held."""
        end_expired_leases()
        while disowned:
            # An interrupt can leave an owner that was never told its node.
            reference = getattr(disowned.popleft(), "node", None)
            if reference is not None and (node := reference()) is not None:
                self._nodes.append(reference)
                self._bytes_since_sweep += node.nbytes + policy.LAUNCH_BYTES
        node = None
        if self._bytes_since_sweep > policy.RETAINED_BYTES and not progress.is_calling:
            self._bytes_since_sweep = 0
            wasteful = self._wasteful()
            while wasteful:
                # This only saves memory, and the call that it rides on did not ask for it.
                with suppress(MemoryError):
                    evaluate(wasteful.pop())

    def _wasteful(self) -> list[Node]:
        """Return the pending nodes that would be smaller than their share of what is retained."""
        alive = {node: None for reference in self._nodes if (node := reference()) is not None}
        self._nodes = [ref(node) for node in alive]
        shares: defaultdict[Node, float] = defaultdict(float)
        # The buffer of a view as another dtype usually still belongs to an array.
        retained = [node for node in alive if all(m.owner() is None for m in members(node))]
        if sum(node.nbytes for node in retained) > policy.RETAINED_BYTES // 2:
            for source in retained:
                readers = dependants(source)
                for reader in readers:
                    shares[reader] += source.nbytes / len(readers)
        largest = max([node.nbytes for node in retained], default=0)
        gain = _GAIN if sum(node.nbytes for node in retained) <= _FEW * largest else 1
        return [node for node, share in shares.items() if share > gain * node.nbytes]


release_retained = _Retained().release
