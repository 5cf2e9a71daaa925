"""Overrides of the NumPy functions that write in place, or that ask whether memory is shared."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from clxp import _creation
from clxp._core.arguments import require_writable
from clxp._core.array import Array
from clxp._elementwise import selection
from clxp._interop.numpy.overrides import Override, array, implements, mask_for, supported
from clxp._interop.numpy.shapes import writable_diagonal


@implements("copyto")
def _copyto(dst: Array, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    require_writable(array(dst))
    if type(src) in (bool, int, float, complex):
        dtype = np.result_type(array(dst).dtype, src)
    else:
        src = src if isinstance(src, Array) else np.asarray(src)
        dtype = src.dtype
    supported(np.can_cast(dtype, array(dst).dtype, casting), f"this cast under {casting!r}")
    if where is True:
        dst[...] = src
        return
    mask, values = mask_for(dst, where), _creation.zeros_like(dst)
    values[...] = src
    selection.where(mask, values, dst, out=dst)


@implements("fill_diagonal")
def _fill_diagonal(a: Array, val: Any, wrap: bool = False) -> None:
    supported(array(a).ndim == 2 and not wrap, "wrap=True, or other arrays than matrices")
    diagonal = writable_diagonal(a)
    supported(np.shape(val) in ((), diagonal.shape), "values that repeat along the diagonal")
    diagonal[...] = val


def _addresses(x: Array, origin: NDArray[np.uint8]) -> NDArray[Any]:
    """Return an array with the layout of `x` from `origin` on. It must never be read."""
    first = origin[: x.itemsize].view(f"V{x.itemsize}")
    start = as_strided(first, (2,), (x._layout.offset * x.itemsize,))[1:]
    return as_strided(start, x.shape, x.strides)


def _on_one_buffer(a: Array, b: Array) -> bool:
    first, second = a._storage.aliased().node, b._storage.aliased().node
    return first is second or (first.alias_set is not None and first.alias_set is second.alias_set)


def _sharing(function: Override) -> Override:
    def shares(a: Any, b: Any, /, *args: Any, **options: Any) -> bool:
        if isinstance(a, Array) and isinstance(b, Array) and _on_one_buffer(a, b):
            origin = np.empty(max(a.itemsize, b.itemsize), np.uint8)
            return bool(function(_addresses(a, origin), _addresses(b, origin), *args, **options))
        # Otherwise only memory that the host can see already may be shared.
        if any(isinstance(x, Array) and not x._storage.node.exports for x in (a, b)):
            return False
        with ExitStack() as stack:
            views = [
                stack.enter_context(x.map_to_host()) if type(x) is Array else x for x in (a, b)
            ]
            return bool(function(*views, *args, **options))

    return shares


implements("shares_memory")(_sharing(np.shares_memory))


@implements("may_share_memory")
def _may_share_memory(a: Any, b: Any, /, *args: Any, **options: Any) -> bool:
    # NumPy's `permutation` asks this of `np.asarray(x)`, to learn whether it must copy that.
    for host, x in ((a, b), (b, a)):
        is_strided = type(getattr(host, "base", None)).__name__ == "DummyArray"
        if is_strided and not host.flags.writeable and host.shape == x.shape:
            return True
    return bool(_sharing(np.may_share_memory)(a, b, *args, **options))
