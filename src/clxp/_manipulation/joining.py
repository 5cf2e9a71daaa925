"""Joining arrays. The result stays pending, and its pieces are computed where they are read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

from clxp import _dtypes
from clxp._core.arguments import check_fits, common_pool, require_array
from clxp._core.array import Array
from clxp._core.results import assembled
from clxp._layout import Layout, as_axis, check_shape, common_order, dense
from clxp._manipulation.views import expand_dims, reshape


def require_pieces(function: str, given: Any, *other_types: type) -> None:
    """Refuse what is not a sequence or an array, or is empty."""
    if not issubclass(type(given), (Sequence, Array, *other_types)):
        raise TypeError(f"{function} needs a tuple or list of arrays, got {type(given).__name__}")
    if not len(given):
        raise ValueError(f"{function} needs at least one array")


def _pieces(function: str, arrays: Sequence[Array]) -> list[Array]:
    require_pieces(function, arrays)
    return [require_array(function, x) for x in arrays]


def concat(arrays: Sequence[Array], /, *, axis: SupportsIndex | None = 0) -> Array:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    pieces = _pieces("concat", arrays)
    if axis is None:
        pieces, axis = [reshape(x, (-1,)) for x in pieces], 0
    model = pieces[0].shape
    if not model:
        raise ValueError("concat cannot join 0-d arrays along an axis; use stack, or axis=None")
    axis = as_axis(axis, len(model))
    before, after = model[:axis], model[axis + 1 :]
    for x in pieces:
        if x.ndim != len(model) or x.shape[:axis] != before or x.shape[axis + 1 :] != after:
            raise ValueError(f"concat cannot join shapes {model} and {x.shape} along axis {axis}")

    pool = common_pool(pieces)
    dtype = _dtypes.common(tuple({x.dtype: None for x in pieces}), pool.has_float64)
    shape = check_shape((*before, sum([x.shape[axis] for x in pieces]), *after))
    # An axis of length one has no say in the order.
    strides = {
        tuple([stride * (n > 1) for n, stride in zip(*x._layout[:2], strict=True)]) for x in pieces
    }
    layout = dense(shape, common_order(shape, tuple(strides)))
    check_fits(layout, dtype, pool)
    parts, offset = [], 0
    for x in pieces:
        parts.append((Layout(x.shape, layout.strides, offset), x))
        offset += x.shape[axis] * layout.strides[axis]
    return assembled(dtype, layout, pool, parts)


def stack(arrays: Sequence[Array], /, *, axis: SupportsIndex = 0) -> Array:
    """Join arrays of one shape along a new axis."""
    pieces = _pieces("stack", arrays)
    for x in pieces:
        if x.shape != pieces[0].shape:
            raise ValueError(
                f"stack needs arrays of one shape, got {pieces[0].shape} and {x.shape}"
            )
    axis = as_axis(axis, pieces[0].ndim + 1)
    return concat([expand_dims(x, axis) for x in pieces], axis=axis)
