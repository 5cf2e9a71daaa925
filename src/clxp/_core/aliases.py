"""Several storages on one buffer: views as another dtype, or on another queue.

Each alias has a stored node of its own, so reads defer and fuse as ever. A write through one
first stores the pending readers of all, and stays in the buffer. Everything here is called with
the lock held.
"""

from __future__ import annotations

from weakref import ref

from clxp._core.evaluate import evaluate
from clxp._core.graph import (
    AliasSet,
    Node,
    Storage,
    dependants,
    new_storage,
    stored_node,
)
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._runtime import ordering
from clxp._runtime.backend import Pool


def alias_set_of(node: Node) -> AliasSet:
    """Return the alias set of a stored node, which may have no other member yet."""
    if node.alias_set is None:
        node.alias_set = AliasSet(node)
    return node.alias_set


def living(alias_set: AliasSet) -> list[Node]:
    """Return the members that an array or a pending node still uses."""
    nodes = [node for member in alias_set.members if (node := member()) is not None]
    if len(nodes) < len(alias_set.members):
        alias_set.members = [ref(node) for node in nodes]
    return nodes


def members(node: Node) -> list[Node]:
    """Return every node on the buffer of `node`, itself included."""
    return [node] if node.alias_set is None else living(node.alias_set)


def has_aliases(node: Node) -> bool:
    """Tell whether another node has the buffer of `node`."""
    return node.alias_set is not None and len(living(node.alias_set)) > 1


def buffer_bytes(node: Node) -> int:
    """Return how many bytes of its buffer `node` or an alias can reach."""
    return node.nbytes if node.alias_set is None else node.alias_set.nbytes


def may_share_memory(a: Node, b: Node) -> bool:
    """Tell whether a write to one node could change the other."""
    # Two storages may have adopted the same memory.
    exported = a.exports is not None and b.exports is not None
    return a is b or exported or (a.alias_set is not None and a.alias_set is b.alias_set)


def _forget_departed(alias_set: AliasSet) -> None:
    """Keep the queues of the living members, and of the others only the work that is not done."""
    present = {member.pool.backend.queue for member in living(alias_set)}
    reads = [*alias_set.reads, *map(ordering.marker, alias_set.queues - present)]
    alias_set.reads = [event for event in reads if not ordering.is_over(event)]
    alias_set.queues = present


def alias(node: Node, dtype: DType, pool: Pool) -> Storage:
    """Return the storage that has the bytes of `node`, which is not empty, as `dtype` on `pool`."""
    evaluate(node)
    alias_set = alias_set_of(node)
    for member in living(alias_set):
        if member.pool is pool and member.dtype == dtype:
            return member.owner() or new_storage(member)
    new = stored_node(dtype, dense((alias_set.nbytes // dtype.itemsize,)), pool, node.buffer)
    new.alias_set, new.exports = alias_set, node.exports
    alias_set.members.append(ref(new))
    queue = pool.backend.queue
    _forget_departed(alias_set)
    ordering.follow(queue, [node.pool.backend.queue])
    if queue != alias_set.home:
        ordering.guard(new, node.buffer, queue)
    return new_storage(new)


def claim(node: Node) -> None:
    """Prepare a write to `node`: every read through an alias comes first."""
    alias_set = node.alias_set
    if alias_set is None:
        return
    nodes = living(alias_set)
    for member in nodes:
        if member is not node:
            evaluate(*dependants(member))
    queue = node.pool.backend.queue
    ordering.follow(queue, alias_set.queues)
    ordering.wait_for(queue, alias_set.reads)
    alias_set.queues, alias_set.reads = {member.pool.backend.queue for member in nodes}, []
    if len(nodes) == 1 and queue == alias_set.home and not node.exports:
        node.alias_set = None


def publish(node: Node) -> None:
    """Let the aliases see the write to `node` that has just been queued."""
    if node.alias_set is None:
        return
    queues = set()
    for member in living(node.alias_set):
        queues.add(member.pool.backend.queue)
        if (storage := member.owner()) is not None:
            storage.writes += 1
    own = node.pool.backend.queue
    if others := queues - {own}:
        written = [ordering.marker(own)]
        for queue in others:
            ordering.wait_for(queue, written)
