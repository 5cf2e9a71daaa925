"""Kernels that add terms by place with integer atomics, whose order changes no bit."""

from __future__ import annotations

from typing import Final

from clxp._codegen import tiling
from clxp._codegen.c_types import component_type
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div
from clxp._indexing.combine_kernels import Work
from clxp._layout import Layout
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

_FIXED_POINT: Final = Routine(
    ("_indexing/fixed_point.cl",),
    (
        "size",
        "width",
        "bins",
        "copies",
        "places_offset",
        "terms_offset",
        "row_stride",
        "column_stride",
    ),
)

_SPAN: Final = 4  # as in the kernels
_MOST_COPIES: Final = 32
# All copies of the sums together should stay in the device's cache.
_CACHED_CELLS: Final = 1 << 20
_TERMS_PER_COPY: Final = 16
# With this many terms, a cell's carries still fit their 32 bits.
_MOST_TERMS: Final = 1 << 34


def zeros_needed(copies: int, cells: int) -> int:
    """Return how many int64 zeros the kernels work in."""
    return (2 * copies + 2) * cells + 1


def copies_for(backend: Backend, size: int, width: int, bins: int) -> int:
    """Return how many tables of sums to keep, or 0 if these kernels cannot serve."""
    cells = bins * width
    fitting = backend.limits.buffer_bytes // (16 * cells) - 2
    if backend.style != "gpu" or not backend.limits.has_long_atomics:
        return 0
    if cells >= 1 << 31 or size > _MOST_TERMS or fitting < 1:
        return 0
    return max(
        1, min(_MOST_COPIES, _CACHED_CELLS // cells, size // (bins * _TERMS_PER_COPY), fitting)
    )


@refitted
def add_by_place(
    backend: Backend,
    work: Work,
    copies: int,
    buffers: list[Buffer],
    places_offset: int,
    terms: Layout,
) -> None:
    """The buffers are places, terms, the zeros, and the totals."""
    group_size, cells = tiling.gpu_group_size(backend), work.bins * work.width
    kernels = _FIXED_POINT.built_for(
        backend,
        work.dtype,
        GROUP_SIZE=group_size,
        PLACE=component_type(work.place_dtype),
        ONE_COLUMN=int(work.width == 1),
    )
    fields = {"size": work.size, "width": work.width, "bins": work.bins, "copies": copies}
    fields |= {"places_offset": places_offset, "terms_offset": terms.offset}
    fields |= {"row_stride": terms.strides[0], "column_stride": terms.strides[1]}
    groups = ceil_div(work.size * work.width, group_size * _SPAN)
    if work.dtype.kind == "f":
        kernels.launch("choose_unit", 1, group_size, buffers[:3], **fields)
    kernels.launch("add_whole_units", groups, group_size, buffers[:3], **fields)
    if work.dtype.kind == "f":
        kernels.launch("add_the_rest", groups, group_size, buffers[:3], **fields)
    kernels.launch("round_units", ceil_div(cells, group_size), group_size, buffers[2:], **fields)
