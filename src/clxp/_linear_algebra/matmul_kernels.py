"""Products of stacks of matrices, whatever their strides."""

from __future__ import annotations

from itertools import product
from math import prod
from typing import Final, NamedTuple

from clxp import _dtypes
from clxp._codegen import tiling
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored, planned, recorder_of
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div, power_of_two_above, round_up
from clxp._dtypes import DType
from clxp._layout import Layout, merge_axes
from clxp._linear_algebra.matmul_tiles import (
    Product,
    TileShape,
    suits_tensor_cores,
    tensor_tile_shape,
    tile_shape,
)
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.memory import Buffer

#: Kernels walk this many axes of a stack. Further ones cost a launch per index.
_STACK_AXES: Final = 3
_PER_MATRIX: Final = ("row", "column", "conjugate", "stack_0", "stack_1", "stack_2")
_FIELDS: Final = (
    *("rows", "columns", "depth", "products", "stack_0", "stack_1"),
    *("subtract", "lower_only", "span", "parts", "lanes"),
    *[f"{matrix}_{name}" for matrix in "abc" for name in _PER_MATRIX],
    *("a_offset", "b_offset", "c_offset"),
)
_DIRECT: Final = Routine(
    ("_codegen/scalar.cl", "_linear_algebra/matmul.cl", "_linear_algebra/matmul_direct.cl"), _FIELDS
)
_STRIPS: Final = Routine(("_linear_algebra/matmul.cl", "_linear_algebra/matmul_cpu.cl"), _FIELDS)
_TILES: Final = Routine(
    (
        "_codegen/scalar.cl",
        "_linear_algebra/matmul.cl",
        "_linear_algebra/matmul_slabs.cl",
        "_linear_algebra/matmul_gpu.cl",
    ),
    _FIELDS,
)
_TENSOR_TILES: Final = Routine(
    (
        "_codegen/scalar.cl",
        "_linear_algebra/matmul.cl",
        "_linear_algebra/matmul_tensor.cl",
        "_linear_algebra/matmul_gpu.cl",
    ),
    _FIELDS,
)

# Up to this many multiplications in all, tiles are not worth a compile.
_LITTLE_WORK: Final = 1 << 17
# Tiles gain nothing below this depth, or for results below this size that are not deep either.
_SHALLOW: Final = 4
_SMALL_RESULT: Final = 128
_SMALL_DEPTH: Final = 64
_LEAST_PART: Final = 256
# A group goes through this depth in about the time of the launch that would add its parts.
_WHOLE_DEPTH: Final = 512
_LONG_PART: Final = 2048
# A part's depth is a 32-bit integer in the kernel.
_MOST_PART: Final = 1 << 30
_GROUPS_PER_UNIT: Final = 4
_EVEN_LOAD: Final = 0.97

# On a CPU: the bytes of sums in registers, the most rows of them, and the rows of a work-item.
_WIDE_SUM_BYTES: Final = 24 * 64
_MOST_HEIGHT: Final = 8
_LEAST_SPAN: Final = 48
_MOST_SPAN: Final = 512


class Matrices(NamedTuple):
    """A stack of matrices, which are the last two axes of `layout`."""

    buffer: Buffer
    layout: Layout
    conjugate: bool = False


def _direct(backend: Backend, dtype: DType, buffers: list[Buffer], fields: dict[str, int]) -> None:
    lines, span = fields["products"] * fields["rows"], 0
    if backend.style == "cpu":
        span = ceil_div(tiling.CPU_GRAIN, fields["columns"] * fields["depth"])
        group_size, groups = 1, ceil_div(lines, span)
    else:
        group_size = tiling.gpu_group_size(backend)
        groups = ceil_div(lines * fields["columns"], group_size)
    kernels = _DIRECT.built_for(backend, dtype, GROUP_SIZE=group_size, BY_ROWS=int(span > 0))
    kernels.launch("matmul_direct", groups, group_size, buffers, **fields, span=span)


def _in_strips(
    backend: Backend, dtype: DType, buffers: list[Buffer], fields: dict[str, int]
) -> None:
    width, rows, products = 16, fields["rows"], fields["products"]
    # Sums take three quarters of the vector registers, of which there are 32 if they are wide.
    room = _WIDE_SUM_BYTES if backend.limits.vector_width >= width else _WIDE_SUM_BYTES // 4
    sums = room // (width * max(dtype.itemsize, 4))
    vectors = min(power_of_two_above(ceil_div(fields["columns"], width)), max(sums // 6, 1))
    height = min(sums // vectors, _MOST_HEIGHT)
    strips = products * ceil_div(fields["columns"], vectors * width)
    spans = ceil_div(_GROUPS_PER_UNIT * backend.limits.compute_units, strips)
    span = round_up(min(max(ceil_div(rows, spans), _LEAST_SPAN), _MOST_SPAN), height)
    kernels = _STRIPS.built_for(backend, dtype, WIDTH=width, VECTORS=vectors, HEIGHT=height)
    items = strips * ceil_div(rows, span)
    kernels.launch("matmul_strips", items, 1, buffers, **fields, span=span)


def _tile(
    backend: Backend, dtype: DType, size: Product, a: Layout, b: Layout
) -> tuple[Routine, TileShape]:
    if suits_tensor_cores(backend, dtype, size):
        return _TENSOR_TILES, tensor_tile_shape(backend, dtype, size, a, b)
    return _TILES, tile_shape(backend, dtype, size)


def _span(backend: Backend, dtype: DType, size: Product, routine: Routine, shape: TileShape) -> int:
    """Return the depth that one group takes."""
    rows, columns, depth, products = size
    tiles = products * ceil_div(rows, shape.rows) * ceil_div(columns, shape.columns)
    # Too few tiles to fill the device share their depth out.
    units = backend.limits.compute_units
    parts = _GROUPS_PER_UNIT * units // tiles if 2 * tiles <= units and depth > _WHOLE_DEPTH else 1
    # The error of a sum grows with its length, so long ones go in parts if that moves few bytes.
    longest = max(_LONG_PART, 8 * rows * columns // (rows + columns))
    # Sums that are exact, or wider than the result, need no more parts than fill the device evenly.
    roomy = dtype.kind == "u" or (routine is _TENSOR_TILES and dtype.itemsize < 8)
    if roomy and parts > 1 and tiles * parts >= _EVEN_LOAD * _GROUPS_PER_UNIT * units:
        longest = depth
    most_parts = max(backend.limits.buffer_bytes // (products * rows * columns * dtype.itemsize), 1)
    span = min(max(ceil_div(depth, parts), _LEAST_PART), longest)
    return round_up(min(max(span, ceil_div(depth, most_parts)), _MOST_PART), shape.slab)


def _in_tiles(
    backend: Backend,
    dtype: DType,
    buffers: list[Buffer],
    fields: dict[str, int],
    a: Layout,
    b: Layout,
    given_span: int,
) -> None:
    rows, columns, depth, products = whole_size = Product(*[fields[n] for n in Product._fields])
    routine, shape = _tile(backend, dtype, whole_size, a, b)
    sides = dict(zip(("TILE_ROWS", "TILE_COLUMNS", "SLAB", "GROUP_SIZE"), shape[:4], strict=True))
    starts = [n for name, n in fields.items() if name.startswith(("c_offset", "c_row", "c_stack"))]
    # On tensor cores a work-item has the sums of pairs of neighbours, and stores each pair at once.
    are_whole = fields["c_column"] == 1 and not any(n % 2 for n in (columns, *starts))
    in_pairs = routine is _TENSOR_TILES and are_whole and not fields["subtract"]
    ending = {"SUBTRACT": int(fields["subtract"]), "IN_PAIRS": int(in_pairs)}
    kernels = routine.built_for(backend, dtype, **sides, **ending, **shape.macros)
    tiles = products * ceil_div(rows, shape.rows) * ceil_div(columns, shape.columns)
    span = given_span or _span(backend, dtype, whole_size, routine, shape)
    size, parts = products * rows * columns, ceil_div(depth, span)
    fields = fields | {"span": span, "parts": parts}
    group_size = shape.group_size
    if parts == 1 or given_span:
        kernels.launch("matmul_tiles", tiles * parts, group_size, [*buffers, buffers[2]], **fields)
        return
    fields["lower_only"] = 0
    lanes = min(power_of_two_above(ceil_div(parts, 8)), ceil_div(group_size, 8))
    groups = ceil_div(size * lanes, group_size)
    sums = backend.pools["device"].allocate(parts * size * dtype.itemsize)
    kernels.launch("matmul_tiles", tiles * parts, group_size, [*buffers, sums], **fields)
    add = [sums, buffers[2]]
    kernels.launch("matmul_add_parts", groups, group_size, add, **fields, lanes=lanes)


def _is_small(rows: int, columns: int, depth: int, products: int) -> bool:
    """Tell whether a product is best computed element by element."""
    tiny = rows * columns <= _SMALL_RESULT and depth <= _SMALL_DEPTH
    return tiny or (rows * columns * depth * products <= _LITTLE_WORK and depth <= 2 * _LEAST_PART)


def _unsigned(dtype: DType) -> DType:
    """Integers wrap, so the signed ones can use the kernels of the unsigned."""
    return _dtypes.canonical(f"u{dtype.itemsize}") if dtype.kind == "i" else dtype


def split_depth(backend: Backend, dtype: DType, a: Layout, b: Layout, c: Layout) -> tuple[int, int]:
    """Return in how many parts of its depth one product is best computed, and their length."""
    (*stack, rows, columns), depth = c.shape, a.shape[-1]
    if depth <= _WHOLE_DEPTH or backend.style != "gpu" or prod(stack) > 1:
        return 1, depth
    size, dtype = Product(rows, columns, depth, 1), _unsigned(dtype)
    if _is_small(*size):
        return 1, depth
    span = _span(backend, dtype, size, *_tile(backend, dtype, size, a, b))
    return ceil_div(depth, span), span


@refitted
def _launch(
    backend: Backend,
    dtype: DType,
    a: Matrices,
    b: Matrices,
    c: Matrices,
    subtract: bool,
    lower_only: bool,
    span: int,
) -> None:
    layouts = [a.layout, b.layout, c.layout]
    (*stack, rows, columns), depth = c.layout.shape, a.layout.shape[-1]
    loops = merge_axes(stack, [own.strides for own in layouts], range(len(stack)))
    # A stack that shares its B is one tall matrix, if the strides allow.
    as_rows = (rows * a.layout.strides[-2], 0, rows * c.layout.strides[-2])
    if loops and not lower_only and loops[-1][1] == as_rows:
        rows *= loops.pop()[0]
    outer = [loops.pop(loops.index(own)) for own in sorted(loops)[:-_STACK_AXES]]
    inner = loops[::-1]
    products = prod([length for length, _ in inner])
    fields = {"rows": rows, "columns": columns, "depth": depth, "products": products}
    fields |= {"subtract": subtract, "lower_only": lower_only}
    fields |= {f"stack_{axis}": length for axis, (length, _) in enumerate(inner[:2])}
    for number, (name, own) in enumerate(zip("abc", (a, b, c), strict=True)):
        fields[f"{name}_row"], fields[f"{name}_column"] = own.layout.strides[-2:]
        fields[f"{name}_conjugate"] = own.conjugate
        for axis, (_, strides) in enumerate(inner):
            fields[f"{name}_stack_{axis}"] = strides[number]

    dtype, buffers = _unsigned(dtype), [a.buffer, b.buffer, c.buffer]
    is_large = not _is_small(rows, columns, depth, products)
    suits_strips = dtype.kind == "u" or (dtype.kind == "f" and columns >= tiling.SHORT_LOOP)
    for index in product(*[range(length) for length, _ in outer]):
        for number, (name, layout) in enumerate(zip("abc", layouts, strict=True)):
            steps = [i * strides[number] for i, (_, strides) in zip(index, outer, strict=True)]
            fields[f"{name}_offset"] = layout.offset + sum(steps)
        if is_large and backend.style == "gpu" and depth > _SHALLOW:
            _in_tiles(backend, dtype, buffers, fields, a.layout, b.layout, span)
        elif is_large and backend.style == "cpu" and suits_strips:
            _in_strips(backend, dtype, buffers, fields)
        else:
            _direct(backend, dtype, buffers, fields)


def plan_product(
    pool: Pool, a: Stored, b: Stored, dtype: DType, c: Layout, parts: int, span: int
) -> list[Buffer]:
    """Return the product in the dense layout `c`, or one for each of the `parts` of its depth."""
    out = Matrices(pool.allocate(parts * c.size * dtype.itemsize), c)
    _launch(pool.backend, dtype, Matrices(*a), Matrices(*b), out, False, False, span * (parts > 1))
    return [out.buffer]


def _plan_in_place(
    pool: Pool, a: Stored, b: Stored, c: Stored, dtype: DType, *flags: bool
) -> list[Buffer]:
    left, right = Matrices(*a, flags[0]), Matrices(*b, flags[1])
    _launch(pool.backend, dtype, left, right, Matrices(*c), flags[2], flags[3], 0)
    return []


def multiply(
    backend: Backend,
    dtype: DType,
    a: Matrices,
    b: Matrices,
    c: Matrices,
    *,
    subtract: bool = False,
    lower_only: bool = False,
) -> None:
    """Set C to A B, or subtract that from it. The stacks have one shape, and none is empty.

    With `lower_only`, elements of C above its diagonal may be left out. No element of C is one of
    A or B.
    """
    if recorder_of(backend):
        _launch(backend, dtype, a, b, c, subtract, lower_only, 0)
        return
    layouts, flags = (
        (a.layout, b.layout, c.layout),
        (a.conjugate, b.conjugate, subtract, lower_only),
    )
    own = planned(backend.pools["device"], _plan_in_place, layouts, dtype, *flags)
    own.run([(a, a.layout), (b, b.layout), (c, c.layout)])
