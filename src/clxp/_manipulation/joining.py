"""Joining arrays. The result stays pending, and its pieces are computed where they are read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from operator import call
from typing import Any, NamedTuple, SupportsIndex

from clxp import _dtypes
from clxp._codegen.operations import Update
from clxp._core.arguments import better_pool, check_fits, require_array
from clxp._core.array import Array
from clxp._core.base import node_in, part_in, result_of
from clxp._core.results import assembled
from clxp._core.storage import defer_signature
from clxp._dtypes import DType
from clxp._layout import Layout, as_axis, check_shape, common_order, dense
from clxp._manipulation.views import reshape
from clxp._planner.policy import MOST_TARGETS
from clxp._planner.signature import Part, Reading, Signature, signature_of
from clxp._runtime.backend import Pool

__all__ = ["concat", "stack"]


def require_pieces(function: str, given: Any, *other_types: type) -> None:
    """Refuse what is not a sequence or an array, or is empty."""
    if not issubclass(type(given), (Sequence, Array, *other_types)):
        raise TypeError(f"{function} needs a tuple or list of arrays, got {type(given).__name__}")
    if not len(given):
        raise ValueError(f"{function} needs at least one array")


def _pieces(function: str, arrays: Sequence[Array]) -> list[Array]:
    require_pieces(function, arrays)
    return [require_array(function, x) for x in arrays]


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


def _joined(pieces: list[Array], axis: int, is_new: bool) -> Array:
    nodes = [*map(node_in, pieces)]
    parts = [*map(part_in, pieces, nodes)]
    # The cache would keep the layouts of any number of pieces.
    cached = parts[0].cached if len(parts) <= MOST_TARGETS else call
    dtype, layout, pool, regions, signature = cached(_planned, axis, is_new, *parts)
    if signature is None:
        nodes.clear()
        return assembled(dtype, layout, pool, [*zip(regions, pieces, strict=True)])
    offsets = [n for r, x in zip(regions, pieces, strict=True) for n in (r.offset, x._offset)]
    return result_of(defer_signature(signature, tuple(nodes), tuple(offsets)), signature)


def concat(arrays: Sequence[Array], /, *, axis: SupportsIndex | None = 0) -> Array:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    pieces = _pieces("concat", arrays)
    if axis is None:
        pieces, axis = [reshape(x, (-1,)) for x in pieces], 0
    if not pieces[0].shape:
        raise ValueError("concat cannot join 0-d arrays along an axis; use stack, or axis=None")
    return _joined(pieces, as_axis(axis, pieces[0].ndim), False)


def stack(arrays: Sequence[Array], /, *, axis: SupportsIndex = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    pieces = _pieces("stack", arrays)
    return _joined(pieces, as_axis(axis, pieces[0].ndim + 1), True)
