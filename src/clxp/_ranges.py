"""Evenly spaced numbers. They are computed on the device, and only when needed."""

from __future__ import annotations

import cmath
import math
from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import Values, together, with_scalars
from clxp._core.arguments import (
    Order,
    UsmType,
    check_fits,
    chosen_dtype,
    chosen_layout,
    chosen_pool,
    common_pool,
    pool_like,
    pool_of,
)
from clxp._core.array import Array
from clxp._core.results import cast, counting
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._elementwise.arithmetic import sign
from clxp._elementwise.powers import pow
from clxp._elementwise.rounding import floor
from clxp._elementwise.selection import where
from clxp._elementwise.transcendental import log10
from clxp._layout import as_index
from clxp._manipulation.views import moveaxis, reshape
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike, Queue

__all__ = ["arange", "geomspace", "linspace", "logspace"]


def _number(what: str, value: Any) -> Scalar:
    if isinstance(value, Array) and not value.ndim:
        value = value.item()
    number = _dtypes.python_scalar(value)
    if number is None:
        raise TypeError(f"{what} must be a number, got {type(value).__name__}")
    return number


def _counting(length: int, dtype: DType, pool: Pool) -> Array:
    """Return 0, 1, 2 and so on, on the way to a result of `dtype`."""
    counter = counting(length, pool)
    check_fits(counter._layout, dtype, pool)
    return counter


def arange(
    start: float | Array | None = None,
    stop: float | Array | None = None,
    step: float | Array | None = 1,
    dtype: DTypeLike | None = None,
    *,
    like: Array | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return the values from `start` to before `stop`, `step` apart."""
    if start is None and stop is None:
        raise TypeError("arange needs a stop")
    if start is None or stop is None:
        start, stop = 0, start if stop is None else stop
    step = 1 if step is None else step
    numbers = [_number("each argument of arange", value) for value in (start, stop, step)]
    real = [number for number in numbers if not isinstance(number, complex)]
    if len(real) < 3:
        raise TypeError("arange needs real numbers, got a complex one")
    first, last, pace = real
    exact = not any(isinstance(number, float) for number in real)
    pool = chosen_pool(device, queue, usm_type, pool_like(like))
    chosen_layout((), order)
    wanted = chosen_dtype(dtype, _dtypes.int64 if exact else _dtypes.float64, pool)
    _dtypes.require_numbers("arange", wanted)
    if pace == 0:
        raise ValueError("arange needs a step that is not zero")
    steps = -((first - last) // pace) if exact else (last - first) / pace
    if not exact and not math.isfinite(steps):
        raise ValueError(f"arange cannot count the steps of {pace} from {first} to {last}")
    length = max(math.ceil(steps), int(first != last and (first < last) == (pace > 0)))
    counter = _counting(length, wanted, pool)
    if not exact and wanted.kind in _dtypes.INTEGRAL:
        # NumPy converts the first two values, and goes on by their difference.
        first, pace, exact = int(first), int(first + pace) - int(first) if length > 1 else 0, True
    ends = [first, first + (length - 1) * pace] if length else []
    if wanted.kind in _dtypes.INTEGRAL:
        for end in ends:
            _dtypes.convert_scalar(end, wanted)
    if exact and (wanted.kind in _dtypes.INTEGRAL or all(abs(end) < 2**63 for end in ends)):
        # Wrapping arithmetic is exact whenever the results fit, even those of uint64.
        first, pace = ((int(number) + 2**63) % 2**64 - 2**63 for number in (first, pace))
    else:
        first, pace = float(first), float(pace)
        if length < 2:
            pace = 0.0
        elif wanted == _dtypes.float64:
            pace = (first + pace) - first  # The step that NumPy takes.
    return cast(counter * pace + first, wanted)


def _between_numbers(first: Scalar, last: Scalar, counter: Array, intervals: int) -> Array:
    widest = _dtypes.narrow(_dtypes.default_for(type(first + last)), pool_of(counter).has_float64)
    span = last - first
    if cmath.isfinite(_dtypes.convert_scalar(span, widest)) and (span / intervals or not span):
        return counter * (span / intervals) + first
    return _by_shares(first, last, counter, intervals)


def _by_shares(first: Any, last: Any, counter: Array, intervals: int) -> Array:
    """This serves where the span overflows, or the step underflows."""
    share = counter / intervals
    return where(counter == 0, first, (1 - share) * first + share * last)


def _between_arrays(first: Array, last: Array, counter: Array, intervals: int) -> Array:
    step = (last - first) / intervals
    is_usual = (step - step == 0) & ((step != 0) | (first == last))
    return where(is_usual, counter * step + first, _by_shares(first, last, counter, intervals))


@overload
def linspace(
    start: Values, stop: Values, num: SupportsIndex = ..., *, retstep: Literal[True], **options: Any
) -> tuple[Array, Any]: ...
@overload
def linspace(start: Values, stop: Values, *args: Any, **options: Any) -> Array: ...
def linspace(  # type: ignore[misc]
    start: Values,
    stop: Values,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
    *,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Any:
    """Return `num` evenly spaced values from `start` to `stop` or to before it, along `axis`.

    With `retstep` the result is those values and the step between them.
    """
    length = as_index(num, "num")
    if length < 0:
        raise ValueError(f"num must not be negative, got {length}")
    chosen_layout((), order)
    arrays = [end for end in (start, stop) if isinstance(end, Array)]
    pool = chosen_pool(device, queue, usm_type, common_pool(arrays) if arrays else None)
    ends: list[Any] = [
        asarray_in(pool, end) if _dtypes.python_scalar(end) is None else end
        for end in (start, stop)
    ]
    kinds = [end.dtype.type if isinstance(end, Array) else _dtypes.scalar_type(end) for end in ends]
    inferred = _dtypes.promote((), (*kinds, float))
    wanted = chosen_dtype(dtype, inferred, pool)
    _dtypes.check_cast(inferred, wanted)
    counter, steps = _counting(length, wanted, pool), length - 1 if endpoint else length
    first: Any
    last: Any
    if any(isinstance(end, Array) for end in ends):
        widest = chosen_dtype(None, _dtypes.promote((inferred, _dtypes.float64)), pool)
        first, last = [asarray_in(pool, end, widest) for end in ends]
        counter = reshape(counter, (length, *[1] * max(first.ndim, last.ndim)))
        values = _between_arrays(first, last, counter, max(steps, 1))
    else:
        first, last = [_dtypes.python_scalar(end) * 1.0 for end in ends]  # type: ignore[operator]
        values = _between_numbers(first, last, counter, max(steps, 1))
    if endpoint and length > 1:
        values = where(counter == length - 1, last, values)
    values = cast(floor(values) if wanted.kind in _dtypes.INTEGRAL else values, wanted)
    values = moveaxis(values, 0, axis) if axis else values
    if not retstep:
        return values
    step: Any = (last - first) / steps if steps > 0 else math.nan
    held = chosen_dtype(None, inferred, pool)
    return values, cast(step, held) if isinstance(step, Array) else held.type(step)


def _finished(values: Array, dtype: DTypeLike | None, axis: SupportsIndex) -> Array:
    return moveaxis(cast(values, chosen_dtype(dtype, values.dtype, pool_of(values))), 0, axis)


def logspace(
    start: Values,
    stop: Values,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    base: Values = 10.0,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> Array:
    """Return `base` raised to each value of `linspace`."""
    arrays = [x for x in (start, stop, base) if isinstance(x, Array)]
    exponents = linspace(start, stop, num, endpoint, device=arrays[0].device if arrays else None)
    exponents, base = with_scalars(exponents, base)
    spare = base.ndim + 1 - exponents.ndim if isinstance(base, Array) else 0
    exponents = reshape(exponents, (len(exponents), *[1] * spare, *exponents.shape[1:]))
    return _finished(pow(base, exponents), dtype, axis)


def geomspace(
    start: Values,
    stop: Values,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: SupportsIndex = 0,
) -> Array:
    """Return `num` values from `start` to `stop`, each the same multiple of the one before."""
    first, last = together(start, stop)
    if any(
        (end == 0).any() if isinstance(end, Array) else not np.all(end) for end in (start, stop)
    ):
        raise ValueError("geomspace cannot start or stop at zero")
    asked = chosen_dtype(dtype, _dtypes.float64, pool_of(first))
    wide = _dtypes.common(
        (first.dtype, last.dtype, asked, _dtypes.float64), pool_of(first).has_float64
    )
    first, last = cast(first, wide), cast(last, wide)
    direction = sign(first)
    values = logspace(log10(first / direction), log10(last / direction), num, endpoint) * direction
    if len(values) > 1 and endpoint:
        values[-1] = last
    values[:1] = first
    return _finished(values, dtype, axis)
