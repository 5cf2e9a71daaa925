"""Signals, which belong on the device, and coefficients, which may come from the host."""

from __future__ import annotations

from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in, on_device
from clxp._conversion.nested import check_nesting
from clxp._conversion.operands import Values, array_of, cast, require_numeric
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import copy_of
from clxp._dtypes import DType
from clxp._indexing.key import holds_arrays
from clxp._layout import Layout, dense
from clxp._manipulation.views import reshape, transpose

Coefficients: TypeAlias = Array | NDArray[Any]


def signal_of(function: str, values: Values, *others: object) -> Array:
    """Return `values` as an array, on the device of any of `others` that is on one."""
    if type(values) is not Array:
        values = array_of(values, [other for other in others if type(other) is Array])
    return require_numeric(function, values)


def coefficients_of(function: str, values: Values, x: Array) -> Coefficients:
    """Return a NumPy array, or a clxp array if `values` are on the device of `x` already."""
    if type(values) is not np.ndarray:
        check_nesting(values)
        if holds_arrays(values):
            return require_numeric(function, on_device(values, pool_of(x)))
    host = np.asarray(values)
    if host.dtype.kind not in "biufc":
        raise TypeError(f"{function} needs numbers, got {host.dtype}")
    return host


def placed(values: Coefficients, dtype: DType, x: Array) -> Array:
    """Return coefficients in `dtype` on the device of `x`. This is no implicit transfer."""
    if isinstance(values, Array):
        return cast(values, dtype)
    pool = pool_of(x)
    return asarray_in(pool, values, _dtypes.narrow(dtype, pool.has_float64))


def pair_of(function: str, in1: Values, in2: Values) -> tuple[Array, Array]:
    """Return both operands of a convolution. The smaller one counts as coefficients."""
    if type(in1) is Array and type(in2) is Array:
        return require_numeric(function, in1), require_numeric(
            function, on_device(in2, pool_of(in1))
        )
    # Only NumPy's arrays can count as implicit transfers.
    is_swapped = getattr(in1, "size", 0) < getattr(in2, "size", 0)
    larger, smaller = (in2, in1) if is_swapped else (in1, in2)
    x = signal_of(function, larger, smaller)
    taps = require_numeric(function, on_device(smaller, pool_of(x)))
    return (taps, x) if is_swapped else (x, taps)


def common_dtype(x: Array, *dtypes: DType) -> DType:
    """Return the dtype that holds `x` and `dtypes` on its device."""
    dtype = _dtypes.canonical(np.result_type(x.dtype, *dtypes))
    return _dtypes.narrow(dtype, pool_of(x).has_float64)


def contiguous(x: Array) -> Array:
    """Return `x` if its elements lie in C order, and otherwise such a copy."""
    is_dense = x._layout.is_contiguous(tuple(range(x.ndim)))
    return x if is_dense else copy_of(x, layout=dense(x.shape))


def resized(shape: tuple[int, ...], axis: int, length: int) -> tuple[int, ...]:
    return (*shape[:axis], length, *shape[axis + 1 :])


def as_lines(x: Array, axis: int, order: tuple[int, ...]) -> Array:
    """Return `x` with three axes: all that come before `axis` in `order`, it, and all after it."""
    x, place = transpose(x, order), order.index(axis)
    return reshape(x, (prod(x.shape[:place]), x.shape[place], prod(x.shape[place + 1 :])))


def from_lines(lines: Array, shape: tuple[int, ...], axis: int, order: tuple[int, ...]) -> Array:
    """Undo `as_lines` for an array of `shape`, whose lines may have another length now."""
    shape = resized(shape, axis, lines.shape[1])
    ordered = reshape(lines, tuple([shape[own] for own in order]))
    return transpose(ordered, tuple([order.index(own) for own in range(len(order))]))


def windows_of(x: Array, axis: int, length: int, step: int) -> Array:
    """Return a view whose `axis` counts windows `step` apart, and whose last runs along them."""
    shape, strides, offset = x._layout
    shape = resized(shape, axis, (shape[axis] - length) // step + 1)
    apart = resized(strides, axis, strides[axis] * step)
    return view_of(x, Layout((*shape, length), (*apart, strides[axis]), offset))
