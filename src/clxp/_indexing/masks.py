"""Where a mask is true. A mask is scanned once, until it changes.

One kernel lists the true elements of each span of the mask, and counts them. From the counts the
host makes a directory of the lists. With that, `window_listed` finds the position of the k-th true
element, so the positions are a pending array that fuses with the gather or scatter that reads it.
"""

from __future__ import annotations

from itertools import accumulate
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import copy_of, fixed_copy, temporary, uninitialised
from clxp._core.storage import buffers_of, download, store
from clxp._dtypes import bool_, int32, int64, uint8, uint16
from clxp._indexing.gather_scatter import gather_at, listed, scatter, start_of
from clxp._indexing.indices import indices_at
from clxp._indexing.versions import Version, VersionCache, version_of
from clxp._layout import dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import reshape
from clxp._runtime.backend import Backend
from clxp._runtime.lock import locked
from clxp._runtime.memory import Buffer
from clxp._statistics.cumulative import cumulative_sum
from clxp._statistics.reductions import count_nonzero

_LISTS: Final = Routine(("_indexing/masks.cl",), ("offset", "size", "span", "lists"))

#: A position within a span fits in a uint16.
_SPAN: Final = 1 << 16
_MOST_MASKS: Final = 16
# The scans of all masks but the newest may take one part in this many of a device's memory.
_MEMORY_PARTS: Final = 32


class _Scan(NamedTuple):
    """The `trues` positions of a mask. Without a directory, `memory` simply starts with them."""

    memory: Array
    trues: int
    #: Where the lists start, after the directory, and the bits of a rank that its guide ignores.
    lists: int = 0
    shift: int = 0


_scans: Final = VersionCache[_Scan](_MOST_MASKS)


@refitted
def _list_trues(backend: Backend, spans: int, buffers: list[Buffer], **fields: int) -> None:
    group_size = 1 if backend.style == "cpu" else tiling.gpu_group_size(backend, 16)
    name = "list_trues_alone" if backend.style == "cpu" else "list_trues"
    kernels = _LISTS.built_for(backend, uint8, GROUP_SIZE=group_size)
    kernels.launch(name, spans, group_size, buffers, **fields)


def _directory(counts: NDArray[Any]) -> tuple[NDArray[np.int64], int]:
    """Return what `window_listed` reads, and its shift. It has at most `2 * spans + 1` pairs."""
    filled = np.flatnonzero(counts)
    ends = np.cumsum(counts[filled], dtype=int64)
    shift = (int(ends[-1]) // counts.size).bit_length()
    cells = (int(ends[-1]) >> shift) + 1
    guide = np.searchsorted(ends[:-1], np.arange(cells + 1) << shift, "right") + cells
    pairs = np.empty((cells + filled.size + 1, 2), int64)
    pairs[:cells, 0], pairs[:cells, 1] = guide[:-1], guide[1:]
    pairs[cells, 0], pairs[cells + 1 :, 0] = 0, ends
    pairs[cells:-1, 1], pairs[-1, 1] = filled * _SPAN, 0
    return pairs, shift


def _as_bytes(mask: Array) -> Array:
    """Return contiguous bools. Storing a pending mask itself spares its later readers the work."""
    node, layout = mask._storage.node, mask._layout
    is_worth_storing = node.operation is None or layout.size == node.layout.size
    if mask.dtype == bool_ and is_worth_storing and layout.is_contiguous(range(mask.ndim)):
        return mask
    return copy_of(mask, bool_, dense(mask.shape))


def _lists_start(size: int) -> int:
    """Return the uint16 elements that a scan keeps for its directory."""
    spans = ceil_div(size, _SPAN)
    return 0 if spans == 1 else tiling.round_up(8 * (2 * spans + 1), 64)


def _has_long_lists(mask: Array) -> bool:
    """Tell whether a mask fits in a buffer, and its scan, which is twice as large, does not."""
    size, most = mask.size, pool_of(mask).backend.limits.buffer_bytes
    return _SPAN < size <= most < 2 * (_lists_start(size) + size)


@locked
def _started(mask: Array) -> tuple[Version | None, _Scan, Array | None]:
    """Return the mask's version and its scan. A new scan lacks all that its counts will tell."""
    version, pool = version_of(mask), pool_of(mask)
    if (known := _scans.get(version)) is not None:
        return version, known, None
    spans, source = ceil_div(mask.size, _SPAN), _as_bytes(mask)
    lists = _lists_start(mask.size)
    memory = uninitialised(uint16, dense((lists + mask.size,)), pool)
    counts = uninitialised(int32, dense((spans,)), pool)
    fields = {"offset": source._layout.offset, "size": mask.size, "span": _SPAN, "lists": lists}
    with buffers_of(source._storage, memory._storage, counts._storage) as buffers:
        _list_trues(pool.backend, spans, buffers, **fields)
    return version, _Scan(memory, 0, lists), counts


def _completed(scan: _Scan, found: NDArray[Any]) -> _Scan:
    pool = pool_of(scan.memory)
    if not (trues := int(found.sum(dtype=int64))):
        return _Scan(uninitialised(int64, dense((0,)), pool), 0)
    if not scan.lists:
        return _Scan(scan.memory, trues)
    pairs, shift = _directory(found)
    with buffers_of(scan.memory._storage) as (buffer,):
        pool.backend.transfers.upload(buffer, pairs.reshape(-1).view(uint8))
    return _Scan(scan.memory, trues, scan.lists, shift)


def _remember(version: Version | None, scan: _Scan) -> None:
    _scans.put(version, scan)
    room = pool_of(scan.memory).backend.limits.memory_bytes // _MEMORY_PARTS
    totals = accumulate([older.memory.nbytes for older in _scans.newest_first()[1:]])
    _scans.keep_newest(1 + sum([total <= room for total in totals]))


def _positions(scan: _Scan) -> Array:
    window = view_of(scan.memory, dense((scan.trues,)))
    return listed(window, scan.lists, scan.shift) if scan.lists else copy_of(window, int64)


def true_positions(mask: Array, *, often: bool = False, host: NDArray[Any] | None = None) -> Array:
    """Return the positions in C order, as int64, of the elements that are not zero.

    If each will be read `often`, they are looked up only once, and stored. A short mask that
    the `host` has too is counted there, which is quicker than waiting for the device.
    """
    if not mask.size:
        return uninitialised(int64, dense((0,)), pool_of(mask))
    if _has_long_lists(mask):
        flat, half = reshape(mask, (-1,)), mask.size // 2
        return concat([true_positions(flat[:half]), true_positions(flat[half:]) + half])
    version, scan, counts = _started(mask)
    if counts is not None:
        if host is not None and counts.size == 1:
            found = np.array([np.count_nonzero(host)])
        else:
            found = download(counts._storage, counts._layout)
        _remember(version, scan := _completed(scan, found))
    if often and scan.lists:
        scan = _Scan(_positions(scan), scan.trues)
        store(scan.memory._storage)
        _remember(version, scan)
    return _positions(scan)


def is_better_unlisted(mask: Array) -> bool:
    """Tell whether `compress` spares a GPU the mask's bytes, its lists and their directory.

    It does at the first use of a large pending mask, and leaves nothing for a second. A mask
    whose lists would not fit in a buffer goes that way on any device.
    """
    node = mask._storage.node
    is_new = node.operation is not None and node.note is None
    is_spared = is_new and node.pool.backend.style == "gpu"
    return mask.size > _SPAN and (is_spared or _has_long_lists(mask))


def compress(mask: Array, x: Array) -> Array:
    """Return, in C order, the elements of `x` where `mask`, of the same shape, is true."""
    pool = common_pool([x, mask])
    if is_better_unlisted(mask):
        return _compress_unlisted(reshape(fixed_copy(mask, bool_), (-1,)), x)
    if not (positions := true_positions(mask)).size:
        return uninitialised(x.dtype, dense((0,)), pool)
    return gather_at(start_of(x, positions.shape), indices_at(positions, x._layout))


def _compress_unlisted(flat: Array, x: Array) -> Array:
    # The device counts while the host prepares the rest.
    store((count := count_nonzero(flat))._storage)
    # The running count, which starts at one, is computed in the kernel that writes.
    places = temporary(cumulative_sum(flat, dtype=int32 if flat.size < 2**31 else int64))
    values = reshape(x, (-1,))
    kept = uninitialised(x.dtype, dense((int(count),)), common_pool([x, flat]))
    if kept.size:
        scatter(start_of(kept, flat.shape, -1), places, values, flat)
    return kept
