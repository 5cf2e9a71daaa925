"""Overrides of the NumPy functions that select, compare, sort and search."""

from __future__ import annotations

import math
from typing import Any, Final

from clxp import _constants, _dtypes, _searching, _sets
from clxp._core.array import NAMESPACE, Array, as_scalar
from clxp._data_types import functions as data_types
from clxp._elementwise import complex_parts, floating, rounding, selection
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._indexing import put, take
from clxp._interop.numpy.overrides import (
    array,
    arrays,
    deliver,
    flat,
    implements,
    lenient,
    operands,
    supported,
    working_dtype,
)
from clxp._layout import as_index, as_shape, dense
from clxp._manipulation import differences, joining
from clxp._statistics import reductions

_PAST_EVERY_FLOAT: Final = 309  # as a power of ten


@implements("where")
def _where(condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return _searching.nonzero(condition)
    condition, x, y = operands(condition, *choices)
    if not isinstance(condition, Array):
        condition = arrays(condition, x, y)[0]
    if not isinstance(x, Array) and not isinstance(y, Array):
        x = arrays(condition, x)[1]
    return selection.where(condition, x, y)


@implements("clip")
def clip(
    a: Array,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Array:
    """Limit `a` to a range. The bounds take part in promotion."""
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise ValueError("give a_min and a_max, or min and max, not both")
    given = [min if a_min is None else a_min, max if a_max is None else a_max]
    bounds = [None if bound is None else operands(array(a), bound)[1] for bound in given]
    return selection.clip(a, *bounds, out=out)


@implements("round", "around")
def round(a: Array, decimals: int = 0, out: Any = None) -> Array:
    """Round to `decimals` places, and halves to the even digit."""
    kind, places = array(a).dtype.kind, as_index(decimals, "decimals")
    if not places or (places > 0 and kind in _dtypes.INTEGRAL):
        return deliver(rounding.round(a), out)
    supported(kind in _dtypes.NUMERIC, f"rounding {a.dtype} to {places} places")
    if kind == "c":
        reals, imaginaries = (round(part(a), places) for part in (real_values, imag_values))
        return deliver(from_parts(reals, imaginaries, a.dtype), out)
    # NumPy's power of ten is a running product, which rounds from 10**23 on.
    scale = math.prod([10.0] * min(abs(places), _PAST_EVERY_FLOAT))
    rounded = rounding.round(a * scale) / scale if places > 0 else rounding.round(a / scale) * scale
    return deliver(
        data_types.astype(rounded, working_dtype(a, None, out) or a.dtype, copy=False), out
    )


@implements("nan_to_num")
def _nan_to_num(
    x: Array, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    supported(array(x).dtype.kind != "c", "nan_to_num of complex numbers")
    if x.dtype.kind != "f":
        return as_scalar(x.copy()) if copy else x
    largest = data_types.finfo(x).max
    result = selection.where(x == _constants.inf, largest if posinf is None else posinf, x)
    result = selection.where(x == -_constants.inf, -largest if neginf is None else neginf, result)
    result = data_types.astype(selection.where(floating.isnan(x), nan, result), x.dtype, copy=False)
    return deliver(result, None if copy else x)


implements("real")(lambda val: complex_parts.real(val))
implements("imag")(lambda val: complex_parts.imag(val))


@implements("extract")
def _extract(condition: Any, arr: Any) -> Array:
    return put.extract(condition, arr if isinstance(arr, int | float | complex) else array(arr))


@implements("diff")
def _diff(a: Array, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    if n == 0 and prepend is None and append is None:
        return array(a)
    before, after = [None if end is None else arrays(a, end)[1] for end in (prepend, append)]
    return differences.diff(a, axis=axis, n=n, prepend=before, append=after)


@implements("array_equal")
def _array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a1, a2 = arrays(a1, a2)
    if a1.shape != a2.shape:
        return False
    return bool(reductions.all((a1 == a2) | ((a1 != a1) & (a2 != a2)) if equal_nan else a1 == a2))


@implements("take")
def _take(a: Array, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Array:
    supported(mode in ("raise", "wrap", "clip"), f"mode={mode!r}")
    axis = lenient(a, axis)
    return deliver(take.take(flat(a) if axis is None else a, indices, axis=axis, mode=mode), out)


@implements("take_along_axis")
def _take_along_axis(arr: Array, indices: Any, axis: Any = -1) -> Array:
    return take.take_along_axis(flat(arr) if axis is None else arr, indices, axis=axis or 0)


def _sorting(name: str) -> None:
    @implements(name)
    def sort(
        a: Array, axis: Any = -1, kind: Any = None, order: Any = None, *, stable: Any = None
    ) -> Any:
        supported(order is None and array(a).ndim > 0, "order=, or sorting a 0-d array")
        supported(kind in (None, "quicksort", "mergesort", "heapsort", "stable"), f"kind={kind!r}")
        return NAMESPACE[name](flat(a) if axis is None else a, axis=axis or 0)


_sorting("sort")
_sorting("argsort")

implements("flatnonzero")(lambda a: _searching.nonzero(flat(a))[0])


@implements("argwhere")
def _argwhere(a: Array) -> Array:
    supported(array(a).ndim > 0, "argwhere of a 0-d array")
    return joining.stack(_searching.nonzero(a), axis=1)


@implements("searchsorted")
def _searchsorted(a: Array, v: Any, side: Any = "left", sorter: Any = None) -> Array:
    a, v = operands(a, v)
    return _searching.searchsorted(a, v, side=side, sorter=sorter)


@implements("isin")
def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> Array:
    element, test_elements = arrays(element, test_elements)
    return _sets.isin(element, test_elements, invert=invert)


@implements("unravel_index")
def _unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    supported(array(indices).dtype.kind in _dtypes.INTEGRAL, "indices that are no integers")
    layout, places = dense(as_shape(shape)), data_types.astype(indices, _dtypes.int64, copy=False)
    if reductions.any((places < 0) | (places >= layout.size)):
        raise ValueError(f"an index is out of bounds for shape {layout.shape}")
    return tuple([places // step % n for n, step in zip(*layout[:2], strict=True)])


@implements("ravel_multi_index")
def _ravel_multi_index(multi_index: Any, dims: Any) -> Array:
    layout, indices = dense(as_shape(dims)), arrays(*multi_index)
    supported(len(indices) == len(layout.shape), "another number of indices than of axes")
    total: Any = 0
    outside: Any = False
    for index, length, step in zip(indices, *layout[:2], strict=True):
        supported(index.dtype.kind in _dtypes.INTEGRAL, "indices that are no integers")
        outside = outside | (index < 0) | (index >= length)
        total = total + data_types.astype(index, _dtypes.int64, copy=False) * step
    if reductions.any(outside):
        raise ValueError(f"an index is out of bounds for shape {layout.shape}")
    return array(total)
