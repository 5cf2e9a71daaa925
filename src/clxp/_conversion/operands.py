"""NumPy's conventions for what goes in and what comes out."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray, on_device
from clxp._conversion.nested import check_nesting
from clxp._conversion.to_numpy import asnumpy
from clxp._core import results
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._layout import dense

Values: TypeAlias = "Array | ArrayLike"


def beside(x: Array, values: Values) -> Array:
    """Return `values` as an array on the device of `x`. A clxp array must be there already."""
    return on_device(values, pool_of(x))


def together(*operands: Values) -> list[Array]:
    """Return the operands as arrays, on the device of those that are clxp arrays already."""
    arrays = [x for x in operands if isinstance(x, Array)]
    if not arrays:
        return [asarray(x) for x in operands]
    pool = common_pool(arrays)
    return [on_device(x, pool) for x in operands]


def cast(x: Array, dtype: DType) -> Array:
    """Return `x` in `dtype`, or in what that narrows to on its device."""
    dtype = _dtypes.narrow(dtype, pool_of(x).has_float64)
    return results.cast(x, dtype)


def floating(dtype: DType) -> DType:
    """Return `dtype` if it is floating, and float64 otherwise."""
    return dtype if dtype.kind in _dtypes.FLOATING else _dtypes.float64


def widened(x: Array) -> Array:
    """Return `x`, as float32 if it is float16, so that several steps round only once."""
    return results.cast(x, _dtypes.computed_in(x.dtype))


def initial_value(function: str, x: Array, value: Values, dtype: DType) -> Array:
    """Return the `initial` of a reduction of `x` as a 0-d array of `dtype`."""
    if (number := _dtypes.python_scalar(value)) is not None and not hasattr(value, "dtype"):
        _dtypes.check_cast(_dtypes.default_for(type(number)), dtype)
        return results.constant(number, dtype, dense(()), pool_of(x))
    start = beside(x, value)
    if start.ndim:
        raise ValueError(f"{function}: initial must be a scalar, got shape {start.shape}")
    return cast(start, dtype)


def initial_extremum(function: str, x: Array, value: Values, out: Array | None) -> Array:
    """Return the `initial` of a minimum or maximum, in the dtype in which to compare.

    NumPy compares in one that holds both `x` and `out`, and starts from `initial` as `out` has it.
    """
    held = x.dtype if out is None else _dtypes.real_of(results.require_out(function, out).dtype)
    dtype = _dtypes.common((x.dtype, held), pool_of(x).has_float64)
    return cast(cast(initial_value(function, x, value, dtype), held), dtype)


def require_numeric(function: str, x: Array) -> Array:
    _dtypes.require_numbers(function, x.dtype)
    return x


def require_ordered(function: str, x: Array) -> Array:
    _dtypes.require_order(function, require_numeric(function, x).dtype)
    return x


def on_host(values: Values) -> NDArray[Any]:
    """Return a small argument, or a few statistics, as a NumPy array."""
    check_nesting(values)
    if isinstance(values, list | tuple):
        return np.asarray([on_host(value) for value in values])
    return asnumpy(values) if isinstance(values, Array) else np.asarray(values)
