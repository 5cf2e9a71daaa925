"""Stable sorting of rows that lie one after the other in a buffer."""

from __future__ import annotations

from math import isqrt
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.c_types import component_type
from clxp._codegen.forward_progress import can_chain
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import BuiltRoutine, Routine
from clxp._codegen.tiling import ceil_div, log2, power_of_two_above, round_up
from clxp._dtypes import DType
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer

_ROWS: Final = ("offset", "rows", "length", "flip")
_SHORT: Final = {
    style: Routine(
        ("_sorting/sort_key.cl", f"_sorting/sort_short_{style}.cl"),
        (*_ROWS, "rows_each", "log_width"),
    )
    for style in ("cpu", "gpu")
}
_RADIX: Final = {
    style: Routine(
        ("_sorting/sort_key.cl", "_sorting/radix.cl", f"_sorting/radix_{style}.cl"),
        (*_ROWS, "with_values", "pass", "span", "spans", "block", "blocks"),
    )
    for style in ("cpu", "gpu")
}

_DIGITS: Final = 256
#: The longest rows that are sorted by comparisons.
_CPU_SHORT: Final = 256
_GPU_SHORT: Final = 2048
# The 32-bit keys that a work-item moves at once, without positions and with them.
_GPU_KEYS_PER_ITEM: Final = (24, 16)
_GPU_COUNTING_GROUPS_PER_UNIT: Final = 8
# The posts of earlier spans that a chained sort reads at once.
_GPU_LOOKS: Final = 4
# Up to this length, a count fits in a post.
_GPU_LONGEST_CHAINED: Final = 1 << 29
# Counts are summed over at least this many spans first, and then over those sums.
_SPANS_PER_BLOCK: Final = 48


class Rows(NamedTuple):
    """`height` rows of `length` elements each, from element `offset` of `buffer` on."""

    buffer: Buffer
    dtype: DType
    offset: int
    height: int
    length: int


def position_dtype(length: int) -> DType:
    """Return the dtype in which a sort gives positions within rows of this length."""
    return _dtypes.uint32 if length < 2**32 else _dtypes.uint64


def _key_dtype(dtype: DType) -> DType:
    """Integers of one width share their kernels: `flip` makes the difference."""
    return dtype if dtype.kind == "f" else _dtypes.canonical(f"u{dtype.itemsize}")


def _shape_fields(rows: Rows, descending: bool) -> dict[str, int]:
    flip = -descending ^ (-(1 << 8 * rows.dtype.itemsize - 1) if rows.dtype.kind == "i" else 0)
    return {"offset": rows.offset, "rows": rows.height, "length": rows.length, "flip": flip}


def _short_limit(backend: Backend, dtype: DType) -> int:
    if backend.style == "cpu":
        return _CPU_SHORT
    return min(_GPU_SHORT, 1 << log2(backend.limits.local_bytes // (dtype.itemsize + 3)))


def _short_kernels(backend: Backend, dtype: DType) -> tuple[BuiltRoutine, int]:
    """Return the kernels for short rows, and the size of their groups."""
    group_size = 1 if backend.style == "cpu" else tiling.gpu_group_size(backend)
    macros = {"GROUP_SIZE": group_size, "LONGEST": _short_limit(backend, dtype)}
    return _SHORT[backend.style].built_for(backend, _key_dtype(dtype), **macros), group_size


def _sort_short(
    backend: Backend, rows: Rows, descending: bool, values: Buffer | None, positions: Buffer | None
) -> None:
    limit, width = _short_limit(backend, rows.dtype), power_of_two_above(rows.length)
    if backend.style == "cpu":
        rows_each = ceil_div(tiling.CPU_GRAIN // 4, rows.length)
    else:
        rows_each = min(limit // width, rows.height)
    kernels, group_size = _short_kernels(backend, rows.dtype)
    kernels.launch(
        "sort_short",
        ceil_div(rows.height, rows_each),
        group_size,
        [rows.buffer, values, positions],
        **_shape_fields(rows, descending),
        rows_each=rows_each,
        log_width=log2(width),
    )


def _gpu_radix_shape(
    backend: Backend, key_bytes: int, position_bytes: int, with_positions: bool
) -> tuple[int, int]:
    """Return the size of a group and the keys per work-item that local memory allows."""
    widest = max(key_bytes, position_bytes if with_positions else 1)
    per_item = _GPU_KEYS_PER_ITEM[with_positions] * 4 // max(widest, 4)
    group_size = tiling.gpu_group_size(backend)

    def local_bytes(items: int) -> int:
        tables = 4 * _DIGITS * ceil_div(items, 16)
        return max(items * per_item * widest, tables) + 3 * _DIGITS * position_bytes

    while group_size > 1 and local_bytes(group_size) > backend.limits.local_bytes:
        group_size //= 2
    return group_size, per_item


def _radix_kernels(
    backend: Backend, dtype: DType, length: int, with_positions: bool
) -> tuple[BuiltRoutine, int, int, bool]:
    """Return the kernels for long rows, a group's size and keys, and whether groups are chained."""
    position, group_size, per_item = position_dtype(length), 1, 1
    if backend.style != "cpu":
        group_size, per_item = _gpu_radix_shape(
            backend, dtype.itemsize, position.itemsize, with_positions
        )
    is_chained = can_chain(backend) and group_size * per_item < length <= _GPU_LONGEST_CHAINED
    kernels = _RADIX[backend.style].built_for(
        backend,
        _key_dtype(dtype),
        GROUP_SIZE=group_size,
        ITEMS=per_item,
        POSITION=component_type(position),
        WITH_POSITIONS=int(with_positions),
        CHAINED=int(is_chained),
        LOOKS=_GPU_LOOKS,
    )
    return kernels, group_size, group_size * per_item, is_chained


class _RadixSort:
    """The kernels and buffers of one sort."""

    def __init__(
        self,
        backend: Backend,
        rows: Rows,
        descending: bool,
        values: Buffer | None,
        positions: Buffer | None,
    ) -> None:
        self._backend, self._rows, self._passes = backend, rows, rows.dtype.itemsize
        self._allocate = allocate = backend.pools["device"].allocate
        size, position = rows.height * rows.length, position_dtype(rows.length)
        self._kernels, self._group_size, span, self._is_chained = _radix_kernels(
            backend, rows.dtype, rows.length, positions is not None
        )
        if backend.style == "cpu":
            span = self._span_for(4, tiling.CPU_GRAIN)
        self._table_bytes = _DIGITS * position.itemsize
        self._keys = [
            rows.buffer,
            values or allocate(size * self._passes),
            allocate(size * self._passes),
        ]
        self._places = [positions, allocate(size * position.itemsize) if positions else None]
        self._span, self._spans = span, ceil_div(rows.length, span)
        self._fields = _shape_fields(rows, descending) | {"span": span, "spans": self._spans}
        self._fields |= {"with_values": int(values is not None), "block": 1, "blocks": 1}

    def _span_for(self, groups_per_unit: int, multiple: int) -> int:
        spans = ceil_div(groups_per_unit * self._backend.limits.compute_units, self._rows.height)
        return round_up(ceil_div(self._rows.length, spans), multiple)

    def _launch(self, step: str, per_row: int, *buffers: Buffer | None, **fields: int) -> None:
        groups = self._rows.height * per_row
        self._kernels.launch(
            f"radix_{step}", groups, self._group_size, buffers, **self._fields | fields
        )

    def _tables(self, per_row: int) -> Buffer:
        return self._allocate(self._rows.height * per_row * self._table_bytes)

    def _zeros(self, words: int) -> Buffer:
        buffer, groups = self._allocate(4 * words), ceil_div(words, self._group_size)
        self._kernels.launch("radix_clear", groups, self._group_size, [buffer], length=words)
        return buffer

    def _run_in_steps(self) -> None:
        spans, block = self._spans, max(_SPANS_PER_BLOCK, isqrt(self._spans))
        blocks = ceil_div(spans, block)
        counts = sums = totals = self._tables(spans)
        if spans > 1:
            sums, totals = self._tables(blocks), self._tables(1)
        varying, total = self._zeros(2), "sum" if self._backend.style == "cpu" else "total"
        for byte in range(self._passes):
            self._fields |= {"pass": byte, "block": block, "blocks": blocks}
            self._launch("count", spans, *self._keys, varying, counts)
            if spans > 1:
                self._launch("sum", blocks, counts, sums)
                self._launch(total, 1, sums, totals, spans=blocks, block=blocks, blocks=1)
            self._launch("move", spans, *self._keys, *self._places, varying, counts, sums, totals)

    def _run_chained(self) -> None:
        height, passes = self._rows.height, self._passes
        # A ticket for each pass follows the varying bits.
        varying, counts = self._zeros(2 + passes), self._zeros(height * passes * _DIGITS)
        posts, totals = self._zeros(height * self._spans * 2 * _DIGITS), self._tables(passes)
        span = self._span_for(_GPU_COUNTING_GROUPS_PER_UNIT, self._span)
        spans = ceil_div(self._rows.length, span)
        self._launch("count", spans, *self._keys, varying, counts, span=span, spans=spans)
        self._launch("total", passes, counts, totals, spans=1)
        for byte in range(passes):
            self._fields["pass"] = byte
            self._launch(
                "move", self._spans, *self._keys, *self._places, varying, posts, None, totals
            )

    def run(self) -> None:
        (self._run_chained if self._is_chained else self._run_in_steps)()


@refitted
def plan_sort(
    pool: Pool, x: Stored, dtype: DType, descending: bool, values: bool, positions: bool
) -> list[Buffer]:
    """Return the sorted rows of `x`, where each element was in its row, or both."""
    backend, size, length = pool.backend, x.layout.size, x.layout.shape[-1]
    rows = Rows(x.buffer, dtype, x.layout.offset, size // length, length)
    keys = pool.allocate(size * dtype.itemsize) if values else None
    places = pool.allocate(size * position_dtype(length).itemsize) if positions else None
    if length <= _short_limit(backend, dtype):
        _sort_short(backend, rows, descending, keys, places)
    else:
        _RadixSort(backend, rows, descending, keys, places).run()
    return [buffer for buffer in (keys, places) if buffer is not None]
