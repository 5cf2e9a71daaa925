"""Storage that others can see. No operation on it is deferred, and each is waited for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, Final, cast
from weakref import ref

from clxp._core.aliases import alias_set_of, buffer_bytes, claim, living, members, publish
from clxp._core.evaluate import evaluate, store_wasteful
from clxp._core.graph import (
    AliasSet,
    Exports,
    Node,
    Storage,
    dependants,
    new_storage,
    stored_node,
)
from clxp._dtypes import DType, uint8
from clxp._layout import dense
from clxp._runtime import ordering
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.device import Queue
from clxp._runtime.host_view import Adopted, HostView, Unmapped, view_from_host
from clxp._runtime.lock import LOCK
from clxp._runtime.memory import Buffer
from clxp._runtime.ordering import Event
from clxp._runtime.pyopencl_arrays import Export, origins
from clxp._runtime.transfer import Bytes
from clxp._runtime.weak_registry import Registry

# How many lingering exports one operation asks about.
_MOST_POLLS: Final = 16


class _Lease(ref[object]):
    """A weak reference to an object whose death ends one export of a storage."""

    __slots__ = ("address", "is_in_use", "on_host", "storage")
    address: int
    #: Whether something that was made from the object prolongs the export.
    is_in_use: Callable[[], bool]
    on_host: bool
    storage: Storage


#: By the address of their holder.
_leases: Final[dict[int, _Lease]] = {}
_expired: Final[deque[_Lease]] = deque()
#: The expired leases that were still in use. Nothing announces their end, so they are polled.
_lingering: Final[deque[_Lease]] = deque()
#: The exported buffers that kernels may use now, and whether those write to them.
_loans: Final[dict[Exports, bool]] = {}
_NO_LOAN: Final = nullcontext()
#: The buffers that other OpenCL code has been given, or has given, by their handle.
_by_handle: Final[Registry[AliasSet]] = Registry()


def follow_others(node: Node) -> None:
    """Hold back the node's queue until the work that pyopencl has on its buffer is done."""
    if exports := node.exports:
        queue = node.pool.backend.queue
        events = [event for own in exports.events.values() for event in own]
        ordering.submit(events)
        ordering.wait_for(queue, events)
        ordering.follow(queue, exports.queues)


def lent_to_device(
    nodes: Sequence[Node], written: Iterable[Node] = ()
) -> AbstractContextManager[None]:
    """Let kernels use those of `nodes` that are exported, and wait for them at the end.

    The wait holds the lock, since no other thread may use a buffer that is half handed over.
    """
    end_expired_leases()
    for node in nodes:
        if node.exports:
            return _lent(nodes, written)
    return _NO_LOAN


@contextmanager
def _lent(nodes: Sequence[Node], written: Iterable[Node]) -> Iterator[None]:
    # Blocks nest, and the outermost one that has a buffer hands it back.
    users = {node.exports: node for node in nodes if node.exports and node.exports not in _loans}
    for exports, node in users.items():
        exports.view.to_device()
        _order(node.pool.backend, after=exports.view.backend)
        follow_others(node)
    try:
        _loans.update(dict.fromkeys(users, False))
        for node in written:
            if node.exports in _loans:
                _loans[node.exports] = True
        yield
    finally:
        returns = [(own.view, node, _loans.pop(own, False)) for own, node in users.items()]
        for view, node, changed in returns:
            _order(view.backend, after=node.pool.backend)
            view.to_host(written=changed)


class LockedLoan:
    """A block that holds the lock, and has the buffers of storages, stored and lent to the device.

    Ctrl-C can strike before the first line of a Python `__exit__`, and would leave the lock held.
    So this one is the lock's own, which is C code, unless there is a buffer to hand back.
    """

    __slots__ = ("__exit__", "_storages")

    def __init__(self, storages: Sequence[Storage]) -> None:
        self._storages = storages
        self.__exit__: Any = partial(LOCK.__exit__)

    def __enter__(self) -> list[Buffer]:
        held: list[bool] = []
        try:
            held.extend(map(LOCK.acquire, [True]))  # C code, so no interrupt parts the two.
            return self._lend()
        except BaseException:
            if held:
                LOCK.release()
            raise

    def _lend(self) -> list[Buffer]:
        # In Python 3.12, an interrupt in a comprehension can pass by a `try` in the same function.
        nodes = [storage.node for storage in self._storages]
        evaluate(*nodes)
        if (loan := lent_to_device(nodes)) is not _NO_LOAN:
            loan.__enter__()
            # `with` has looked `__exit__` up already, so that very object must change.
            self.__exit__.__setstate__((_hand_back, (loan,), None, None))
        return cast("list[Buffer]", [node.buffer for node in nodes])


def _hand_back(loan: AbstractContextManager[None], *error: Any) -> None:
    try:
        loan.__exit__(*error)
    finally:
        LOCK.release()


def _order(backend: Backend, *, after: Backend) -> None:
    if backend is not after:
        ordering.follow(backend.queue, [after.queue])


def _set_exports(node: Node, exports: Exports | None) -> None:
    for member in members(node):
        member.exports = exports


def _add_export(node: Node, view: HostView, *, on_host: bool) -> None:
    exports = node.exports or Exports(view)
    exports.view = view
    exports.count += 1
    exports.host_count += on_host
    _set_exports(node, exports)


def store_with_readers(storage: Storage) -> Buffer:
    """Store a storage and all that reads it, since others may write to it at any time."""
    end_expired_leases()
    storage.writes += 1
    node = storage.aliased().node
    evaluate(node)
    evaluate(*dependants(node))
    claim(node)
    follow_others(node)
    for member in members(node):
        if (owner := member.owner()) is not None:
            owner.writes += 1
    assert node.buffer is not None
    return node.buffer


def export_to_host(storage: Storage) -> Bytes:
    """Return the bytes of a storage that is not empty, for the host to use until `end_export`."""
    with LOCK:
        buffer, node = store_with_readers(storage), storage.node
        if node.exports and node.exports.host_count:
            view = node.exports.view
            if node.exports.events:
                node.pool.backend.finish()
        else:
            view = view_from_host(node.pool, buffer, buffer_bytes(node))
        _add_export(node, view, on_host=True)
        return view.memory


def export_buffer(storage: Storage) -> Export:
    """Like `export_to_host`, but return the OpenCL buffer, with no work left queued on it."""
    with LOCK:
        buffer, node = store_with_readers(storage), storage.node
        view = node.exports.view if node.exports else Unmapped(node.pool.backend)
        view.to_device()
        _order(view.backend, after=node.pool.backend)
        view.to_host(written=False)
        _add_export(node, view, on_host=False)
        _by_handle.add(buffer.int_ptr, alias_set_of(node))
        return Export(node.pool, buffer)


def end_export(storage: Storage, *, on_host: bool = True) -> None:
    """End one export: from `export_to_host` if `on_host`, else from `export_buffer`."""
    with LOCK:
        node = storage.node
        exports, backend = node.exports, node.pool.backend
        assert exports is not None
        storage.writes += 1
        exports.count -= 1
        exports.host_count -= on_host
        if not exports.count:
            follow_others(node)
            _set_exports(node, None)
        if on_host and not exports.host_count:
            view, exports.view = exports.view, Unmapped(backend)
            view.to_device()
            _order(backend, after=view.backend)
            if exports.count:
                backend.finish()
        publish(node)


def watch(node: Node, queue: Queue | None, events: list[Event]) -> None:
    """Make operations on an exported node wait for `queue`, and for what is in `events` by then."""
    assert node.exports is not None
    node.exports.events[id(events)] = events
    if queue is not None:
        node.exports.queues.add(ordering.own_handle(queue))


def shared_events(node: Node) -> list[Event]:
    """Return the list of events for a new pyopencl array on an exported node's buffer and queue."""
    assert node.exports is not None
    events: list[Event] = next(iter(node.exports.events.values()), [])
    watch(node, node.pool.backend.queue, events)
    return events


def end_export_after(
    holder: object, storage: Storage, *, on_host: bool, is_in_use: Callable[[], bool] = bool
) -> None:
    """Keep an export and its storage alive while `holder` lives or `is_in_use()`."""
    with LOCK:
        # An expired lease may still be filed under the address that `holder` has now.
        end_expired_leases()
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt, and a
        # consumer may drop its export on any thread, in the middle of an operation, or at exit.
        lease = _Lease(holder, _expired.append)
        lease.address, lease.on_host, lease.storage = id(holder), on_host, storage
        lease.is_in_use = is_in_use
        _leases[lease.address] = lease


def end_export_when_unused(storage: Storage, is_in_use: Callable[[], bool]) -> None:
    """Like `end_export_after`, for an export to the host that has no one holder."""
    end_export_after(set(), storage, on_host=True, is_in_use=is_in_use)  # That holder dies at once.


def holder_at(address: int) -> object | None:
    """Return the living holder that `end_export_after` was given, if one has this address."""
    lease = _leases.get(address)
    return None if lease is None else lease()


def end_expired_leases() -> None:
    """End the exports whose holders have died. Called with the lock held."""
    # A buffer that is on loan to the device is mapped again afterwards, so its turn comes later.
    if not (_expired or _lingering) or _loans:
        return
    polls = min(len(_lingering), _MOST_POLLS)
    while _expired:
        lease = _expired.popleft()
        _lingering.appendleft(lease)
        del _leases[lease.address]
        polls += 1
    while polls and _lingering:
        polls -= 1
        # A lease stays queued while it is asked: if an interrupt dropped it, its memory would go.
        lease = _lingering[0]
        if lease.is_in_use():
            _lingering.rotate(-1)
        elif _lingering and _lingering[0] is lease:  # A finaliser may have called this again.
            _lingering.popleft()
            end_export(lease.storage, on_host=lease.on_host)


def release_retained() -> None:
    """Let go of memory that only dead exports or pending nodes keep. The lock is held."""
    if _expired or _lingering:
        end_expired_leases()
    store_wasteful()


def adopt(pool: Pool, dtype: DType, memory: Bytes) -> Storage:
    """Return a storage that lives in the host's `memory`, and so is exported for good."""
    with LOCK:
        view = Adopted(pool.backend, memory)
        node = stored_node(dtype, dense((memory.size // dtype.itemsize,)), pool, view.buffer)
        _add_export(node, view, on_host=True)
        return new_storage(node)


def node_on(buffer: Buffer) -> tuple[Node, int] | None:
    """Return a node whose buffer other OpenCL code has, and where in that one `buffer` starts."""
    end_expired_leases()
    for handle, start in origins(buffer):
        if alias_set := _by_handle.get(handle):
            for node in living(alias_set):
                if node.exports:
                    return node, start
    return None


def adopt_buffer(pool: Pool, buffer: Buffer) -> Storage:
    """Return the bytes of a buffer that other OpenCL code owns, and so is exported for good."""
    node = stored_node(uint8, dense((buffer.size,)), pool, buffer)
    _add_export(node, Unmapped(pool.backend), on_host=False)
    _by_handle.add(buffer.int_ptr, alias_set_of(node))
    return new_storage(node)
