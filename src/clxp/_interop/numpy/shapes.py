"""Overrides of the NumPy functions that rearrange, join and split arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from clxp import _creation, _dtypes, linalg
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array, view_of, wrap
from clxp._core.results import constant
from clxp._data_types import functions as data_types
from clxp._interop.numpy.overrides import (
    Override,
    array,
    arrays,
    deliver,
    flat,
    implements,
    lenient,
    supported,
    whole,
)
from clxp._layout import Layout, as_axis, as_indices, check_shape, dense
from clxp._manipulation import repeating, stacking, views

transpose = implements("transpose")(stacking.transpose)


def _letter(a: Array, order: Any, valid: str) -> str:
    """Return the order as "C", "F" or "K", if it is one of the `valid` letters."""
    letter = "C" if order is None else str(order).upper()
    if letter not in tuple(valid):
        raise ValueError(f"order must be one of {', '.join(map(repr, valid))}, got {order!r}")
    return letter if letter != "A" else "F" if array(a).flags.fnc else "C"


@implements("reshape")
def reshape(a: Array, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> Array:
    """Return the elements under a new shape, read and placed in C or Fortran order."""
    if _letter(a, order, "CFA") == "F":
        return transpose(views.reshape(transpose(a), as_indices(shape, "shape")[::-1], copy=copy))
    return views.reshape(a, shape, copy=copy)


def _in_order(a: Array, order: Any) -> Array:
    """Return a view whose C order is the given order of `a`."""
    letter = _letter(a, order, "CFAK")
    if letter == "K":
        return transpose(a, array(a)._layout.order())
    return transpose(a) if letter == "F" else array(a)


@implements("ravel")
def ravel(a: Array, order: Any = "C") -> Array:
    """Return a contiguous vector of the elements, as a view if they are contiguous already."""
    ordered = _in_order(a, order)
    return views.reshape(ordered, (-1,), copy=None if ordered.flags.c_contiguous else True)


def flatten(a: Array, order: Any = "C") -> Array:
    """Return a copy of the elements as a vector."""
    return views.reshape(_in_order(a, order), (-1,), copy=True)


@implements("squeeze")
def squeeze(a: Array, axis: Any = None) -> Array:
    """Return a view without the given axes of length one, by default without all of them."""
    ones = tuple([k for k, length in enumerate(array(a).shape) if length == 1])
    return views.squeeze(a, ones if lenient(a, axis) is None else axis)


implements("swapaxes")(stacking.swapaxes)
implements("moveaxis")(lambda a, source, destination: views.moveaxis(a, source, destination))
implements("expand_dims")(lambda a, axis: views.expand_dims(a, axis))
implements("flip")(lambda m, axis=None: views.flip(m, axis=axis))
implements("flipud")(lambda m: views.flip(m, axis=0))
implements("fliplr")(lambda m: views.flip(m, axis=1))
implements("broadcast_to")(lambda array, shape, subok=False: views.broadcast_to(array, shape))
implements("broadcast_arrays")(lambda *args, subok=False: views.broadcast_arrays(*arrays(*args)))
implements("tile")(lambda A, reps: repeating.tile(A, as_indices(reps, "reps")))


implements("roll")(lambda a, shift, axis=None: repeating.roll(a, whole(shift), axis=axis))
implements("repeat")(lambda a, repeats, axis=None: repeating.repeat(a, whole(repeats), axis=axis))


def _at_least(ndim: int, a: Array) -> Array:
    if ndim == 3 and 0 < array(a).ndim < 3:
        return stacking.at_least(2, a)[..., None]
    return stacking.at_least(ndim, array(a))


def _each_at_least(ndim: int) -> Override:
    def each(*given: Array) -> Array | tuple[Array, ...]:
        results = tuple([_at_least(ndim, a) for a in given])
        return results[0] if len(results) == 1 else results

    return each


for _ndim in (1, 2, 3):
    implements(f"atleast_{_ndim}d")(_each_at_least(_ndim))


def _pieces(given: Any) -> list[Array]:
    supported(isinstance(given, Sequence | Array), f"joining a {type(given).__name__}")
    return arrays(*given)


def _concatenate(
    given: Any, /, axis: Any = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> Array:
    pieces = _pieces(given)
    supported(dtype is None or out is None, "both dtype= and out=")
    dtype = dtype if out is None else array(out).dtype
    return deliver(stacking.joined("concatenate", pieces, axis, dtype, casting), out)


@implements("concatenate")
def _concatenate_weakly(given: Any, /, axis: Any = 0, out: Any = None, **options: Any) -> Array:
    """Unlike the other functions that join, this lets Python scalars take the arrays' dtype."""
    pieces = _pieces(given)
    if weak := [n for n, x in enumerate(given) if type(x) in _dtypes.PYTHON_SCALARS]:
        pool, wanted = pool_of(pieces[0]), options.get("dtype") if out is None else array(out).dtype
        strong = [x for n, x in enumerate(pieces) if n not in weak]
        dtype = chosen_dtype(wanted, data_types.result_type(*strong), pool)
        for n in weak:
            own = _dtypes.promote_with_scalar(dtype, given[n], pool.has_float64)
            pieces[n] = constant(given[n], own, dense(()), pool)
    return _concatenate(pieces, axis, out, **options)


@implements("stack")
def _stack(arrays: Any, axis: Any = 0, out: Any = None, **options: Any) -> Array:
    pieces = _pieces(arrays)
    if len(shapes := {x.shape for x in pieces}) > 1:
        raise ValueError(f"stack needs arrays of one shape, got {sorted(shapes)}")
    return _concatenate([views.expand_dims(x, axis) for x in pieces], axis, out, **options)


implements("vstack")(lambda tup, **options: stacking.vstack(_pieces(tup), **options))
implements("hstack")(lambda tup, **options: stacking.hstack(_pieces(tup), **options))


@implements("dstack")
def _dstack(tup: Any) -> Array:
    return _concatenate([_at_least(3, x) for x in _pieces(tup)], 2)


@implements("column_stack")
def _column_stack(tup: Any) -> Array:
    return _concatenate([x if x.ndim > 1 else flat(x)[:, None] for x in _pieces(tup)], 1)


implements("append")(lambda arr, values, axis=None: _concatenate((arr, values), axis))


@implements("array_split")
def _array_split(ary: Array, indices_or_sections: Any, axis: Any = 0) -> list[Array]:
    axis = as_axis(axis, array(ary).ndim)
    if np.ndim(indices_or_sections):
        cuts = [0, *map(operator.index, indices_or_sections), ary.shape[axis]]
    elif (sections := operator.index(whole(indices_or_sections))) > 0:
        length, longer = divmod(ary.shape[axis], sections)
        cuts = [0, *accumulate([length + (k < longer) for k in range(sections)])]
    else:
        raise ValueError(f"the number of sections must be positive, got {sections}")
    return [ary[(*[slice(None)] * axis, slice(*ends))] for ends in pairwise(cuts)]


@implements("split")
def _split(ary: Array, indices_or_sections: Any, axis: Any = 0) -> list[Array]:
    parts = _array_split(ary, indices_or_sections, axis)
    if not np.ndim(indices_or_sections) and ary.shape[axis] % len(parts):
        raise ValueError(f"a length of {ary.shape[axis]} has no {len(parts)} equal sections")
    return parts


@implements("hsplit")
def _hsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return _split(ary, indices_or_sections, int(array(ary).ndim > 1))


@implements("vsplit")
def _vsplit(ary: Array, indices_or_sections: Any) -> list[Array]:
    return _split(ary, indices_or_sections, as_axis(1, array(ary).ndim) - 1)


implements("dsplit")(lambda ary, indices_or_sections: _split(ary, indices_or_sections, 2))


@implements("diagonal")
def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Return a read-only view of a diagonal, along a new last axis."""
    return linalg.diagonal(views.moveaxis(a, (axis1, axis2), (-2, -1)), offset=offset)


def writable_diagonal(a: Array) -> Array:
    """Return a view of the elements whose indices are all equal."""
    _, strides, offset = a._layout
    return view_of(a, Layout((min(a.shape),), (sum(strides),), offset))


@implements("diag")
def _diag(v: Array, k: int = 0) -> Array:
    if array(v).ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag needs 1 or 2 dimensions, got shape {v.shape}")
    side = v.size + abs(k)
    matrix = _creation.zeros((side, side), dtype=v.dtype, device=v.device, usm_type=v.usm_type)  # type: ignore[arg-type]
    writable_diagonal(matrix[max(-k, 0) :, max(k, 0) :])[...] = v
    return matrix


@implements("lib.stride_tricks.sliding_window_view")
def _windows(
    x: Array, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    if writeable:
        raise ValueError("windows of a clxp array overlap, so they cannot be writable")
    window = as_indices(window_shape, "window_shape")
    given = range(array(x).ndim) if axis is None else as_indices(axis, "axis")
    axes = [as_axis(along, x.ndim) for along in given]
    if len(window) != len(axes):
        raise ValueError(f"window_shape {window} needs one length for each of {len(axes)} axes")
    shape, strides = list(x.shape), x._layout.strides
    for along, length in zip(axes, window, strict=True):
        if not 0 <= length <= shape[along]:
            raise ValueError(f"a window of {window} does not fit shape {x.shape}")
        shape[along] -= length - 1
    steps = (*strides, *[strides[along] for along in axes])
    layout = Layout(check_shape((*shape, *window)), steps, x._layout.offset)
    return wrap(x._storage, layout, writable=False)
