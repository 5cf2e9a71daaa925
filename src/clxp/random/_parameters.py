"""Reading the arguments of a draw. Parameters from the host stay there until they are checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.nested import check_nesting
from clxp._conversion.to_numpy import allow_implicit_transfer
from clxp._core.arguments import chosen_dtype
from clxp._core.array import Array
from clxp._core.results import cast, check_out
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Shape, ShapeLike, as_shape, broadcast_shapes
from clxp._runtime.backend import Pool
from clxp.random._checks import Checks, Domain
from clxp.random._draws import word_dtype

ArrayLike: TypeAlias = Array | NDArray[Any] | Sequence[Any]
RealLike: TypeAlias = float | np.floating[Any] | np.integer[Any] | ArrayLike
IntegerLike: TypeAlias = int | np.integer[Any] | ArrayLike
Size: TypeAlias = ShapeLike | None


def real_dtype(function: str, dtype: DTypeLike | None, pool: Pool) -> DType:
    """Return the dtype of a draw of real numbers."""
    chosen = chosen_dtype(dtype, _dtypes.float64, pool)
    if chosen not in (_dtypes.float32, _dtypes.float64):
        raise TypeError(f"{function} draws float32 or float64, not {chosen}")
    return chosen


def shape_of(function: str, size: ShapeLike | None, *parameters: Any) -> Shape:
    """Return `size`, to which the parameters must broadcast, or else their common shape."""
    common = broadcast_shapes([(), *[x.shape for x in parameters if hasattr(x, "shape")]])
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


def _holds_arrays(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_arrays, value))
    return isinstance(value, Array)


def announce(value: Any, pool: Pool) -> None:
    """Apply the device's policy on implicit transfers, if `value` is a NumPy array."""
    if isinstance(value, np.ndarray) and value.ndim:
        policy = pool.backend.settings.implicit_transfer
        allow_implicit_transfer(policy, "A NumPy array is a parameter", value.nbytes, upward=True)


def numbers(function: str, name: str, value: Any, pool: Pool) -> Any:
    """Return real numbers as a clxp array if any are on the device, and else as a NumPy array."""
    check_nesting(value)
    announce(value, pool)
    given = on_device(value, pool) if _holds_arrays(value) else np.asarray(value)
    if given.dtype.kind not in "biuf":
        error = ValueError if given.dtype.kind in "SU" else TypeError
        raise error(f"{function}: {name} must be real numbers, got {given.dtype}")
    return given


def real(function: str, name: str, value: RealLike, pool: Pool) -> Any:
    """Return a Python float, a NumPy array of float64, or a clxp array of any real dtype."""
    if isinstance(scalar := _dtypes.python_scalar(value), int | float):
        return float(scalar)
    given = numbers(function, name, value, pool)
    return given if isinstance(given, Array) else given.astype(np.float64)


def count(function: str, name: str, value: IntegerLike, pool: Pool) -> Any:
    """Return a Python int, or an int64 array. As in NumPy, an array of floats is refused."""
    if isinstance(scalar := _dtypes.python_scalar(value), int | float):
        if not -(1 << 63) <= int(scalar) < 1 << 63:
            raise OverflowError(f"{function}: {name} = {scalar} does not fit int64")
        return int(scalar)
    given = numbers(function, name, value, pool)
    if given.dtype.kind == "f" and given.ndim and hasattr(value, "dtype"):
        raise TypeError(f"{function}: {name} must have an integer dtype, got {given.dtype}")
    return cast(given, _dtypes.int64) if isinstance(given, Array) else given.astype(np.int64)


def placed(value: Any, dtype: DType, pool: Pool) -> Any:
    """Return an array on the device in `dtype`, and a Python number as it is."""
    if isinstance(value, np.ndarray):
        with np.errstate(over="ignore"):
            return on_device(value.astype(dtype, copy=False), pool)
    return cast(value, dtype) if isinstance(value, Array) else value


def _whole(function: str, name: str, value: Any) -> int:
    if isinstance(scalar := _dtypes.python_scalar(value), int | float):
        return int(scalar)
    raise TypeError(f"{function}: {name} must be real numbers, got {value!r}")


def bound(
    checks: Checks, name: str, value: IntegerLike, less: int, dtype: DType, pool: Pool
) -> Any:
    """Return `value - less`, which `dtype` must hold, as a Python int or an array of `dtype`."""
    least, most = (0, 1) if dtype.kind == "b" else _dtypes.bounds(dtype)
    if type(value) is int and least <= value - less <= most:
        return value - less
    domain = Domain("", least + less, most + less)
    message = f"{name} = {{}} is out of bounds for {dtype}"
    check_nesting(value)
    if _holds_arrays(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "iu"):
        given = numbers(checks.function, name, value, pool)
        given = given if given.dtype.kind in "iu" else given.astype(np.int64)
        checks.require(given, domain, message)
        if isinstance(given, Array):
            return cast(cast(given, word_dtype(dtype)) - less, dtype)
        return np.asarray(np.subtract(given.astype(word_dtype(dtype)), less)).astype(dtype)
    # Python's integers hold what no dtype does, such as 2**64.
    given = np.asarray(value, dtype=object)
    found = [_whole(checks.function, name, entry) for entry in given.flat]
    for end in (min(found), max(found)) if found else ():
        checks.require(end, domain, message)
    if not given.ndim:
        return found[0] - less
    return np.array([n - less for n in found], dtype).reshape(given.shape)
