"""Checking the arguments of a draw. A check of an array on the device reads back one value."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.nested import check_nesting
from clxp._core.arguments import chosen_dtype
from clxp._core.array import Array
from clxp._core.results import cast, check_out
from clxp._dtypes import DType, DTypeLike
from clxp._elementwise.floating import isfinite
from clxp._layout import Shape, ShapeLike, as_shape, broadcast_shapes
from clxp._runtime.backend import Pool
from clxp._statistics import reductions
from clxp.random._draws import word_dtype

ArrayLike: TypeAlias = Array | NDArray[Any] | Sequence[Any]
RealLike: TypeAlias = float | np.floating[Any] | np.integer[Any] | ArrayLike
IntegerLike: TypeAlias = int | np.integer[Any] | ArrayLike


def anywhere(condition: Array | bool) -> bool:
    """Tell whether a condition holds for any element."""
    return bool(reductions.any(condition) if isinstance(condition, Array) else condition)


def real_dtype(function: str, dtype: DTypeLike | None, pool: Pool) -> DType:
    """Return the dtype of a draw of real numbers."""
    chosen = chosen_dtype(dtype, _dtypes.float64, pool)
    if chosen not in (_dtypes.float32, _dtypes.float64):
        raise TypeError(f"{function} draws float32 or float64, not {chosen}")
    return chosen


def shape_of(function: str, size: ShapeLike | None, *parameters: Array | float) -> Shape:
    """Return `size`, to which the parameters must broadcast, or else their common shape."""
    common = broadcast_shapes([(), *[x.shape for x in parameters if isinstance(x, Array)]])
    if size is None:
        return common
    shape = as_shape(size)
    pairs = zip(common[::-1], shape[::-1], strict=False)
    if len(common) > len(shape) or any(given not in (1, wanted) for given, wanted in pairs):
        raise ValueError(f"{function}: parameters of shape {common} do not fit size {shape}")
    return shape


def shape_and_dtype(
    function: str, size: ShapeLike | None, dtype: DTypeLike | None, out: Array | None, pool: Pool
) -> tuple[Shape, DType]:
    """Return the shape and dtype of a draw of real numbers, which must be those of any `out`."""
    if out is None:
        return shape_of(function, size), real_dtype(function, dtype, pool)
    check_out(function, out, _dtypes.bool_, pool)
    chosen = real_dtype(function, out.dtype if dtype is None else dtype, pool)
    if chosen != out.dtype:
        raise TypeError(f"{function}: out must be {chosen}, got {out.dtype}")
    if size is not None and as_shape(size) != out.shape:
        raise ValueError(f"{function}: size {as_shape(size)} is not the shape of out, {out.shape}")
    return out.shape, chosen


def real(function: str, name: str, value: RealLike, dtype: DType, pool: Pool) -> Array | float:
    """Return a real parameter, as a Python float or as an array of `dtype`."""
    scalar = _dtypes.python_scalar(value)
    if isinstance(scalar, int | float):
        return float(scalar)
    check_nesting(value)
    given = value if isinstance(value, Array) else np.asarray(value)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"{function}: {name} must be real numbers, got {given.dtype}")
    return cast(on_device(given, pool), dtype)


def scale(function: str, value: RealLike, dtype: DType, pool: Pool) -> Array | float:
    """Return a real parameter that must not be negative."""
    checked = real(function, "scale", value, dtype, pool)
    if anywhere(checked < 0):
        raise ValueError(f"{function}: scale must not be negative")
    return checked


def width(low: Array | float, high: Array | float, dtype: DType) -> Array | float:
    """Return `high - low`, which must be finite and not negative."""
    span = high - low
    if isinstance(span, Array):
        overflows = anywhere(~isfinite(span))
    else:
        overflows = not math.isfinite(span) or abs(span) > float(np.finfo(dtype).max)
    if overflows:
        raise OverflowError(f"uniform: high - low is not finite in {dtype}")
    if anywhere(span < 0):
        raise ValueError("uniform: high must not be less than low")
    return span


def _whole(name: str, value: Any) -> int:
    scalar = _dtypes.python_scalar(value)
    if isinstance(scalar, int) or (isinstance(scalar, float) and scalar.is_integer()):
        return int(scalar)
    raise TypeError(f"integers: {name} must be whole numbers, got {value!r}")


def bound(name: str, value: IntegerLike, less: int, dtype: DType, pool: Pool) -> Array | int:
    """Return `value - less`, which `dtype` must hold, as a Python int or an array of `dtype`."""
    least, most = (0, 1) if dtype.kind == "b" else _dtypes.bounds(dtype)

    def check(smallest: int, largest: int) -> None:
        if smallest - less < least or largest - less > most:
            culprit = smallest if smallest - less < least else largest
            raise ValueError(f"integers: {name} = {culprit} is out of bounds for {dtype}")

    if isinstance(value, Array | np.ndarray) and value.dtype.kind != "O":
        if value.dtype.kind not in "biu":
            raise TypeError(f"integers: {name} must have an integer dtype, got {value.dtype}")
        array = on_device(value, pool)
        if array.size:
            seen = value if isinstance(value, np.ndarray) else array
            check(int(seen.min()), int(seen.max()))
        return cast(cast(array, word_dtype(dtype)) - less, dtype)
    check_nesting(value)
    # Python's integers hold what no dtype does, such as 2**64.
    given = np.asarray(value, dtype=object)
    numbers = [_whole(name, entry) for entry in given.flat]
    if numbers:
        check(min(numbers), max(numbers))
    if not given.ndim:
        return numbers[0] - less
    return on_device(np.array([n - less for n in numbers], dtype).reshape(given.shape), pool)
