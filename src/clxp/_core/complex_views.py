"""The memory of a complex storage as real numbers, two for each element."""

from __future__ import annotations

from typing import Final

from typing_extensions import override

from clxp._codegen.operations import ElementwiseOp, Result
from clxp._core.aliases import alias
from clxp._core.graph import Node, Positions, Storage, View, give_up
from clxp._core.storage import defer
from clxp._dtypes import COMPLEX, real_of
from clxp._layout import Layout, dense
from clxp._runtime.lock import LOCK

_PART: Final = ElementwiseOp("part", 2, {COMPLEX: "b.x == N(0) ? a.x : a.y"}, result=Result.REAL)


def _as_reals(node: Node) -> Storage:
    return alias(node, real_of(node.dtype), node.pool)


def _interleaved(source: Node) -> Node:
    """Return an expression of the values that a real alias of `source` would have."""
    pairs = dense((source.layout.size, 2))
    operands = View(source, Layout(pairs.shape, (1, 0))), Positions(Layout(pairs.shape, (0, 1)))
    storage = defer(_PART.loops[source.dtype], operands, pairs, source.pool)
    give_up(storage)
    return storage.node


class _PendingParts(Storage):
    """Stands in for the real alias of a pending storage, which has no buffer to share yet.

    Until it has one, reads get an expression of the complex value, and so fuse with it.
    """

    __slots__ = ("_alias", "_reading", "_whole")

    def __init__(self, whole: Storage) -> None:
        self._whole = whole
        self._alias: Storage | None = None
        #: The latest complex value that was read, and the expression of its parts.
        self._reading: tuple[Node, Node] | None = None

    @override
    def aliased(self) -> Storage:
        with LOCK:
            if self._alias is None:
                self._reading = None
                self._alias = _as_reals(self._whole.node)
            return self._alias

    @property
    @override
    def node(self) -> Node:  # type: ignore[override]
        with LOCK:
            source = self._whole.node
            if source.operation is None:
                return self.aliased().node
            if self._reading is None or self._reading[0] is not source:
                self._reading = source, _interleaved(source)
            return self._reading[1]

    @property
    @override
    def writes(self) -> int:
        return self.aliased().writes

    @writes.setter
    def writes(self, count: int) -> None:
        self.aliased().writes = count


def parts_of(whole: Storage) -> Storage:
    """Return the real and imaginary parts of a complex storage that is not empty, in turn."""
    with LOCK:
        return _as_reals(whole.node) if whole.node.operation is None else _PendingParts(whole)
