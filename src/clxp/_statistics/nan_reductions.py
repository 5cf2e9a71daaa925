"""Reductions and scans that leave out NaN. Where NumPy warns, these give the value silently."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan, prod
from typing import SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast,
    floating,
    initial_extremum,
    initial_value,
    require_numeric,
    widened,
)
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array
from clxp._core.results import constant, deliver, require_out
from clxp._dtypes import FLOATING, DType, DTypeLike, Scalar
from clxp._elementwise import selection
from clxp._elementwise.arithmetic import sqrt
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import isnan
from clxp._layout import Axes, as_axes, as_index, dense, reduced_shape
from clxp._manipulation.views import broadcast_to, reshape, squeeze
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_prod, cumulative_sum

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


class _Terms:
    """The elements that a reduction takes: those that are not NaN, and that `where` selects."""

    def __init__(self, function: str, a: Values, axis: Axes | None, where: Values = True) -> None:
        self.function = function
        self.x = x = require_numeric(function, array_of(a))
        # NumPy lets a 0-d array pass for a vector.
        self.axes = () if not x.ndim and axis in (0, -1) else as_axes(axis, x.ndim)
        self.length = prod([x.shape[axis] for axis in self.axes])
        self.kept = ~isnan(x) if x.dtype.kind in FLOATING else None
        if where is not True:
            mask = beside(x, where)
            if mask.dtype != _dtypes.bool_:
                raise TypeError(f"{function}: where must be boolean, got {mask.dtype}")
            mask = broadcast_to(mask, x.shape)
            self.kept = mask if self.kept is None else self.kept & mask

    def filled(self, value: Scalar, x: Array | None = None) -> Array:
        """Return the array, or `x`, with `value` in place of what is left out."""
        x = self.x if x is None else x
        if self.kept is None:
            return x
        return selection.where(self.kept, x, _dtypes.convert_scalar(value, x.dtype))

    def full(self, value: Scalar, dtype: DType) -> Array:
        """Return a result that is `value` everywhere. Like all results here, it keeps its axes."""
        shape = reduced_shape(self.x.shape, self.axes, keepdims=True)
        return constant(value, dtype, dense(shape), pool_of(self.x))

    def count(self) -> Array:
        if self.kept is None:
            return self.full(self.length, _dtypes.int64)
        return reductions.count_nonzero(self.kept, axis=self.axes, keepdims=True)

    def folded(self, fold: Callable[..., Array], x: Array, dtype: DType) -> Array:
        """Return the sum or product of `x` in `dtype`. That of float16 is not rounded yet."""
        dtype = _dtypes.narrow(dtype, pool_of(x).has_float64)
        terms = cast(x, dtype) if dtype == _dtypes.float16 else x
        return fold(terms, axis=self.axes, dtype=_dtypes.computed_in(dtype), keepdims=True)

    def total(self, x: Array, dtype: DType) -> Array:
        return self.folded(reductions.sum, self.filled(0, x), dtype)

    def accumulator(self, dtype: DTypeLike | None, out: Array | None, usual: DType) -> DType:
        """Return the dtype in which to add or multiply: as asked, or wide enough for `out`."""
        if out is not None:
            wide = _dtypes.promote((self.x.dtype, require_out(self.function, out).dtype))
            usual = _dtypes.promote((usual, wide)) if wide.kind in FLOATING else usual
        return chosen_dtype(dtype, usual, pool_of(self.x))

    def moment_dtype(self, dtype: DTypeLike | None, out: Array | None) -> DType:
        chosen = self.accumulator(dtype, out, floating(self.x.dtype))
        for name, given in (("dtype", chosen), ("out", chosen if out is None else out.dtype)):
            if self.x.dtype.kind in FLOATING and given.kind not in FLOATING:
                raise TypeError(f"{self.function}: {name} must be floating, got {given}")
        return chosen

    def initial(self, value: Values, dtype: DType) -> Array:
        return initial_value(self.function, self.x, value, dtype)

    def deliver(self, result: Array, keepdims: bool, out: Array | None) -> Array:
        result = result if keepdims else squeeze(result, self.axes)
        return deliver(self.function, result, out, unsafe=True)


def _quotient(total: Array, count: Array) -> Array:
    """Divide, and keep the dtype of `total`."""
    return cast(total / cast(count, _dtypes.real_of(floating(total.dtype))), total.dtype)


def nansum(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the sum, in which NaN counts as zero."""
    terms = _Terms("nansum", a, axis, where)
    wanted = terms.accumulator(dtype, out, _dtypes.accumulator(terms.x.dtype))
    total = terms.total(terms.x, wanted)
    if initial is not None:
        total = total + terms.initial(initial, wanted)
    return terms.deliver(cast(total, wanted), keepdims, out)


def nanprod(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the product, in which NaN counts as one."""
    terms = _Terms("nanprod", a, axis, where)
    wanted = terms.accumulator(dtype, out, _dtypes.accumulator(terms.x.dtype))
    product = terms.folded(reductions.prod, terms.filled(1), wanted)
    if initial is not None:
        product = product * terms.initial(initial, wanted)
    return terms.deliver(cast(product, wanted), keepdims, out)


def _worst(dtype: DType, greatest: bool) -> Scalar:
    """Return the value that every other one beats or ties."""
    if dtype.kind in _dtypes.INTEGRAL:
        return _dtypes.bounds(dtype)[not greatest]
    if dtype.kind == "b":
        return not greatest
    end = -inf if greatest else inf
    return complex(end, end) if dtype.kind == "c" else end


def _extremum(
    terms: _Terms, out: Array | None, initial: Values | None, where: Values, *, greatest: bool
) -> Array:
    dtype = terms.x.dtype
    if initial is None and where is not True:
        raise ValueError(f"{terms.function} has no identity, so where needs an initial value")
    start = None if initial is None else initial_extremum(terms.function, terms.x, initial, out)
    if not terms.length:
        if start is None:
            raise ValueError(
                f"{terms.function} of no elements has no value: got shape {terms.x.shape}"
            )
        return terms.full(False, dtype) + start
    fold = reductions.max if greatest else reductions.min
    best = fold(terms.filled(_worst(dtype, greatest)), axis=terms.axes, keepdims=True)
    if terms.kept is not None and dtype.kind in FLOATING:
        found = reductions.any(terms.kept, axis=terms.axes, keepdims=True)
        best = selection.where(found, best, nan)
    if start is None:
        return best
    return selection.where((start > best if greatest else start < best) | isnan(best), start, best)


def nanmin(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the least element that is not NaN, or NaN if there is none."""
    terms = _Terms("nanmin", a, axis, where)
    return terms.deliver(_extremum(terms, out, initial, where, greatest=False), keepdims, out)


def nanmax(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Values | None = None,
    where: Values = True,
) -> Array:
    """Return the greatest element that is not NaN, or NaN if there is none."""
    terms = _Terms("nanmax", a, axis, where)
    return terms.deliver(_extremum(terms, out, initial, where, greatest=True), keepdims, out)


def _place_of_extremum(
    function: str,
    a: Values,
    axis: SupportsIndex | None,
    out: Array | None,
    keepdims: bool,
    greatest: bool,
) -> Array:
    terms = _Terms(function, a, None if axis is None else as_index(axis, "axis"))
    axis = axis if terms.x.ndim else None
    filled = terms.filled(_worst(terms.x.dtype, greatest))
    fold = reductions.argmax if greatest else reductions.argmin
    places = fold(filled, axis=axis, keepdims=keepdims)
    if out is not None and require_out(function, out).dtype.kind in FLOATING:
        raise TypeError(f"{function}: out must hold integers, got {out.dtype}")
    if terms.kept is not None and not reductions.all(reductions.any(terms.kept, axis=axis)):
        raise ValueError(f"{function}: All-NaN slice encountered")
    return deliver(function, places, out, unsafe=True)


def nanargmin(
    a: Values,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first least element, with NaN counted as infinity.

    A slice of only NaN is a `ValueError`, so for floats this waits for the device.
    """
    return _place_of_extremum("nanargmin", a, axis, out, keepdims, greatest=False)


def nanargmax(
    a: Values,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """Return the index of the first greatest element, with NaN counted as minus infinity.

    A slice of only NaN is a `ValueError`, so for floats this waits for the device.
    """
    return _place_of_extremum("nanargmax", a, axis, out, keepdims, greatest=True)


def nanmean(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Values = True,
) -> Array:
    """Return the mean of the elements that are not NaN, or NaN if there are none."""
    terms = _Terms("nanmean", a, axis, where)
    wanted = terms.moment_dtype(dtype, out)
    mean = _quotient(terms.total(terms.x, wanted), terms.count())
    return terms.deliver(cast(mean, wanted), keepdims, out)


def _variance(
    terms: _Terms,
    dtype: DTypeLike | None,
    out: Array | None,
    ddof: float,
    mean: Values | None,
    correction: float | None,
) -> tuple[Array, DType]:
    """Return the variance, and the dtype to which the result is to be rounded."""
    if correction is not None:
        if ddof != 0:
            raise ValueError(f"{terms.function} takes ddof or correction, not both")
        ddof = correction
    x, wanted, count = widened(terms.x), terms.moment_dtype(dtype, out), terms.count()
    if mean is None:
        centre = _quotient(terms.total(x, _dtypes.promote((x.dtype, wanted))), count)
    else:
        centre = broadcast_to(beside(x, mean), x.shape)
    deviations = cast(x, floating(_dtypes.promote((x.dtype, centre.dtype)))) - centre
    if deviations.dtype.kind == "c":
        squares = real_values(deviations) ** 2 + imag_values(deviations) ** 2
    else:
        squares = deviations**2
    wanted = _dtypes.real_of(wanted) if dtype is None else wanted
    total = terms.total(squares, _dtypes.computed_in(wanted))
    freedom = count - ddof
    return selection.where(freedom > 0, _quotient(total, freedom), nan), wanted


def nanvar(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Values = True,
    mean: Values | None = None,
    correction: float | None = None,
) -> Array:
    """Return the variance of the `n` elements that are not NaN, with the divisor `n - ddof`.

    `correction` is another name for `ddof`. A known `mean` has the shape that `keepdims` gives.
    """
    terms = _Terms("nanvar", a, axis, where)
    return terms.deliver(cast(*_variance(terms, dtype, out, ddof, mean, correction)), keepdims, out)


def nanstd(
    a: Values,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Values = True,
    mean: Values | None = None,
    correction: float | None = None,
) -> Array:
    """Return the square root of `nanvar`."""
    terms = _Terms("nanstd", a, axis, where)
    variance, wanted = _variance(terms, dtype, out, ddof, mean, correction)
    return terms.deliver(cast(sqrt(variance), wanted), keepdims, out)


def _running(
    function: str,
    scan: Callable[..., Array],
    identity: int,
    a: Values,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    out: Array | None,
) -> Array:
    terms = _Terms(function, a, None)
    x = terms.filled(identity)
    wanted = terms.accumulator(dtype, out, _dtypes.accumulator(x.dtype))
    result = scan(reshape(x, (-1,)) if axis is None else x, axis=axis, dtype=wanted)
    return deliver(function, result, out, unsafe=True)


def nancumsum(
    a: Values,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Return the running sums, in which NaN counts as zero. No `axis` means flattened."""
    return _running("nancumsum", cumulative_sum, 0, a, axis, dtype, out)


def nancumprod(
    a: Values,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Return the running products, in which NaN counts as one. No `axis` means flattened."""
    return _running("nancumprod", cumulative_prod, 1, a, axis, dtype, out)
