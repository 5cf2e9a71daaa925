"""Storage that others can see. No operation on it is deferred, and each is waited for."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Final
from weakref import ref

from clxp._dtypes import DType
from clxp._fusion.evaluate import evaluate
from clxp._fusion.graph import (
    Exposure,
    Node,
    Storage,
    attach,
    dependants,
    set_deferrable,
    stored_node,
)
from clxp._layout import dense
from clxp._runtime.backend import LOCK
from clxp._runtime.host_view import Adopted, HostView, Unmapped, view_from_host
from clxp._runtime.memory import Buffer, Pool
from clxp._runtime.transfer import Bytes


class _Lease(ref[object]):
    """A weak reference to an object whose death ends one export of a storage."""

    __slots__ = ("address", "on_host", "storage")
    address: int
    on_host: bool
    storage: Storage


#: By the address of their holder.
_leases: Final[dict[int, _Lease]] = {}
_expired: Final[deque[_Lease]] = deque()
#: The exposed nodes that kernels may use now, and whether those write to them.
_loans: Final[dict[Node, bool]] = {}


@contextmanager
def lent_to_device(nodes: Iterable[Node], written: Node | None = None) -> Iterator[None]:
    """Let kernels use those of `nodes` that are exposed, and wait for them at the end.

    The wait holds the lock, since no other thread may use a buffer that is half handed over.
    """
    end_expired_leases()
    # Blocks nest, and the outermost one that has a node hands it back.
    views = {node: node.exposure.view for node in nodes if node.exposure and node not in _loans}
    for view in views.values():
        view.to_device()
    try:
        _loans.update(dict.fromkeys(views, False))
        if written in _loans:
            _loans[written] = True
        yield
    finally:
        returns = [(view, _loans.pop(node, False)) for node, view in views.items()]
        for view, changed in returns:
            view.to_host(written=changed)


def _add_export(node: Node, view: HostView, *, on_host: bool) -> None:
    exposure = node.exposure = node.exposure or Exposure(view)
    exposure.view = view
    exposure.exports += 1
    exposure.host_exports += on_host
    set_deferrable(node, False)


def _store_with_readers(storage: Storage) -> Buffer:
    """Store a storage and all that reads it, since others may write to it at any time."""
    end_expired_leases()
    storage.writes += 1
    node = storage.node
    evaluate(node)
    for reader in dependants(node):
        evaluate(reader)
    assert node.buffer is not None
    return node.buffer


def expose(storage: Storage) -> Bytes:
    """Return the bytes of a storage that is not empty, for the host to use until `conceal`."""
    with LOCK:
        node = storage.node
        buffer = _store_with_readers(storage)
        if node.exposure and node.exposure.host_exports:
            view = node.exposure.view
        else:
            view = view_from_host(node.pool, buffer, node.nbytes)
        _add_export(node, view, on_host=True)
        return view.memory


def expose_buffer(storage: Storage) -> Buffer:
    """Like `expose`, but return the OpenCL buffer, with no work left queued on it."""
    with LOCK:
        node = storage.node
        buffer = _store_with_readers(storage)
        view = node.exposure.view if node.exposure else Unmapped(node.pool.backend)
        view.to_device()
        view.to_host(written=False)
        _add_export(node, view, on_host=False)
        return buffer


def conceal(storage: Storage, *, on_host: bool = True) -> None:
    """End one export of a storage: one from `expose` if `on_host`, else from `expose_buffer`."""
    with LOCK:
        node = storage.node
        exposure = node.exposure
        assert exposure is not None
        storage.writes += 1
        exposure.exports -= 1
        exposure.host_exports -= on_host
        if not exposure.exports:
            node.exposure = None
            set_deferrable(node, True)
        if on_host and not exposure.host_exports:
            view, exposure.view = exposure.view, Unmapped(node.pool.backend)
            view.to_device()
            if exposure.exports:
                node.pool.backend.finish()


def conceal_after(holder: object, storage: Storage, *, on_host: bool) -> None:
    """Keep an exposed storage alive for as long as `holder` lives, and then `conceal` it."""
    with LOCK:
        # An expired lease may still be filed under the address that `holder` has now.
        end_expired_leases()
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt, and a
        # consumer may drop its export on any thread, in the middle of an operation, or at exit.
        lease = _Lease(holder, _expired.append)
        lease.address, lease.on_host, lease.storage = id(holder), on_host, storage
        _leases[lease.address] = lease


def holder_at(address: int) -> object | None:
    """Return the living holder that `conceal_after` was given, if one has this address."""
    lease = _leases.get(address)
    return None if lease is None else lease()


def end_expired_leases() -> None:
    """Conceal the exports whose holders have died. Called with the lock held."""
    # A buffer that is on loan to the device is mapped again afterwards, so its turn comes later.
    while _expired and not _loans:
        lease = _expired.popleft()
        del _leases[lease.address]
        conceal(lease.storage, on_host=lease.on_host)


def adopt(pool: Pool, dtype: DType, memory: Bytes) -> Storage:
    """Return a storage that lives in the host's `memory`, and so is exposed for good."""
    with LOCK:
        view = Adopted(pool.backend, memory)
        node = stored_node(dtype, dense((memory.size // dtype.itemsize,)), pool, view.buffer)
        _add_export(node, view, on_host=True)
        return attach(Storage(), node)
