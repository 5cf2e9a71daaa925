"""Kernels that count terms by bin on a GPU, with atomic counters."""

from __future__ import annotations

from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.c_types import component_type
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, log2, round_up
from clxp._dtypes import DType
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

_BINS: Final = Routine(
    ("_statistics/bins.cl",), ("size", "bins", "places_offset", "lowest", "span", "copies", "parts")
)

_LOG_TERMS_PER_TABLE: Final = 31
_MOST_COUNTERS: Final = 11 << 10
# Reading the terms more often than this takes longer than counting in global memory.
_MOST_PARTS: Final = 10
_MOST_COPIES: Final = 32
_GPU_GROUPS_PER_UNIT: Final = 4
# The terms that are worth a group, and a table of counters, of their own.
_GPU_COUNTING_SPAN: Final = 4096


class Terms(NamedTuple):
    """The bins of `size` terms, from element `offset` of `places` on, as int32 or int64.

    The first bin is that of `lowest`. The difference from it wraps in `dtype`.
    """

    places: Buffer
    dtype: DType
    offset: int
    size: int
    lowest: int


def _counters(backend: Backend) -> int:
    # Drivers keep a little local memory for themselves.
    return min(_MOST_COUNTERS, (backend.limits.local_bytes - 1024) // 4)


def _built(backend: Backend, place: DType) -> BuiltRoutine:
    return _BINS.built_for(
        backend,
        _dtypes.int64,
        GROUP_SIZE=tiling.gpu_group_size(backend),
        PLACE=component_type(place),
        COUNTERS=_counters(backend),
        LOG_TERMS_PER_TABLE=_LOG_TERMS_PER_TABLE,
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
    fitting = backend.limits.buffer_bytes // (4 * bins)
    return max(least, min(_spans(backend, size, parts), fitting))


@refitted
def count(backend: Backend, terms: Terms, bins: int, tables: Buffer) -> None:
    """Fill tables whose sum is the number of terms in each bin."""
    kernels, group_size = _built(backend, terms.dtype), tiling.gpu_group_size(backend)
    fields = {"size": terms.size, "bins": bins, "places_offset": terms.offset}
    if counts_locally(backend, bins):
        name, spans = "count_locally", counter_tables(backend, terms.size, bins)
        parts = ceil_div(bins, _counters(backend))
        fields["copies"] = min(_MOST_COPIES, 1 << log2(_counters(backend) // bins or 1))
    else:
        name, spans, parts = "count_globally", _spans(backend, terms.size), 1
    fields |= {"lowest": terms.lowest, "span": round_up(ceil_div(terms.size, spans), group_size)}
    kernels.launch(name, spans * parts, group_size, [terms.places, tables], parts=parts, **fields)
