"""Joining arrays. The result stays pending, and its pieces are computed where they are read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import call
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Update
from clxp._conversion.operands import Values, array_of, together
from clxp._core.arguments import (
    better_pool,
    check_fits,
    chosen_dtype,
    chosen_pool,
    common_pool,
    pool_of,
)
from clxp._core.array import Array, wrap
from clxp._core.base import node_in, part_in, result_of
from clxp._core.results import assembled, cast, constant, copy_of, deliver, require_out
from clxp._core.storage import defer_signature
from clxp._dtypes import Casting, DType, DTypeLike
from clxp._layout import MAX_DIMENSIONS, Layout, as_axis, check_shape, common_order, dense
from clxp._manipulation.views import reshape
from clxp._planner.policy import MOST_TARGETS
from clxp._planner.signature import Part, Reading, Signature, signature_of
from clxp._runtime.backend import Pool

__all__ = ["concat", "concatenate", "stack"]


Pieces: TypeAlias = Sequence[Values] | Values


def members(function: str, given: Any) -> Sequence[Any]:
    """Return the items of a sequence, or the rows of an array, of which there must be one."""
    if type(given) is not list and type(given) is not tuple:
        if isinstance(given, Array | np.ndarray):
            whole = array_of(given)
            given = [whole[row, ...] for row in range(len(whole))]
        elif not issubclass(type(given), Sequence):
            kind = type(given).__name__
            raise TypeError(f"{function} needs a tuple or list of arrays, got {kind}")
    if not len(given):
        raise ValueError(f"{function} needs at least one array")
    return given  # type: ignore[no-any-return]


def pieces_of(function: str, given: Pieces) -> list[Array]:
    """Return the `members` as arrays."""
    items = members(function, given)
    return [*items] if {*map(type, items)} == {Array} else together(*items)


def weakly(
    items: Sequence[Any], dtype: DTypeLike | None = None, like: Array | None = None
) -> list[Array]:
    """Like `together`, but Python's numbers take `dtype`, or else the others', if they can.

    With `like`, all are on its device.
    """
    kinds = tuple({type(x): None for x in items if type(x) in _dtypes.PYTHON_SCALARS})
    given = [x for x in items if type(x) not in kinds]
    placed = together(*given, *[] if like is None else [like])
    pool = common_pool(placed) if placed else chosen_pool(None)
    strong = placed[: len(given)]
    if not kinds:
        return strong
    dtypes = {x.dtype: None for x in strong} if dtype is None else [_dtypes.canonical(dtype)]
    shared, others = _dtypes.common(tuple(dtypes), pool.has_float64, kinds), iter(strong)
    return [
        constant(x, shared, dense(()), pool) if type(x) in kinds else next(others) for x in items
    ]


class _Join(NamedTuple):
    """All that the types and layouts of the pieces decide."""

    dtype: DType
    layout: Layout
    pool: Pool
    #: Where each piece goes, in the piece's own shape.
    regions: list[Layout]
    #: That of one node for all, if there is to be one.
    signature: Signature | None


def _planned(axis: int, is_new: bool, *parts: Part) -> _Join:
    """The pieces are joined along an axis that they have, or one that `is_new`."""
    pieces = [part.layout for part in parts]
    if is_new:
        pieces = [
            Layout((*s[:axis], 1, *s[axis:]), (*t[:axis], 0, *t[axis:])) for s, t, _ in pieces
        ]
    model = pieces[0].shape
    before, after = model[:axis], model[axis + 1 :]
    for part, (shape, _, _) in zip(parts, pieces, strict=True):
        if is_new and shape != model:
            shapes = f"{parts[0].layout.shape} and {part.layout.shape}"
            raise ValueError(f"stack needs arrays of one shape, got {shapes}")
        if len(shape) != len(model) or shape[:axis] != before or shape[axis + 1 :] != after:
            raise ValueError(f"concat cannot join shapes {model} and {shape} along axis {axis}")
    pool = reduce(better_pool, [part.type.pool for part in parts])
    dtype = _dtypes.common(tuple({part.type.dtype: None for part in parts}), pool.has_float64)
    shape = check_shape((*before, sum([own.shape[axis] for own in pieces]), *after))
    # An axis of length one has no say in the order.
    strides = {tuple([s * (n > 1) for n, s in zip(*own[:2], strict=True)]) for own in pieces}
    layout = dense(shape, common_order(shape, tuple(strides)))
    check_fits(layout, dtype, pool)
    steps = layout.strides[:axis] + layout.strides[axis + is_new :]
    ends = accumulate([own.shape[axis] * layout.strides[axis] for own in pieces], initial=0)
    regions = [
        Layout(part.layout.shape, steps, start) for part, start in zip(parts, ends, strict=False)
    ]
    if len(parts) > MOST_TARGETS or not all(region.size for region in regions):
        return _Join(dtype, layout, pool, regions, None)
    readings: list[Reading] = []
    for part, region in zip(parts, regions, strict=True):
        readings += Reading(False, region[:2]), Reading(True, part.layout[:2])
    return _Join(dtype, layout, pool, regions, signature_of(Update(dtype), layout, pool, *readings))


def _as_rows(pieces: list[Array]) -> Array | None:
    """Return one view whose rows are the pieces, if they are evenly spaced in one storage."""
    storage, (shape, strides, start) = pieces[0]._storage, pieces[0]._layout
    step = pieces[1]._layout.offset - start
    for number, x in enumerate(pieces):
        if x._storage is not storage or x._layout != (shape, strides, start + number * step):
            return None
    fits = len(shape) < MAX_DIMENSIONS and 0 not in shape
    return wrap(storage, Layout((len(pieces), *shape), (step, *strides), start)) if fits else None


def _joined(pieces: list[Array], axis: int, is_new: bool) -> Array:
    nodes = [*map(node_in, pieces)]
    parts = [*map(part_in, pieces, nodes)]
    # The cache would keep the layouts of any number of pieces.
    cached = parts[0].cached if len(parts) <= MOST_TARGETS else call
    dtype, layout, pool, regions, signature = cached(_planned, axis, is_new, *parts)
    if signature is None:
        nodes.clear()
        if len(pieces) > MOST_TARGETS and (rows := _as_rows(pieces)) is not None:
            order = Layout(rows.shape, (regions[1].offset, *regions[0].strides)).order()
            return wrap(copy_of(rows, dtype, dense(rows.shape, order))._storage, layout)
        return assembled(dtype, layout, pool, [*zip(regions, pieces, strict=True)])
    offsets = [n for r, x in zip(regions, pieces, strict=True) for n in (r.offset, x._offset)]
    return result_of(defer_signature(signature, tuple(nodes), tuple(offsets)), signature)


def _converted(
    function: str, pieces: list[Array], out: Array | None, dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """Return the pieces in the dtype of the result, if the rule `casting` allows that."""
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{function} takes out or dtype, but not both")
        dtype = require_out(function, out).dtype
    elif dtype is None and casting == "same_kind":
        return pieces
    common = _dtypes.promote(tuple({x.dtype: None for x in pieces}))
    wanted = chosen_dtype(dtype, common, pool_of(pieces[0]))
    # A dtype that is inferred is judged before the device narrows it.
    judged = common if dtype is None else wanted
    for x in pieces:
        _dtypes.check_casting(function, x.dtype, judged, casting)
    return [cast(x, wanted) for x in pieces]


def concat(
    arrays: Pieces,
    /,
    axis: SupportsIndex | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    if axis is None:
        wanted = dtype if out is None else require_out("concat", out).dtype
        pieces, axis = [reshape(x, (-1,)) for x in weakly(members("concat", arrays), wanted)], 0
    else:
        pieces = pieces_of("concat", arrays)
    if not pieces[0].shape:
        raise ValueError("concat cannot join 0-d arrays along an axis; use stack, or axis=None")
    pieces = _converted("concat", pieces, out, dtype, casting)
    joined = _joined(pieces, as_axis(axis, pieces[0].ndim), False)
    return joined if out is None else deliver("concat", joined, out)


concatenate = concat


def stack(
    arrays: Pieces,
    axis: SupportsIndex = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join arrays of one shape along a new axis."""
    pieces = _converted("stack", pieces_of("stack", arrays), out, dtype, casting)
    joined = _joined(pieces, as_axis(axis, pieces[0].ndim + 1), True)
    return joined if out is None else deliver("stack", joined, out)
