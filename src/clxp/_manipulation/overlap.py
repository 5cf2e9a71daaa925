"""Whether two arrays share memory."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from clxp._core.array import Array

__all__ = ["may_share_memory", "shares_memory"]


def _addresses(x: Array, origin: NDArray[np.uint8]) -> NDArray[Any]:
    """Return an array with the layout of `x` from `origin` on. It must never be read."""
    first = origin[: x.itemsize].view(f"V{x.itemsize}")
    start = as_strided(first, (2,), (x._layout.offset * x.itemsize,))[1:]
    return as_strided(start, x.shape, x.strides)


def _on_one_buffer(a: Array, b: Array) -> bool:
    first, second = a._storage.aliased().node, b._storage.aliased().node
    return first is second or (first.alias_set is not None and first.alias_set is second.alias_set)


def _share(test: Callable[..., bool], a: Any, b: Any, max_work: int | None) -> bool:
    if isinstance(a, Array) and isinstance(b, Array) and _on_one_buffer(a, b):
        origin = np.empty(max(a.itemsize, b.itemsize), np.uint8)
        return test(_addresses(a, origin), _addresses(b, origin), max_work)
    # Otherwise only memory that the host can see already may be shared.
    if any(isinstance(x, Array) and not x._storage.node.exports for x in (a, b)):
        return False
    with ExitStack() as stack:
        views = [stack.enter_context(x.map_to_host()) if type(x) is Array else x for x in (a, b)]
        return test(*views, max_work)


def shares_memory(a: Any, b: Any, /, max_work: int | None = -1) -> bool:
    """Tell whether a write to one array could change the other. No data moves."""
    return _share(np.shares_memory, a, b, max_work)


def may_share_memory(a: Any, b: Any, /, max_work: int | None = 0) -> bool:
    """Tell whether the stretches of memory that two arrays span overlap."""
    # NumPy's `permutation` asks this of `np.asarray(x)`, to learn whether it must copy that.
    for host, x in ((a, b), (b, a)):
        is_strided = type(x) is Array and type(getattr(host, "base", None)).__name__ == "DummyArray"
        if is_strided and not host.flags.writeable and host.shape == x.shape:
            return True
    return _share(np.may_share_memory, a, b, max_work)
