"""Several storages on one buffer: views as another dtype, or on another queue.

Each sibling has a stored node of its own, so reads defer and fuse as ever. A write through one
first stores the pending readers of all, and stays in the buffer. Everything here is called with
the lock held.
"""

from __future__ import annotations

from weakref import ref

from clxp._dtypes import DType
from clxp._fusion.evaluate import evaluate
from clxp._fusion.graph import (
    Family,
    Node,
    Storage,
    dependants,
    new_storage,
    set_deferrable,
    stored_node,
)
from clxp._layout import dense
from clxp._runtime import ordering
from clxp._runtime.memory import Pool


def family_of(node: Node) -> Family:
    """Return the family of a stored node, which may have no other member yet."""
    if node.family is None:
        node.family = Family(node)
    return node.family


def living(family: Family) -> list[Node]:
    """Return the members that an array or a pending node still uses."""
    nodes = [node for member in family.members if (node := member()) is not None]
    if len(nodes) < len(family.members):
        family.members = [ref(node) for node in nodes]
    return nodes


def members(node: Node) -> list[Node]:
    """Return every node on the buffer of `node`, itself included."""
    return [node] if node.family is None else living(node.family)


def has_siblings(node: Node) -> bool:
    """Tell whether another node has the buffer of `node`."""
    return node.family is not None and len(living(node.family)) > 1


def buffer_bytes(node: Node) -> int:
    """Return how many bytes of its buffer `node` or a sibling can reach."""
    return node.nbytes if node.family is None else node.family.nbytes


def may_share_memory(a: Node, b: Node) -> bool:
    """Tell whether a write to one node could change the other."""
    # Two storages may have adopted the same memory.
    exposed = a.exposure is not None and b.exposure is not None
    return a is b or exposed or (a.family is not None and a.family is b.family)


def _forget_departed(family: Family) -> None:
    """Keep the queues of the living members, and of the others only the work that is not done."""
    present = {member.pool.backend.queue for member in living(family)}
    reads = [*family.reads, *map(ordering.marker, family.queues - present)]
    family.reads = [event for event in reads if not ordering.is_over(event)]
    family.queues = present


def sibling(node: Node, dtype: DType, pool: Pool) -> Storage:
    """Return the storage that has the bytes of `node`, which is not empty, as `dtype` on `pool`."""
    evaluate(node)
    family = family_of(node)
    for member in living(family):
        if member.pool is pool and member.dtype == dtype:
            return member.owner() or new_storage(member)
    new = stored_node(dtype, dense((family.nbytes // dtype.itemsize,)), pool, node.buffer)
    new.family, new.exposure = family, node.exposure
    set_deferrable(new, node.exposure is None)
    family.members.append(ref(new))
    queue = pool.backend.queue
    _forget_departed(family)
    ordering.follow(queue, [node.pool.backend.queue])
    if queue != family.home:
        ordering.guard(new, node.buffer, queue)
    return new_storage(new)


def claim(node: Node, source: Node | None = None) -> None:
    """Prepare a write to `node`: every read through a sibling, but by `source`, comes first."""
    family = node.family
    if family is None:
        return
    nodes = living(family)
    for member in nodes:
        if member is not node:
            for reader in dependants(member, source):
                evaluate(reader)
    queue = node.pool.backend.queue
    ordering.follow(queue, family.queues)
    ordering.wait_for(queue, family.reads)
    family.queues, family.reads = {member.pool.backend.queue for member in nodes}, []
    if len(nodes) == 1 and queue == family.home and not node.exposure:
        node.family = None


def publish(node: Node) -> None:
    """Let the siblings see the write to `node` that has just been queued."""
    if node.family is None:
        return
    queues = set()
    for member in living(node.family):
        queues.add(member.pool.backend.queue)
        if (storage := member.owner()) is not None:
            storage.writes += 1
    own = node.pool.backend.queue
    if others := queues - {own}:
        written = [ordering.marker(own)]
        for queue in others:
            ordering.wait_for(queue, written)
