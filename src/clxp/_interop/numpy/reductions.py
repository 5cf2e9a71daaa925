"""Overrides of NumPy's reductions and scans."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final, TypeAlias

from clxp import _creation, _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import initial_extremum, initial_value, widened
from clxp._core.arguments import pool_of
from clxp._core.array import NAMESPACE, Array
from clxp._data_types import functions as data_types
from clxp._dtypes import DType
from clxp._elementwise import arithmetic, selection
from clxp._elementwise.arithmetic import sqrt
from clxp._interop.numpy.overrides import (
    array,
    arrays,
    deliver,
    flat,
    floating,
    implements,
    lenient,
    mask_for,
    supported,
    working_dtype,
)
from clxp._layout import as_axes
from clxp._manipulation import views
from clxp._statistics import reductions, scaled_reductions

_Reducing: TypeAlias = Callable[..., Array]


def _selected(a: Array, where: Any, neutral: Any) -> Array:
    """Return `a` with `neutral` in the places that `where` leaves out."""
    if where is True:
        return array(a)
    return selection.where(mask_for(a, where), a, asarray_in(pool_of(a), neutral, a.dtype))


def _terms(a: Array, axis: Any) -> int:
    return math.prod([a.shape[k] for k in as_axes(axis, array(a).ndim)])


def _as_wide_as(a: Array, out: Any) -> Array:
    """Return `a` in the dtype in which NumPy reduces it into `out`."""
    return data_types.astype(a, working_dtype(a, None, out) or array(a).dtype, copy=False)


def _rounded(result: Array, dtype: DType, out: Any) -> Array:
    """Deliver `result` in `dtype`, or in the dtype of `out` if that is a wider floating one."""
    if dtype == _dtypes.float16 and out is not None and array(out).dtype.kind in _dtypes.FLOATING:
        return deliver(result, out)
    return deliver(data_types.astype(result, dtype, copy=False), out)


def _accumulation(name: str, combine: str, neutral: float) -> _Reducing:
    def reduce(
        a: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        result = NAMESPACE[name](
            _selected(a, where, neutral),
            axis=lenient(a, axis),
            dtype=working_dtype(a, dtype, out),
            keepdims=keepdims,
        )
        if initial is not None:
            result = NAMESPACE[combine](result, initial_value(name, a, initial, result.dtype))
        return deliver(result, out)

    return reduce


def _extremum(name: str, combine: str) -> _Reducing:
    def reduce(
        a: Array,
        axis: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        axis = lenient(a, axis)
        if initial is None:
            if where is not True:
                raise ValueError(f"{name} has no identity, so where= needs initial=")
            return deliver(NAMESPACE[name](a, axis=axis, keepdims=keepdims), out)
        start = initial_extremum(name, array(a), initial, out)
        if not _terms(a, axis):
            empty = reductions.any(a, axis=axis, keepdims=keepdims)
            return deliver(_creation.full_like(empty, start, dtype=start.dtype), out)
        terms = _selected(data_types.astype(a, start.dtype, copy=False), where, start)
        result = NAMESPACE[name](terms, axis=axis, keepdims=keepdims)
        return deliver(NAMESPACE[combine](result, start), out)

    return implements(name, f"a{name}")(reduce)


def _truth(name: str, neutral: bool) -> _Reducing:
    def reduce(
        a: Array, axis: Any = None, out: Any = None, keepdims: bool = False, *, where: Any = True
    ) -> Array:
        terms, axis = _selected(a, where, neutral), lenient(a, axis)
        return deliver(NAMESPACE[name](terms, axis=axis, keepdims=keepdims), out)

    return implements(name)(reduce)


def _position(name: str) -> _Reducing:
    def reduce(a: Array, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Array:
        return deliver(NAMESPACE[name](a, axis=lenient(a, axis), keepdims=keepdims), out)

    return implements(name)(reduce)


def _scan(name: str, standard_name: str) -> _Reducing:
    def scan(a: Array, axis: Any = None, dtype: Any = None, out: Any = None) -> Array:
        terms, dtype = flat(a) if axis is None else a, working_dtype(a, dtype, out)
        return deliver(NAMESPACE[standard_name](terms, axis=axis, dtype=dtype), out)

    @implements(standard_name)
    def standard_scan(x: Array, /, *, dtype: Any = None, out: Any = None, **options: Any) -> Array:
        dtype = working_dtype(x, dtype, out)
        return deliver(NAMESPACE[standard_name](x, dtype=dtype, **options), out)

    return implements(name)(scan)


sum: Final[_Reducing] = implements("sum")(_accumulation("sum", "add", 0))
prod: Final[_Reducing] = implements("prod")(_accumulation("prod", "multiply", 1))
logsumexp: Final[_Reducing] = _accumulation("logsumexp", "logaddexp", -math.inf)
reduce_hypot: Final[_Reducing] = _accumulation("reduce_hypot", "hypot", 0)
min: Final[_Reducing] = _extremum("min", "minimum")
max: Final[_Reducing] = _extremum("max", "maximum")
all: Final[_Reducing] = _truth("all", True)
any: Final[_Reducing] = _truth("any", False)
argmin: Final[_Reducing] = _position("argmin")
argmax: Final[_Reducing] = _position("argmax")
cumsum: Final[_Reducing] = _scan("cumsum", "cumulative_sum")
cumprod: Final[_Reducing] = _scan("cumprod", "cumulative_prod")


def cumulative_logsumexp(a: Array, axis: Any, dtype: Any = None, out: Any = None) -> Array:
    """Do `np.logaddexp.accumulate`."""
    return scaled_reductions.cumulative_logsumexp(
        a, axis=axis, dtype=working_dtype(a, dtype, out), out=out
    )


@implements("mean")
def mean(
    a: Array,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """Return the mean of the elements that `where` picks, added in `dtype`."""
    terms = floating(a) if dtype is None else data_types.astype(a, dtype, copy=False)
    total = sum(terms, axis, _dtypes.computed_in(terms.dtype), keepdims=keepdims, where=where)
    count: Any = _terms(a, axis)
    if where is not True:
        count = reductions.count_nonzero(mask_for(a, where), axis=axis, keepdims=keepdims)
    return _rounded(total / count, terms.dtype, out)


def _spread(name: str, finish: Callable[[Array], Array]) -> _Reducing:
    def spread(
        a: Array,
        axis: Any = None,
        dtype: Any = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        correction: float | None = None,
    ) -> Array:
        if correction is not None:
            if ddof:
                raise ValueError("give ddof or correction, not both")
            ddof = correction
        terms = floating(a) if dtype is None else data_types.astype(a, dtype, copy=False)
        supported(dtype is None or terms.dtype.kind == "f", f"a variance in dtype {terms.dtype}")
        variance = _variance(widened(terms), axis, ddof, keepdims, where)
        return _rounded(finish(variance), _dtypes.real_of(terms.dtype), out)

    return implements(name)(spread)


def _variance(terms: Array, axis: Any, ddof: float, keepdims: bool, where: Any) -> Array:
    """Return the squared deviations over `n - ddof`, or NaN if that is not positive."""
    if where is True:
        return reductions.var(terms, axis=axis, correction=ddof, keepdims=keepdims)
    squares = arithmetic.abs(terms - mean(terms, axis, keepdims=True, where=where)) ** 2
    count = reductions.count_nonzero(mask_for(terms, where), axis=axis, keepdims=keepdims)
    freedom = data_types.astype(
        selection.where((count > ddof) & (count > 0), count - ddof, math.nan), squares.dtype
    )
    return sum(squares, axis, keepdims=keepdims, where=where) / freedom


var = _spread("var", lambda variance: variance)
std = _spread("std", sqrt)


@implements("ptp")
def _ptp(a: Array, axis: Any = None, out: Any = None, keepdims: bool = False) -> Array:
    a = _as_wide_as(a, out)
    return deliver(max(a, axis, keepdims=keepdims) - min(a, axis, keepdims=keepdims), out)


@implements("count_nonzero")
def _count_nonzero(a: Array, axis: Any = None, *, keepdims: bool = False) -> Array:
    return reductions.count_nonzero(a, axis=lenient(a, axis), keepdims=keepdims)


@implements("average")
def _average(a: Array, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Array:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = arrays(a, weights)
    if weights.shape != a.shape:
        axes = as_axes(axis, a.ndim)
        fits = axis is not None and len(axes) == 1 and weights.shape == (a.shape[axes[0]],)
        supported(fits, "weights of this shape")
        weights = views.reshape(weights, (-1,) + (1,) * (a.ndim - 1 - axes[0]))
    dtype = data_types.result_type(floating(a), weights)
    weights = views.broadcast_to(widened(data_types.astype(weights, dtype, copy=False)), a.shape)
    total = reductions.sum(weights, axis=axis, keepdims=keepdims)
    if reductions.any(total == 0):
        raise ZeroDivisionError("the weights sum to zero")
    return _rounded(reductions.sum(a * weights, axis=axis, keepdims=keepdims) / total, dtype, None)
