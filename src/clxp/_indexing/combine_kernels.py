"""Kernels that combine rows of terms by place: in private tables, or in runs once sorted."""

from __future__ import annotations

from typing import Final, Literal, NamedTuple

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.c_types import cast, component_type, scalar_type
from clxp._codegen.group_limits import refitted
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div
from clxp._dtypes import DType
from clxp._layout import Layout
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

_COMBINE: Final = Routine(
    ("_indexing/combine.cl",),
    (
        *("size", "width", "bins", "rows_each", "span", "below", "above", "lowest"),
        *("places_offset", "terms_offset", "row_stride", "column_stride"),
        *("tables", "table_stride"),
    ),
)

_LOG_BLOCK: Final = 5
_GPU_GROUPS_PER_UNIT: Final = 4
_GPU_LEAST_SPAN: Final = 16
# Beyond this many terms per work-item, in tables that leave the device idle, sorting is faster.
_GPU_LONGEST_SPAN: Final = 512
# Tables may take this many elements, or else as many as there are terms.
_SMALL_TABLES: Final = 1 << 20
# The elements between the tables of two CPU cores, which must not share a cache line.
_CPU_GAP: Final = 128


class Combination(NamedTuple):
    """What a term does to the element that it meets."""

    operation: Literal["add", "minimum", "maximum"]
    #: A dtype through which each result must pass, so that terms can only be taken in turn.
    through: DType | None = None


class Work(NamedTuple):
    """`size` rows of `width` terms of `dtype`, each with a place among `bins`."""

    how: Combination
    dtype: DType
    place_dtype: DType
    size: int
    width: int
    bins: int


def _launch(
    backend: Backend,
    work: Work,
    name: str,
    rows: int,
    rows_each: int,
    buffers: list[Buffer | None],
    **fields: int,
) -> None:
    whole_rows, place, through = backend.style == "cpu", work.place_dtype, work.how.through
    group_size = 1 if whole_rows else tiling.gpu_group_size(backend)
    macros: dict[str, int | str] = {"IN_TURN": int(through is not None)}
    if through is not None:
        macros["TARGET"] = scalar_type(through)
        macros["TO_TARGET"] = cast("total", work.dtype, through, 1)
        macros["FROM_TARGET"] = cast("held", through, work.dtype, 1)
    kernels = _COMBINE.built_for(
        backend,
        work.dtype,
        GROUP_SIZE=group_size,
        OPERATION=work.how.operation.upper(),
        PLACE=component_type(place),
        UNSIGNED_PLACE="ulong" if place.itemsize == 8 else "uint",
        WHOLE_ROWS=int(whole_rows),
        ONE_COLUMN=int(work.width == 1),
        LOG_BLOCK=_LOG_BLOCK,
        **macros,
    )
    groups = ceil_div(rows, rows_each) if whole_rows else ceil_div(rows * work.width, group_size)
    fields |= {"size": work.size, "width": work.width, "bins": work.bins, "rows_each": rows_each}
    kernels.launch(name, groups, group_size, buffers, **fields)


def private_tables(backend: Backend, size: int, width: int, bins: int) -> Layout | None:
    """Return the layout of the tables, by table, bin and column, or None for too many bins."""
    units, cells = backend.limits.compute_units, bins * width
    fitting = backend.limits.buffer_bytes // ((cells + _CPU_GAP) * 16)
    affordable = max(1, min(max(size * width, _SMALL_TABLES) // cells, fitting))
    if backend.style == "cpu":
        tables = min(units, size, ceil_div(size * width, tiling.CPU_GRAIN), affordable)
        return Layout((tables, bins, width), (cells + _CPU_GAP, width, 1))
    filling = ceil_div(_GPU_GROUPS_PER_UNIT * units * tiling.gpu_group_size(backend), width)
    tables = min(filling, ceil_div(size, _GPU_LEAST_SPAN), affordable)
    if bins > _GPU_LONGEST_SPAN and tables < filling:
        return None
    return Layout((tables, bins, width), (width, tables * width, 1))


@refitted
def fill_tables(
    backend: Backend,
    work: Work,
    buffers: list[Buffer],
    places_offset: int,
    lowest: int,
    terms: Layout,
    tables: Layout,
) -> None:
    """Fill tables, laid out as `private_tables` says. The buffers are places, terms and tables.

    The first bin is that of the place `lowest`. The difference from it wraps.
    """
    count, errors = tables.shape[0], None
    if work.how.operation == "add" and work.dtype == _dtypes.float32:
        errors = backend.pools["device"].allocate((tables.span()[1] + 1) * work.dtype.itemsize)
    _launch(
        backend,
        work,
        "combine_in_tables",
        count,
        1,
        [*buffers, errors],
        places_offset=places_offset,
        lowest=lowest,
        terms_offset=terms.offset,
        row_stride=terms.strides[0],
        column_stride=terms.strides[1],
        span=ceil_div(work.size, count),
        tables=count,
        table_stride=tables.strides[0],
    )


@refitted
def combine_runs(backend: Backend, work: Work, buffers: list[Buffer]) -> None:
    """Combine the runs of sorted places. The buffers are places, terms, totals and heads."""
    (places, terms, totals, heads), block = buffers, 1 << _LOG_BLOCK
    grain, levels = ceil_div(tiling.CPU_GRAIN, work.width), None
    if work.how.through is None and work.size >= block:
        cells = work.size // (block - 1) * work.width
        levels = backend.pools["device"].allocate(cells * work.dtype.itemsize)
        span, below, above = block, 0, 0
        while rows := work.size // span:
            fields = {"span": span, "below": below, "above": above}
            each = ceil_div(grain, block)
            _launch(backend, work, "combine_blocks", rows, each, [places, terms, levels], **fields)
            span, below, above = span * block, above, above + rows
    _launch(backend, work, "combine_runs", work.size, grain, [places, terms, levels, totals, heads])
