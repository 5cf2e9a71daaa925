"""Filters as one operation. Its number of taps is an argument, but for a network of comparisons."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._codegen.c_types import component_type
from clxp._codegen.operations import OPERAND_NAMES, Cost, Instance, WindowOp
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, copy_of, positions
from clxp._dtypes import DType, Scalar, int32, int64
from clxp._indexing.gather_scatter import start_of
from clxp._indexing.uploads import uploaded
from clxp._layout import Shape, dense
from clxp._manipulation.views import reshape
from clxp.ndimage._arguments import Table
from clxp.ndimage._neighbours import LIBRARY, applied, corner, indices, start_early
from clxp.ndimage._networks import selection

Choice: TypeAlias = Literal["lower", "higher"]

_MOST_KEPT: Final = 16
_MOST_KEPT_BYTES: Final = 1 << 16
# What the taps of a network may take of a work-item's registers.
_MOST_NETWORK_BYTES: Final = 512
_LINE: Final = (
    "OWN(along)((OWN(Line)){{a, {}, ONE_LANE({}), ONE_LANE({}), ONE_LANE({}), ONE_LANE({}), "
    "ONE_LANE({}), ONE_LANE({})}}, {})"
)


@lru_cache(_MOST_KEPT)
def _kept(data: bytes, dtype: DType) -> NDArray[Any]:
    return np.frombuffer(data, dtype)


def as_vector(table: Table, dtype: DType, x: Array) -> Array:
    """Return a table as a vector on the device of `x`."""
    if isinstance(table, Array):
        return reshape(copy_of(table, dtype, dense(table.shape)), (-1,))
    if table.dtype != dtype:
        with np.errstate(all="ignore"):
            table = table.astype(dtype)
    # The upload of an array is kept for as long as the array is.
    is_small = table.nbytes <= _MOST_KEPT_BYTES
    return uploaded(_kept(table.tobytes(), dtype) if is_small else table.flatten(), dtype, x)[0]


def _operation(
    name: str, file: str, call: str, tables: int, total: DType, *inputs: DType, **macros: str
) -> WindowOp:
    macros |= {"TOTAL": component_type(total)}
    macros |= {"WIDE": component_type(_dtypes.canonical(f"i{total.itemsize}"))}
    code = Instance(call, f"{LIBRARY} ndimage/order.cl ndimage/{file}", tuple(macros.items()))
    return WindowOp(
        name, inputs, total, cost=Cost.LOOP, call=code, tables=tables, reads_around=True
    )


@cache
def _line_operation(choice: Choice | None, total: DType) -> WindowOp:
    line = (int64,) * 6 + (total,)
    if choice:
        call = _LINE.format(*OPERAND_NAMES[1:8], 0)
        return _operation(f"{choice}_along", "line.cl", call, 0, total, *line, CHOICE=choice)
    call = _LINE.format(*OPERAND_NAMES[2:9], "b.data + b.at")
    return _operation(f"sum_along_in_{total}", "line.cl", call, 1, total, total, *line)


def along(
    x: Array, axis: int, first: int, mode: int, fill: Scalar, taps: Array | tuple[Choice, int]
) -> Array:
    """Filter along an axis: with the weights of `line.cl`, or by a choice among some taps."""
    start_early(x)
    pool, line = pool_of(x), (x.shape[axis], x._layout.strides[axis], mode, fill)
    position = indices(x.shape, axis, pool)
    if isinstance(taps, Array):
        loop, weights = _line_operation(None, taps.dtype).loops[x.dtype], start_of(taps, x.shape)
        return applied(loop, x.shape, pool, x, weights, position, first, taps.size - 1, *line)
    choice, count = taps
    loop = _line_operation(choice, x.dtype).loops[x.dtype]
    return applied(loop, x.shape, pool, x, position, first, count, *line)


def distance_dtype(extended: Array) -> DType:
    """A GPU's time goes with the bytes that a work-item loads, even if all load the same."""
    return int32 if extended._storage.node.layout.size < 2**31 else int64


def distances_in(extended: Array, box: Shape, footprint: Table | None = None) -> Array:
    """Return the distances from the first element of a box to all, or to those of a footprint."""
    strides, dtype = extended._layout.strides, distance_dtype(extended)
    if isinstance(footprint, Array):
        return cast(positions(strides, dense(box), pool_of(extended))[footprint], dtype)
    places = np.nonzero(np.ones(box, bool) if footprint is None else footprint)
    return as_vector(np.dot(strides, places), dtype, extended)


@cache
def _listed_operation(kind: str, choice: Choice | None, total: DType, *tables: DType) -> WindowOp:
    """It takes windows on the image and on the tables, the count of taps, and perhaps a rank."""
    numbers = [int64] * (1 + (kind == "ranked"))
    names = iter(OPERAND_NAMES[1:])
    arguments = ["{0}.data + {0}.at".format(next(names)) for _ in tables]
    arguments += [f"ONE_LANE({next(names)})" for _ in numbers]
    macros = {kind.upper(): "1", "DISTANCE": component_type(tables[0]), "CHOICE": str(choice)}
    macros["IS_LOWER"] = str(int(choice == "lower"))
    name = "_".join(filter(None, [kind, choice, "by", tables[0].name, "in", total.name]))
    call = f"OWN(over)(a, {', '.join(arguments)})"
    return _operation(name, "listed.cl", call, len(tables), total, *tables, *numbers, **macros)


def _over(
    kind: str, choice: Choice | None, extended: Array, shape: Shape, tables: list[Array], *rank: int
) -> Array:
    start_early(extended)
    total = tables[1].dtype if len(tables) > 1 else extended.dtype
    loop = _listed_operation(kind, choice, total, *[own.dtype for own in tables]).loops[
        extended.dtype
    ]
    windows = [corner(extended, shape), *[start_of(table, shape) for table in tables]]
    return applied(loop, shape, pool_of(extended), *windows, tables[0].size, *rank)


def weighted_sum(extended: Array, shape: Shape, distances: Array, weights: Array) -> Array:
    """Like those below, it reads the taps at `distances` from each index of `shape`."""
    return _over("weighted", None, extended, shape, [distances, weights])


def extreme(
    extended: Array, shape: Shape, distances: Array, choice: Choice, heights: Array | None = None
) -> Array:
    if heights is None:
        return _over("extreme", choice, extended, shape, [distances])
    return _over("heights", choice, extended, shape, [distances, heights])


@cache
def _network(count: int, rank: int, key: DType, distance: DType) -> WindowOp:
    pairs = " ".join(f"ORDER_PAIR({low}, {high})" for low, high, _, _ in selection(count, rank))
    macros = {"NETWORK": "1", "COUNT": str(count), "RANK_WANTED": str(rank), "PAIRS": pairs}
    name, call = f"rank_{rank}_of_{count}_by_{distance}", "OWN(over)(a, b.data + b.at)"
    return _operation(
        name, "listed.cl", call, 1, key, distance, DISTANCE=component_type(distance), **macros
    )


def of_rank(keys: Array, shape: Shape, distances: Array, rank: int) -> Array:
    backend = pool_of(keys).backend
    is_refused = backend.quirks.fails_on_networks and backend.style == "gpu"
    if is_refused or distances.size * max(keys.itemsize, 4) > _MOST_NETWORK_BYTES:
        return _over("ranked", None, keys, shape, [distances], rank)
    loop = _network(distances.size, rank, keys.dtype, distances.dtype).loops[keys.dtype]
    return applied(loop, shape, pool_of(keys), corner(keys, shape), start_of(distances, shape))
