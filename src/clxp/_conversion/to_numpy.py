"""Arrays as NumPy sees them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from clxp._caller import warn
from clxp._conversion.caller_checks import is_from_as_strided
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array
from clxp._core.exports import end_export, end_export_after, end_export_when_unused, export_to_host
from clxp._core.storage import download
from clxp._dtypes import DTypeLike
from clxp._layout import dense

__all__ = ["asnumpy"]


def asnumpy(x: Array, /) -> NDArray[Any]:
    """Return a writable NumPy copy of `x`."""
    return download(require_array("asnumpy", x)._storage, x._layout)


def allow_implicit_transfer(policy: str, cause: str, nbytes: int, *, upward: bool) -> None:
    """Warn or raise, as `CLXP_IMPLICIT_TRANSFER` says, before a copy that nobody named."""
    if policy != "allow":
        copy, function = ("an upload", "asarray") if upward else ("a host copy", "asnumpy")
        message = (
            f"{cause}. That takes {copy} of {nbytes:,} bytes, and CLXP_IMPLICIT_TRANSFER "
            f"is {policy!r}; call clxp.{function} where a copy is meant"
        )
        if policy == "raise":
            raise TypeError(message)
        warn(message)


def allow_implicit_copy(x: Array, cause: str) -> None:
    policy = pool_of(x).backend.settings.implicit_transfer
    allow_implicit_transfer(policy, cause, x.nbytes, upward=False)


def laid_over(memory: NDArray[Any], x: Array) -> NDArray[Any]:
    """Return the elements of `x` in `memory`, which holds all of its storage."""
    return np.ndarray(x.shape, x.dtype, memory, x._layout.offset * x.itemsize, x.strides)


def _amid_its_memory(x: Array) -> NDArray[Any]:
    """Return a copy with the strides of `x`, inside a copy of all that `x` is a view of."""
    memory = download(x._storage, dense((x._storage.node.layout.size,)))
    return laid_over(memory, x)


def implicit_copy(x: Array, dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """Give NumPy a host copy, as `CLXP_IMPLICIT_TRANSFER` allows. A stand-in is read-only."""
    if copy is False:
        raise ValueError("NumPy cannot view a clxp array without a copy; use x.map_to_host()")
    allow_implicit_copy(x, "NumPy converts a clxp array")
    host = _amid_its_memory(x) if x.size and is_from_as_strided() else asnumpy(x)
    if dtype is not None and dtype != host.dtype:
        return host.astype(dtype)
    if copy or x._is_scalar:
        return host
    # Of its own arrays NumPy would have given the memory, so a write to this one would be lost.
    # Made in this way, it cannot be flagged as writable again.
    return as_strided(host, writeable=False)


def exported_view(x: Array) -> NDArray[Any]:
    """Return a NumPy view of `x`, which is not empty. It is valid until `end_export`."""
    # NumPy makes this array, and so one for each export, the base of the view and of its slices.
    memory = np.frombuffer(export_to_host(x._storage).data, np.uint8)
    view = laid_over(memory, x)
    view.flags.writeable = x._writable
    return view


def _slices_of(view: NDArray[Any]) -> Callable[[], bool]:
    """Return a test of whether arrays that are made from `view` from now on still live."""

    def count() -> int:
        return sys.getrefcount(view.base)

    before = count()
    return lambda: count() > before


@contextmanager
def map_to_host(x: Array) -> Iterator[NDArray[Any]]:
    """Lend `x` until the block ends and nothing is left that can write to it.

    The block's name for the view stays bound, so the view turns read-only and does not count.
    """
    if not x.size:
        yield asnumpy(x)
        return
    view = exported_view(x)
    has_slices = _slices_of(view)
    with_a_name = sys.getrefcount(view) + 1
    try:
        yield view
    finally:
        view.flags.writeable = False
        if x._writable and sys.getrefcount(view) > with_a_name:
            # A memoryview or another library's tensor refers to the view itself, as a name does.
            end_export_after(view.base, x._storage, on_host=True)
        elif x._writable and has_slices():
            end_export_when_unused(x._storage, has_slices)
        else:
            end_export(x._storage)
