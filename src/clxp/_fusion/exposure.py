"""Storage that the host can see. No operation on it is deferred, and each is waited for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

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
from clxp._runtime.host_view import Adopted, HostView, view_from_host
from clxp._runtime.memory import Pool
from clxp._runtime.transfer import Bytes


@contextmanager
def lent_to_device(nodes: Iterable[Node], written: Node | None = None) -> Iterator[None]:
    """Let kernels use those of `nodes` that are exposed, and wait for them at the end.

    The wait holds the lock, since no other thread may use a buffer that is half handed over.
    """
    views = {node: node.exposure.view for node in nodes if node.exposure}
    for view in views.values():
        view.to_device()
    try:
        yield
    finally:
        for node, view in views.items():
            view.to_host(written=node is written)


def _add_export(node: Node, view: HostView) -> None:
    node.exposure = node.exposure or Exposure(view)
    node.exposure.exports += 1
    set_deferrable(node, False)


def expose(storage: Storage) -> Bytes:
    """Return the bytes of a storage that is not empty, for the host to use until `conceal`."""
    with LOCK:
        node = storage.node
        evaluate(node)
        for reader in dependants(node):
            evaluate(reader)
        assert node.buffer is not None
        exposure = node.exposure
        view = exposure.view if exposure else view_from_host(node.pool, node.buffer, node.nbytes)
        _add_export(node, view)
        return view.memory


def conceal(storage: Storage) -> None:
    """End one export of a storage."""
    with LOCK:
        node = storage.node
        exposure = node.exposure
        assert exposure is not None
        exposure.exports -= 1
        if not exposure.exports:
            node.exposure = None
            set_deferrable(node, True)
            exposure.view.to_device()


def adopt(pool: Pool, dtype: DType, memory: Bytes) -> Storage:
    """Return a storage that lives in the host's `memory`, and so is exposed for good."""
    with LOCK:
        view = Adopted(pool.backend, memory)
        node = stored_node(dtype, dense((memory.size // dtype.itemsize,)), pool, view.buffer)
        _add_export(node, view)
        return attach(Storage(), node)
