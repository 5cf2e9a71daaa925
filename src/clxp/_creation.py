"""Arrays that are filled with one value, and identities. They are computed only when needed."""

from __future__ import annotations

from typing import Any, Final, SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import scalar_for
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import (
    KeptOrder,
    Order,
    UsmType,
    check_fits,
    chosen_dtype,
    chosen_layout,
    chosen_pool,
    pool_like,
    pool_of,
)
from clxp._core.array import Array
from clxp._core.results import cast, constant, copy_of, positions, uninitialised
from clxp._dtypes import DType, DTypeLike, Scalar
from clxp._layout import Layout, ShapeLike, as_index, as_shape, dense
from clxp._runtime.backend import Pool
from clxp._runtime.device import DeviceLike, Queue

__all__ = [
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "identity",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


_UNSET: Final = object()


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
    fill_value: Any,
    a: Values,
    dtype: DTypeLike | None,
    order: str,
    shape: ShapeLike | None,
    place: tuple[DeviceLike | None, Queue | None, UsmType | None],
) -> Array:
    if isinstance(a, np.ndarray):
        # Its values are not needed, so they are not uploaded.
        pool = chosen_pool(*place)
        own, model = _dtypes.canonical(dtype or a.dtype), Layout(a.shape, a.strides)
        model = dense(a.shape, model.order())
    else:
        x = array_of(a)
        pool, own, model = chosen_pool(*place, pool_of(x)), x.dtype, x._layout
    wanted, order = chosen_dtype(dtype, own, pool), order or "K"
    lengths = model.shape if shape is None else as_shape(shape)
    if len(lengths) == len(model.shape):
        layout = chosen_layout(lengths, order, model)
    else:
        is_fortran = order == "A" and chosen_layout(model.shape, order, model) != dense(model.shape)
        layout = chosen_layout(lengths, "F" if is_fortran else "C" if order in "AK" else order)
    value = None if fill_value is _UNSET else _fill_value(fill_value, wanted, pool.backend.device)
    return _filled(value, wanted, layout, pool)


def _fill_value(value: Any, dtype: DTypeLike | None, device: DeviceLike | None) -> Array | Scalar:
    if isinstance(value, Array):
        return value
    scalar = (
        _dtypes.python_scalar(value)
        if dtype is None
        else scalar_for(value, _dtypes.canonical(dtype))
    )
    return asarray(value, dtype=dtype, device=device) if scalar is None else scalar


def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array whose values are not set."""
    return _shaped(
        None,
        _dtypes.float64,
        shape,
        dtype,
        order,
        chosen_pool(device, queue, usm_type, pool_like(like)),
    )


def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array of zeros."""
    return _shaped(
        0,
        _dtypes.float64,
        shape,
        dtype,
        order,
        chosen_pool(device, queue, usm_type, pool_like(like)),
    )


def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array of ones."""
    return _shaped(
        1,
        _dtypes.float64,
        shape,
        dtype,
        order,
        chosen_pool(device, queue, usm_type, pool_like(like)),
    )


def full(
    shape: ShapeLike,
    fill_value: Values,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return a new array filled with a scalar, or with an array broadcast to `shape`."""
    place = queue if device is None else device
    value = _fill_value(fill_value, dtype, place if like is None else place or like.device)
    if isinstance(value, Array):
        inferred, like = value.dtype, value if like is None else like
    else:
        inferred = _dtypes.default_for(_dtypes.scalar_type(fill_value))
    pool = chosen_pool(device, queue, usm_type, pool_like(like))
    return _shaped(value, inferred, shape, dtype, order, pool)


def empty_like(
    a: Values,
    dtype: DTypeLike | None = None,
    order: KeptOrder = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return unset values, with the shape of `a` and by default its dtype, order and place."""
    return _like(_UNSET, a, dtype, order, shape, (device, queue, usm_type))


def zeros_like(
    a: Values,
    dtype: DTypeLike | None = None,
    order: KeptOrder = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return zeros, with the shape of `a` and by default its dtype, order and place."""
    return _like(0, a, dtype, order, shape, (device, queue, usm_type))


def ones_like(
    a: Values,
    dtype: DTypeLike | None = None,
    order: KeptOrder = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return ones, with the shape of `a` and by default its dtype, order and place."""
    return _like(1, a, dtype, order, shape, (device, queue, usm_type))


def full_like(
    a: Values,
    fill_value: Values,
    dtype: DTypeLike | None = None,
    order: KeptOrder = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return `fill_value`, with the shape of `a` and by default its dtype, order and place."""
    return _like(fill_value, a, dtype, order, shape, (device, queue, usm_type))


def eye(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
    usm_type: UsmType | None = None,
    queue: Queue | None = None,
) -> Array:
    """Return `N` rows of `M` columns, with ones on diagonal `k` and zeros elsewhere."""
    pool = chosen_pool(device, queue, usm_type, pool_like(like))
    layout = chosen_layout(as_shape((N, N if M is None else M)), order)
    wanted = chosen_dtype(dtype, _dtypes.float64, pool)
    check_fits(layout, wanted, pool)
    rows, columns = layout.shape
    chosen = max(-rows, min(as_index(k, "k"), columns))
    return cast(positions((-1, 1), layout, pool) == chosen, wanted)


def identity(
    n: SupportsIndex, dtype: DTypeLike | None = None, *, like: Array | None = None
) -> Array:
    """Return the identity matrix of order `n`."""
    return eye(n, dtype=dtype, like=like)
