"""Sorting. It is always stable, the two zeros tie, and NaN comes last in either direction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, SupportsIndex, TypeAlias

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, cast, on_host, together
from clxp._core.array import Array, as_scalar, view_of
from clxp._core.replay import replayed
from clxp._core.results import copy_of
from clxp._indexing.bounds import note_within
from clxp._layout import as_axis, as_index, dense
from clxp._manipulation.reinterpreting import field_view
from clxp._manipulation.views import moveaxis, reshape
from clxp._sorting.lexical import in_order, lexical_order, reordered

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort", "sort_complex"]

_KINDS: Final = ("quicksort", "mergesort", "heapsort", "stable")
_Fields: TypeAlias = str | Sequence[str] | None


def _along(x: Array, axis: int, descending: bool, values: bool) -> Array:
    # The other axes go in memory order, so a row that is contiguous needs no copy.
    order = [*[other for other in x._layout.order() if other != axis], axis]
    rows = view_of(x, x._layout.permuted(order))
    (found,) = in_order(rows, descending, values=values, positions=not values)
    found = moveaxis(found, tuple(range(x.ndim)), tuple(order))
    if values and found._layout.is_contiguous(x._layout.order()):
        return found
    return copy_of(found, x.dtype if values else _dtypes.int64, dense(x.shape, x._layout.order()))


def _field_keys(x: Array, first: Sequence[str] = ()) -> list[Array]:
    """Return the numbers in records as keys: the fields named `first`, and then all others."""
    if x.dtype.names is None:
        return [x]
    names = [*first, *[name for name in x.dtype.names if name not in first]]
    fields = [field_view(x, name) for name in reversed(names)]
    if any(field.ndim > x.ndim for field in fields):
        raise _dtypes.UnsupportedError(f"records with an array in a field have no order: {x.dtype}")
    return [key for field in fields for key in _field_keys(field)]


def _records_along(x: Array, axis: int, descending: bool, values: bool, order: _Fields) -> Array:
    rows = moveaxis(x, axis, -1)
    first = [order] if isinstance(order, str) else [*(order or ())]
    if len(set(first)) < len(first):
        raise ValueError(f"order names a field more than once: {first}")
    places = lexical_order(_field_keys(rows, first), descending)
    found = reordered(rows, places) if values else copy_of(places, _dtypes.int64)
    return moveaxis(found, -1, axis)


def _operand(a: Values, axis: SupportsIndex | None, values: bool) -> tuple[Array, int]:
    x = array_of(a)
    # NumPy's functions that give indices take a 0-d array for a vector.
    if axis is None or not (x.ndim or values):
        x = reshape(x, (-1,))
    return x, 0 if axis is None else as_axis(axis, x.ndim)


def _sorted(
    a: Values, axis: SupportsIndex | None, order: _Fields, descending: bool = False, *, values: bool
) -> Array:
    x, axis = _operand(a, axis, values)
    if x.dtype.kind == _dtypes.RECORD:
        found = _records_along(x, axis, bool(descending), values, order)
    elif order is None:
        found = replayed(_along, (x,), axis, bool(descending), values)
    else:
        raise ValueError(f"order names the fields of records, and {x.dtype} has none")
    if not values:
        note_within(found, x.shape[axis], distinct=x.ndim == 1)
    return found


def _check_kind(function: str, kind: str | None) -> None:
    if kind is None:
        return
    if not isinstance(kind, str):
        raise TypeError(f"{function}: kind must be a string, got {type(kind).__name__}")
    if not kind or not any(name.startswith(kind.lower()) for name in _KINDS):
        raise ValueError(f"{function}: kind must be one of {', '.join(_KINDS)}, got {kind!r}")


def sort(
    a: Values,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: _Fields = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """Return a sorted copy, flattened if `axis` is None. Complex numbers go by real part first.

    With any `kind`, ties keep their order. NaN comes last in either direction. Records go by the
    fields in `order`, and then by the others.
    """
    _check_kind("sort", kind)
    return _sorted(a, axis, order, descending, values=True)


def argsort(
    a: Values,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: _Fields = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """Return the indices that would sort `a`, in the order that `sort` gives."""
    _check_kind("argsort", kind)
    return _sorted(a, axis, order, descending, values=False)


def sort_complex(a: Values) -> Array:
    """Return a complex copy that is sorted along its last axis."""
    x = sort(a)
    if x.dtype.kind == "c":
        return x
    is_short = x.dtype.kind in _dtypes.INTEGRAL and x.itemsize <= 2
    return cast(x, _dtypes.complex64 if is_short else _dtypes.complex128)


def lexsort(keys: Values | Sequence[Values], axis: SupportsIndex = -1) -> Array:
    """Return the indices that sort by the last of `keys`, its ties by the one before, and so on."""
    if isinstance(keys, list | tuple):
        arrays = together(*keys)
    else:
        stacked = array_of(keys)  # type: ignore[arg-type]
        arrays = [stacked[n, ...] for n in range(len(stacked))]
    if not arrays:
        raise TypeError("lexsort needs at least one key")
    shape = arrays[0].shape
    if any(key.shape != shape for key in arrays):
        raise ValueError(f"lexsort: the keys differ in shape: {[key.shape for key in arrays]}")
    if not shape and as_index(axis, "axis") in (0, -1):
        return as_scalar(reshape(lexsort([reshape(key, (1,)) for key in arrays]), ()))
    axis = as_axis(axis, len(shape))
    found = lexical_order([moveaxis(key, axis, -1) for key in arrays])
    order = copy_of(moveaxis(found, -1, axis), _dtypes.int64, dense(shape))
    note_within(order, shape[axis], distinct=len(shape) == 1)
    return order


def _partitioned(
    a: Values, kth: Values, axis: SupportsIndex | None, kind: str, order: _Fields, *, values: bool
) -> Array:
    """Check the arguments of a partition, which a sort then satisfies."""
    function = "partition" if values else "argpartition"
    x, axis = _operand(a, axis, values)
    if kind != "introselect":
        raise ValueError(f"{function}: kind must be 'introselect', got {kind!r}")
    places, length = on_host(kth), x.shape[axis]
    if places.dtype.kind not in _dtypes.INTEGRAL:
        error = ValueError if places.dtype.kind == "b" else TypeError
        raise error(f"{function}: kth must hold integers, got {places.dtype}")
    if places.ndim > 1:
        raise ValueError(f"{function}: kth has at most one dimension, got shape {places.shape}")
    if x.size and ((places < -length) | (places >= length)).any():
        raise ValueError(f"{function}: kth {places} is out of bounds for a length of {length}")
    return _sorted(x, axis, order, values=values)


def partition(
    a: Values,
    kth: Values,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: _Fields = None,
) -> Array:
    """Return a copy with each `kth` element in its sorted place, and none greater before it.

    NumPy leaves the order of the others open. Here they are sorted too.
    """
    return _partitioned(a, kth, axis, kind, order, values=True)


def argpartition(
    a: Values,
    kth: Values,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: _Fields = None,
) -> Array:
    """Return the indices that put `a` in the order that `partition` gives."""
    return _partitioned(a, kth, axis, kind, order, values=False)
