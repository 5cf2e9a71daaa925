"""Kernels that total terms by bin. Only counters are atomic, so float sums have a fixed order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.c_types import component_type
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, log2, round_up
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

_BINS: Final = Routine(
    ("_statistics/bins.cl",),
    (
        *("size", "bins", "places_offset", "lowest", "weights_offset", "span", "step"),
        *("tables", "table_stride", "bin_stride", "copies", "parts"),
    ),
)

#: The elements of one level of `add_runs` that one element of the next level sums.
BLOCK: Final = 32

_LOG_TERMS_PER_TABLE: Final = 31
_MOST_COUNTERS: Final = 11 << 10
# Reading the terms more often than this takes longer than counting in global memory.
_MOST_PARTS: Final = 10
_MOST_COPIES: Final = 32
_GPU_GROUPS_PER_UNIT: Final = 4
_GPU_LEAST_SPAN: Final = 16
# The terms that are worth a group, and a table of counters, of their own.
_GPU_COUNTING_SPAN: Final = 4096
# Beyond this many terms per work-item, in tables that leave the device idle, sorting is faster.
_GPU_LONGEST_SPAN: Final = 512
# Tables may take this many elements, or else as many as there are terms.
_SMALL_TABLES: Final = 1 << 20
# The elements between the tables of two CPU cores, which must not share a cache line.
_CPU_GAP: Final = 32


class Terms(NamedTuple):
    """The bins of `size` terms, from element `offset` of `places` on, as int32 or int64.

    The first bin is that of `lowest`. The difference from it wraps in `dtype`.
    """

    places: Buffer
    dtype: DType
    offset: int
    size: int
    lowest: int


def _group_size(backend: Backend) -> int:
    return 1 if backend.style == "cpu" else tiling.gpu_group_size(backend)


def _counters(backend: Backend) -> int:
    # Drivers keep a little local memory for themselves.
    return min(_MOST_COUNTERS, (backend.limits.local_bytes - 1024) // 4)


def _built(backend: Backend, dtype: DType, place: DType) -> BuiltRoutine:
    return _BINS.built_for(
        backend,
        dtype,
        GROUP_SIZE=_group_size(backend),
        PLACE=component_type(place),
        COUNTERS=_counters(backend),
        LOG_TERMS_PER_TABLE=_LOG_TERMS_PER_TABLE,
        BLOCK=BLOCK,
    )


def _most_tables(backend: Backend, bins: int, itemsize: int) -> int:
    """Return how many tables fit in one buffer."""
    return backend.limits.buffer_bytes // ((bins + _CPU_GAP) * itemsize)


def private_tables(backend: Backend, size: int, bins: int) -> Layout | None:
    """Return the layout of a table per work-item, or None if there are too many bins for that."""
    units = backend.limits.compute_units
    affordable = max(1, min(max(size, _SMALL_TABLES) // bins, _most_tables(backend, bins, 8)))
    if backend.style == "cpu":
        tables = min(units, ceil_div(size, tiling.CPU_GRAIN), affordable)
        return Layout((tables, bins), (bins + _CPU_GAP, 1))
    filling = _GPU_GROUPS_PER_UNIT * units * _group_size(backend)
    tables = min(filling, ceil_div(size, _GPU_LEAST_SPAN), affordable)
    if bins > _GPU_LONGEST_SPAN and tables < filling:
        return None
    return Layout((tables, bins), (1, tables))


@refitted
def add_privately(
    backend: Backend,
    dtype: DType,
    terms: Terms,
    weights: Buffer | None,
    weights_offset: int,
    tables: Buffer,
    layout: Layout,
) -> None:
    """Fill tables, laid out as `private_tables` says, whose sum is the total of each bin."""
    (count, bins), group_size, errors = layout.shape, _group_size(backend), None
    if dtype == _dtypes.float32:
        errors = backend.pools["device"].allocate((layout.span()[1] + 1) * dtype.itemsize)
    _built(backend, dtype, terms.dtype).launch(
        "add_privately",
        ceil_div(count, group_size),
        group_size,
        [terms.places, weights, tables, errors],
        size=terms.size,
        bins=bins,
        places_offset=terms.offset,
        lowest=terms.lowest,
        weights_offset=weights_offset,
        span=ceil_div(terms.size, count),
        step=1 if backend.style == "cpu" else count,
        tables=count,
        table_stride=layout.strides[0],
        bin_stride=layout.strides[1],
    )


def counts_locally(backend: Backend, bins: int) -> bool:
    """Tell whether `count` works in local memory. If not, its tables must start at zero."""
    return bins <= _MOST_PARTS * _counters(backend)


def _spans(backend: Backend, size: int, parts: int = 1) -> int:
    # The tables exist before the kernel is built, so their number does not follow its groups' size.
    most = _GPU_GROUPS_PER_UNIT * backend.limits.compute_units // parts
    least = ceil_div(size, 1 << _LOG_TERMS_PER_TABLE)
    return max(least, min(most, ceil_div(size, _GPU_COUNTING_SPAN * parts)))


def counter_tables(backend: Backend, size: int, bins: int) -> int:
    """Return how many tables of uint32 `count` fills."""
    least = ceil_div(size, 1 << _LOG_TERMS_PER_TABLE)
    if not counts_locally(backend, bins):
        return least
    parts = ceil_div(bins, _counters(backend))
    return max(least, min(_spans(backend, size, parts), _most_tables(backend, bins, 4)))


@refitted
def count(backend: Backend, terms: Terms, bins: int, tables: Buffer) -> None:
    """Fill tables whose sum is the number of terms in each bin."""
    kernels, group_size = _built(backend, _dtypes.int64, terms.dtype), _group_size(backend)
    fields = {"size": terms.size, "bins": bins, "places_offset": terms.offset}
    if counts_locally(backend, bins):
        name, spans = "count_locally", counter_tables(backend, terms.size, bins)
        parts = ceil_div(bins, _counters(backend))
        fields["copies"] = min(_MOST_COPIES, 1 << log2(_counters(backend) // bins or 1))
    else:
        name, spans, parts = "count_globally", _spans(backend, terms.size), 1
    fields |= {"lowest": terms.lowest, "span": round_up(ceil_div(terms.size, spans), group_size)}
    kernels.launch(name, spans * parts, group_size, [terms.places, tables], parts=parts, **fields)


@refitted
def add_runs(
    backend: Backend,
    dtype: DType,
    starts: Buffer,
    levels: Sequence[Buffer],
    bins: int,
    totals: Buffer,
) -> None:
    """Sum the runs of `levels[0]` between `starts`. Each further level sums blocks of the last."""
    kernels, group_size = _built(backend, dtype, _dtypes.int64), _group_size(backend)
    for height, level in enumerate(levels):
        groups, buffers = ceil_div(bins, group_size), [starts, level, totals]
        kernels.launch("add_runs", groups, group_size, buffers, bins=bins, span=BLOCK**height)
