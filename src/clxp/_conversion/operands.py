"""NumPy's conventions for what goes in and what comes out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import unwrap
from typing import Any, Final, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray, asarray_in, on_device
from clxp._conversion.nested import check_nesting
from clxp._conversion.to_numpy import allow_implicit_transfer, asnumpy
from clxp._core import results
from clxp._core.arguments import chosen_pool, common_pool, not_an_array, pool_of
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._runtime.backend import Pool
from clxp._runtime.pyopencl_arrays import is_pyopencl_array

Values: TypeAlias = Array | ArrayLike
_P = ParamSpec("_P")
_R = TypeVar("_R")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_PLAIN_PROTOCOL: Final = np.ndarray.__array_ufunc__


def _uploaded(values: Values, pool: Pool | None) -> Array:
    if is_pyopencl_array(values):
        raise not_an_array("this function", values, "clxp arrays, or data on the host")
    if type(values).__name__ in ("MaskedArray", "matrix") and isinstance(values, np.ndarray):
        raise _dtypes.UnsupportedError(
            f"a NumPy {type(values).__name__} would lose its meaning on a device; pass its data "
            "through clxp.asarray if that is all you need"
        )
    if isinstance(values, np.ndarray) and values.ndim:
        policy = (pool or chosen_pool(None)).backend.settings.implicit_transfer
        allow_implicit_transfer(policy, "A NumPy array is an operand", values.nbytes, upward=True)
    return asarray(values) if pool is None else asarray_in(pool, values)


def array_of(values: Values, beside: Sequence[Array] = ()) -> Array:
    """Return a clxp array as it is. Upload others `beside` those, or to the default device."""
    if type(values) is Array:
        return values
    return _uploaded(values, common_pool(beside) if beside else None)


def beside(x: Array, values: Values) -> Array:
    """Return `values` as an array on the device of `x`. A clxp array must be there already."""
    return on_device(values, pool_of(x)) if type(values) is Array else _uploaded(values, pool_of(x))


def together(*operands: Values) -> list[Array]:
    """Return the operands as arrays, on the device of those that are clxp arrays already."""
    arrays = [x for x in operands if type(x) is Array]
    pool = common_pool(arrays) if arrays else None
    return [x if type(x) is Array else _uploaded(x, pool) for x in operands]


def with_scalars(*operands: Values, beside: Sequence[Array] = ()) -> list[Any]:
    """Like `together`, but numbers stay as they are, so that Python's do not widen a dtype.

    If all are numbers, the first of NumPy's becomes an array, or else the very first.
    """
    kept = [type(x) is Array or _dtypes.python_scalar(x) is not None for x in operands]
    beside = [x for x in operands if type(x) is Array] or beside
    if all(kept) and not any(type(x) is Array for x in operands):
        kept[next((k for k, x in enumerate(operands) if hasattr(x, "dtype")), 0)] = False
    return [x if stays else array_of(x, beside) for x, stays in zip(operands, kept, strict=True)]


def mask_beside(x: Array, where: Values) -> Array:
    """Return a `where=` argument as bools on the device of `x`. Only a list may hold others."""
    mask = beside(x, where)
    if mask.dtype != _dtypes.bool_ and isinstance(where, Array | np.ndarray):
        raise TypeError(f"where must have the dtype bool, got {mask.dtype}")
    return results.cast(mask, _dtypes.bool_)


def working_dtype(x: Array, out: object) -> DType | None:
    """Return the dtype of `out` if it holds all that `x` can: NumPy then works in it."""
    if out is None:
        return None
    wider = results.require_out("this function", out).dtype
    return wider if np.can_cast(x.dtype, wider) else None


def on_scalars(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Leave a call on numbers alone to NumPy's function of that name, which gives its scalar."""

    @wraps(function)
    def call(*args: _P.args, **options: _P.kwargs) -> _R:
        if args and type(args[0]) is not Array and _are_scalars(*args, *options.values()):
            return getattr(np, function.__name__)(*args, **options)  # type: ignore[no-any-return]
        return function(*args, **options)

    return call


def is_another_librarys(value: object) -> bool:
    """Tell whether `value` handles ufuncs itself, as the arrays of dask, xarray and pandas do."""
    protocol = getattr(type(value), "__array_ufunc__", _PLAIN_PROTOCOL)
    return protocol is not _PLAIN_PROTOCOL and type(value) is not Array


def or_its_method(function: _Function) -> _Function:
    """Like NumPy, call the method of another library's array: that of pandas skips NaN."""
    name = function.__name__

    @wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        if args and type(a := args[0]) is not Array and is_another_librarys(a) and hasattr(a, name):
            # NumPy's dispatch could bring the call back here.
            return unwrap(getattr(np, name))(*args, **options)
        return function(*args, **options)

    return call  # type: ignore[return-value]


def _are_scalars(first: object, *others: object) -> bool:
    options = [x for x in others if not (x is None or isinstance(x, str | type | np.dtype))]
    return all(_dtypes.python_scalar(x) is not None for x in (first, *options))


def cast(x: Array, dtype: DType) -> Array:
    """Return `x` in `dtype`, or in what that narrows to on its device."""
    dtype = _dtypes.narrow(dtype, pool_of(x).has_float64)
    return results.cast(x, dtype)


def cast_whole(function: str, x: Array, dtype: DType) -> Array:
    """Like `cast`, where NumPy refuses to drop an imaginary part instead of warning of it."""
    _dtypes.refuse_dropping_imaginary(function, x.dtype, dtype)
    return cast(x, dtype)


def floating(dtype: DType) -> DType:
    """Return `dtype` if it is floating, and float64 otherwise."""
    return dtype if dtype.kind in _dtypes.FLOATING else _dtypes.float64


def widened(x: Array) -> Array:
    """Return `x`, as float32 if it is float16, so that several steps round only once."""
    return results.cast(x, _dtypes.computed_in(x.dtype))


def initial_value(function: str, x: Array, value: Values, dtype: DType) -> Array:
    """Return the `initial` of a reduction of `x` as a 0-d array of `dtype`."""
    if (number := _dtypes.python_scalar(value)) is not None and not hasattr(value, "dtype"):
        _dtypes.check_number_cast(_dtypes.default_for(type(number)), dtype)
        return results.constant(number, dtype, dense(()), pool_of(x))
    start = beside(x, value)
    if start.ndim:
        raise ValueError(f"{function}: initial must be a scalar, got shape {start.shape}")
    return cast(start, dtype)


def initial_extremum(function: str, x: Array, value: Values, out: Array | None) -> Array:
    """Return the `initial` of a minimum or maximum, in the dtype in which to compare.

    NumPy compares in one that holds both `x` and `out`, and starts from `initial` as `out` has it.
    """
    held = x.dtype if out is None else results.require_out(function, out).dtype
    held = held if x.dtype.kind == "c" else _dtypes.real_of(held)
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
