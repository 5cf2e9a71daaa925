"""Creation functions. Their values are computed on the device, and only when needed."""

from __future__ import annotations

import cmath
import math
from typing import Any, SupportsIndex

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import scalar_for
from clxp._core.arguments import (
    KeptOrder,
    Order,
    UsmType,
    check_fits,
    chosen_dtype,
    chosen_layout,
    chosen_pool,
    pool_of,
    require_array,
)
from clxp._core.array import Array
from clxp._core.results import cast, constant, copy_of, counting, positions, uninitialised
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._elementwise.rounding import floor
from clxp._elementwise.selection import where
from clxp._layout import Layout, ShapeLike, as_index, as_shape
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike, Queue

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def _filled(value: Array | Scalar | None, dtype: DType, layout: Layout, pool: Pool) -> Array:
    check_fits(layout, dtype, pool)
    if value is None:
        return uninitialised(dtype, layout, pool)
    if isinstance(value, Array):
        return copy_of(value.to_device(pool.backend.device), dtype, layout, pool)
    return constant(value, dtype, layout, pool)


def _shaped(
    value: Array | Scalar | None,
    inferred: DType,
    shape: ShapeLike,
    dtype: DTypeLike | None,
    order: str,
    pool: Pool,
) -> Array:
    layout = chosen_layout(as_shape(shape), order)
    return _filled(value, chosen_dtype(dtype, inferred, pool), layout, pool)


def _like(
    function: str,
    value: Array | Scalar | None,
    x: Array,
    dtype: DTypeLike | None,
    order: str,
    place: tuple[DeviceLike | None, Queue | None, UsmType | None],
) -> Array:
    pool = chosen_pool(*place, pool_of(require_array(function, x)))
    layout = chosen_layout(x.shape, order, x._layout)
    return _filled(value, chosen_dtype(dtype, x.dtype, pool), layout, pool)


def _fill_value(value: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Array | Scalar:
    if isinstance(value, Array):
        return value
    scalar = (
        _dtypes.python_scalar(value)
        if dtype is None
        else scalar_for(value, _dtypes.canonical(dtype))
    )
    return asarray(value, dtype=dtype, device=device) if scalar is None else scalar


def _number(what: str, value: Any) -> Scalar:
    if isinstance(value, Array) and not value.ndim:
        value = value.item()
    number = _dtypes.python_scalar(value)
    if number is None:
        raise TypeError(f"{what} must be a number, got {type(value).__name__}")
    return number


def _type_of(number: Any) -> type:
    return number.dtype.type if isinstance(number, Array) else _dtypes.scalar_type(number)


def _counting(length: int, dtype: DType, pool: Pool) -> Array:
    """Return 0, 1, 2 and so on, on the way to a result of `dtype`."""
    counter = counting(length, pool)
    check_fits(counter._layout, dtype, pool)
    return counter


def empty(
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array whose values are not set."""
    return _shaped(None, _dtypes.float64, shape, dtype, order, chosen_pool(device, queue, usm_type))


def zeros(
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array of zeros."""
    return _shaped(0, _dtypes.float64, shape, dtype, order, chosen_pool(device, queue, usm_type))


def ones(
    shape: ShapeLike,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array of ones."""
    return _shaped(1, _dtypes.float64, shape, dtype, order, chosen_pool(device, queue, usm_type))


def full(
    shape: ShapeLike,
    fill_value: Scalar | Array,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array filled with a scalar, or with an array broadcast to `shape`."""
    value = _fill_value(fill_value, dtype, queue if device is None else device)
    if isinstance(value, Array):
        inferred, like = value.dtype, pool_of(value)
    else:
        inferred, like = _dtypes.default_for(_dtypes.scalar_type(fill_value)), None
    return _shaped(value, inferred, shape, dtype, order, chosen_pool(device, queue, usm_type, like))


def empty_like(
    x: Array,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: KeptOrder = "K",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return unset values, with the shape of `x` and by default its dtype, order and place."""
    return _like("empty_like", None, x, dtype, order, (device, queue, usm_type))


def zeros_like(
    x: Array,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: KeptOrder = "K",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return zeros, with the shape of `x` and by default its dtype, order and place."""
    return _like("zeros_like", 0, x, dtype, order, (device, queue, usm_type))


def ones_like(
    x: Array,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: KeptOrder = "K",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return ones, with the shape of `x` and by default its dtype, order and place."""
    return _like("ones_like", 1, x, dtype, order, (device, queue, usm_type))


def full_like(
    x: Array,
    /,
    fill_value: Scalar | Array,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: KeptOrder = "K",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return `fill_value`, with the shape of `x` and by default its dtype, order and place."""
    pool = chosen_pool(device, queue, usm_type, pool_of(require_array("full_like", x)))
    value = _fill_value(fill_value, chosen_dtype(dtype, x.dtype, pool), pool.backend.device)
    return _like("full_like", value, x, dtype, order, (device, queue, usm_type))


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return the values from `start` to before `stop`, `step` apart."""
    if stop is None:
        start, stop = 0, start
    numbers = [_number("each argument of arange", value) for value in (start, stop, step)]
    real = [number for number in numbers if not isinstance(number, complex)]
    if len(real) < 3:
        raise TypeError("arange needs real numbers, got a complex one")
    first, last, pace = real
    exact = not any(isinstance(number, float) for number in real)
    pool = chosen_pool(device, queue, usm_type)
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


def linspace(
    start: complex,
    stop: complex,
    /,
    num: SupportsIndex,
    *,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return `num` evenly spaced values from `start` to `stop`, or to before it."""
    first, last = _number("start", start) * 1.0, _number("stop", stop) * 1.0
    length = as_index(num, "num")
    if length < 0:
        raise ValueError(f"num must not be negative, got {length}")
    pool = chosen_pool(device, queue, usm_type)
    chosen_layout((), order)
    inferred = _dtypes.promote((), (*map(_type_of, (start, stop)), float))
    wanted = chosen_dtype(dtype, inferred, pool)
    _dtypes.check_cast(inferred, wanted)
    counter = _counting(length, wanted, pool)
    intervals = max(length - 1 if endpoint else length, 1)
    widest = _dtypes.narrow(_dtypes.default_for(type(first + last)), pool.has_float64)
    span = last - first
    if cmath.isfinite(_dtypes.convert_scalar(span, widest)) and (span / intervals or not span):
        values = counter * (span / intervals) + first
    else:
        # The span overflows, or the step underflows.
        share = counter / intervals
        values = where(counter == 0, first, (1 - share) * first + share * last)
    if endpoint and length > 1:
        values = where(counter == length - 1, last, values)
    return cast(floor(values) if wanted.kind in _dtypes.INTEGRAL else values, wanted)


def _diagonals(layout: Layout, k: SupportsIndex, pool: Pool) -> tuple[Array, int]:
    """Return which diagonal each element of a matrix is on, and `k` within int64's range."""
    rows, columns = layout.shape
    return positions((-1, 1), layout, pool), max(-rows, min(as_index(k, "k"), columns))


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    *,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    order: Order = "C",
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a matrix with ones on diagonal `k` and zeros elsewhere."""
    pool = chosen_pool(device, queue, usm_type)
    layout = chosen_layout(as_shape((n_rows, n_rows if n_cols is None else n_cols)), order)
    wanted = chosen_dtype(dtype, _dtypes.float64, pool)
    check_fits(layout, wanted, pool)
    diagonals, chosen = _diagonals(layout, k, pool)
    return cast(diagonals == chosen, wanted)
