"""Overrides of the NumPy functions that make, copy and cast arrays, and the `like=` argument."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

import numpy as np

from clxp import _creation, _dtypes
from clxp._conversion.asarray import asarray
from clxp._core.arguments import chosen_layout, pool_of
from clxp._core.array import Array
from clxp._core.results import constant
from clxp._data_types import functions as data_types
from clxp._interop.numpy.fallback import on_host
from clxp._interop.numpy.overrides import Override, array, implements, served, supported
from clxp._layout import as_shape
from clxp._manipulation import views

#: dask's argmin and argmax ask for records of these fields, and keep two arrays if that is refused.
#: That serves every dtype, where the packed fields may not be aligned for a view.
_DASK_ARG_FIELDS: Final = ("vals", "arg")


@implements("copy")
def copy(a: Array, order: Any = "K", subok: bool = False) -> Array:
    """Return a copy in the given order of memory."""
    return asarray(array(a), copy=True, order=order or "K")


def astype(a: Array, dtype: Any, order: Any, casting: Any, copy: bool) -> Array:
    """Return `a` cast to `dtype`, if the rule `casting` allows that."""
    _dtypes.canonical(dtype)
    if casting != "unsafe":
        _dtypes.check_casting("astype", a.dtype, np.dtype(dtype), casting)
    return asarray(a, dtype=dtype, order=order or "K", copy=bool(copy) or None)


implements("astype")(lambda x, dtype, /, **options: data_types.astype(x, dtype, **options))


@implements("zeros_like", "empty_like")
def _zeros_like(
    a: Array,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Array:
    supported(device is None, "device= here")
    if dtype is not None and np.dtype(dtype).names == _DASK_ARG_FIELDS:
        raise TypeError(f"make an array of the structured dtype {dtype} with clxp.zeros_like")
    if shape is None:
        return _creation.zeros_like(a, dtype=dtype, order=order or "K")
    model, lengths = _creation.zeros_like(a, dtype=dtype), as_shape(shape)
    if order in (None, "K", "A") and len(lengths) != a.ndim:
        order = "F" if order == "A" and a.flags.fnc else "C"
    like = a._layout if len(lengths) == a.ndim else None
    return constant(0, model.dtype, chosen_layout(lengths, order or "K", like), pool_of(a))


@implements("full_like")
def _full_like(a: Array, fill_value: Any, *args: Any, **options: Any) -> Array:
    filled = _zeros_like(a, *args, **options)
    if _dtypes.python_scalar(fill_value) is not None:
        return _creation.full_like(filled, fill_value)
    filled[...] = fill_value
    return filled


implements("ones_like")(lambda a, *args, **options: _full_like(a, 1, *args, **options))


def _array(
    place: dict[str, Any],
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Array:
    x = asarray(object, dtype=dtype, copy=copy, order=order or "K", **place)
    return views.reshape(x, (1,) * (ndmin - x.ndim) + x.shape) if x.ndim < ndmin else x


def _asarray(
    place: dict[str, Any], a: Any, dtype: Any = None, order: Any = None, *, copy: Any = None
) -> Array:
    return _array(place, a, dtype, copy=copy, order=order)


def _full(
    place: dict[str, Any], shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C"
) -> Array:
    supported(_dtypes.python_scalar(fill_value) is not None, "a fill value that is no scalar")
    return _creation.full(shape, fill_value, dtype=dtype, order=order, **place)


def _filled_with(value: float) -> Override:
    return lambda place, shape, dtype=None, order="C": _full(place, shape, value, dtype, order)


_CREATORS: Final[dict[str, Callable[..., Array]]] = {
    "array": _array,
    "asarray": _asarray,
    "asanyarray": _asarray,
    "full": _full,
    "empty": _filled_with(0.0),
    "zeros": _filled_with(0.0),
    "ones": _filled_with(1.0),
}


def create_like(
    like: Array, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Array:
    """Serve `function(..., like=like)`: the result is a clxp array beside `like`."""
    place: dict[str, Any] = {"device": like.device, "usm_type": like.usm_type}
    options = {k: v for k, v in kwargs.items() if k != "device" or v is not None}
    cause = f"numpy.{function.__name__} has no implementation in clxp"
    if creator := _CREATORS.get(function.__name__):
        try:
            return served(creator, place, *args, **options)
        except _dtypes.UnsupportedError as error:
            cause = f"numpy.{function.__name__} cannot run on the device ({error})"
    return asarray(on_host(function, args, kwargs, cause), **place)
