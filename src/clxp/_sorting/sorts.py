"""Sorting. It is always stable, the two zeros tie, and NaN comes last in either direction."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, cast, on_host, together
from clxp._core.array import Array, as_scalar, view_of
from clxp._core.replay import replayed
from clxp._core.results import copy_of
from clxp._indexing.bounds import note_within
from clxp._layout import as_axis, as_index, dense
from clxp._manipulation.views import moveaxis, reshape
from clxp._sorting.lexical import in_order, lexical_order

__all__ = ["argpartition", "argsort", "lexsort", "partition", "sort", "sort_complex"]

_KINDS: Final = ("quicksort", "mergesort", "heapsort", "stable")


def _along(x: Array, axis: int, descending: bool, values: bool) -> Array:
    # The other axes go in memory order, so a row that is contiguous needs no copy.
    order = [*[other for other in x._layout.order() if other != axis], axis]
    rows = view_of(x, x._layout.permuted(order))
    (found,) = in_order(rows, descending, values=values, positions=not values)
    found = moveaxis(found, tuple(range(x.ndim)), tuple(order))
    if values and found._layout.is_contiguous(x._layout.order()):
        return found
    return copy_of(found, x.dtype if values else _dtypes.int64, dense(x.shape, x._layout.order()))


def _operand(
    function: str, a: Values, axis: SupportsIndex | None, order: object
) -> tuple[Array, int]:
    x = array_of(a)
    _dtypes.require_numbers(function, x.dtype)
    if order is not None:
        raise ValueError(f"{function}: order names fields, and {x.dtype} has none")
    # NumPy's functions that give indices take a 0-d array for a vector.
    if axis is None or (not x.ndim and function.startswith("arg")):
        x = reshape(x, (-1,))
    return x, 0 if axis is None else as_axis(axis, x.ndim)


def _values(x: Array, axis: int, descending: bool = False) -> Array:
    return replayed(_along, (x,), axis, bool(descending), True)


def _indices(x: Array, axis: int, descending: bool = False) -> Array:
    order = replayed(_along, (x,), axis, bool(descending), False)
    note_within(order, x.shape[axis], distinct=x.ndim == 1)
    return order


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
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """Return a sorted copy, flattened if `axis` is None. Complex numbers go by real part first.

    With any `kind`, ties keep their order. NaN comes last in either direction.
    """
    _check_kind("sort", kind)
    return _values(*_operand("sort", a, axis, order), descending)


def argsort(
    a: Values,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """Return the indices that would sort `a`, in the order that `sort` gives."""
    _check_kind("argsort", kind)
    return _indices(*_operand("argsort", a, axis, order), descending)


def sort_complex(a: Values) -> Array:
    """Return a complex copy that is sorted along its last axis."""
    x = _values(*_operand("sort_complex", a, -1, None))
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
    function: str, a: Values, kth: Values, axis: SupportsIndex | None, kind: str, order: object
) -> tuple[Array, int]:
    """Check the arguments of a partition, which a sort then satisfies."""
    x, axis = _operand(function, a, axis, order)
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
    return x, axis


def partition(
    a: Values,
    kth: Values,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """Return a copy with each `kth` element in its sorted place, and none greater before it.

    NumPy leaves the order of the others open. Here they are sorted too.
    """
    return _values(*_partitioned("partition", a, kth, axis, kind, order))


def argpartition(
    a: Values,
    kth: Values,
    axis: SupportsIndex | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """Return the indices that put `a` in the order that `partition` gives."""
    return _indices(*_partitioned("argpartition", a, kth, axis, kind, order))
