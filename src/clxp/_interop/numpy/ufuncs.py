"""`__array_ufunc__`: what a ufunc of NumPy or SciPy does when it is given a clxp array."""

from __future__ import annotations

import math
import sys
from typing import Any, Final

import numpy as np

from clxp import _dtypes
from clxp._cache import remembered
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import widened
from clxp._core.arguments import not_an_array, pool_of
from clxp._core.array import Array
from clxp._core.results import assign, check_out, check_out_shape
from clxp._data_types import functions as data_types
from clxp._dtypes import DType, UnsupportedError
from clxp._elementwise import selection
from clxp._interop.numpy import reductions, ufunc_at
from clxp._interop.numpy.fallback import on_host
from clxp._interop.numpy.overrides import (
    Override,
    array,
    arrays,
    mask_for,
    operands,
    public,
    served,
    supported,
)
from clxp._manipulation import views

_RENAMED: Final = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "absolute": "abs",
    "fabs": "abs",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "power": "pow",
    "float_power": "pow",
    "rint": "round",
}


def _times(factor: float) -> Override:
    return lambda a: data_types.astype(widened(a) * factor, a.dtype, copy=False)


_COMPOSED: Final[dict[str, Override]] = {
    "fmax": lambda a, b: selection.where((a >= b) | (b != b), a, b),
    "fmin": lambda a, b: selection.where((a <= b) | (b != b), a, b),
    **dict.fromkeys(("deg2rad", "radians"), _times(math.pi / 180)),
    **dict.fromkeys(("rad2deg", "degrees"), _times(180 / math.pi)),
}

#: What the operators of a NumPy array call. Nothing tells `a + x` from `np.add(a, x)`.
_OPERATORS: Final = frozenset(
    {
        *[np.add, np.subtract, np.multiply, np.divide, np.floor_divide, np.remainder, np.divmod],
        *[np.power, np.matmul, np.left_shift, np.right_shift],
        *[np.bitwise_and, np.bitwise_or, np.bitwise_xor],
        *[np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal],
    }
)

_REDUCTIONS: Final[dict[np.ufunc, Override]] = {
    np.add: reductions.sum,
    np.multiply: reductions.prod,
    np.maximum: reductions.max,
    np.minimum: reductions.min,
    np.logical_and: reductions.all,
    np.logical_or: reductions.any,
    np.logaddexp: reductions.logsumexp,
    np.hypot: reductions.reduce_hypot,
}
_SCANS: Final[dict[np.ufunc, Override]] = {
    np.add: reductions.cumsum,
    np.multiply: reductions.cumprod,
    np.logaddexp: reductions.cumulative_logsumexp,
}


def _override_of(ufunc: np.ufunc) -> Override:
    """Find the override by name, but only for the ufunc that NumPy or SciPy has under that name."""
    name, override = ufunc.__name__, None
    if getattr(np, name, None) is ufunc:
        override = _COMPOSED.get(name) or public(_RENAMED.get(name, name))
    elif getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc:
        override = public(f"special.{name}")
    if override is None:
        raise UnsupportedError("it has no implementation in clxp")
    return override


@remembered
def _loop(
    ufunc: np.ufunc, types: tuple[str, ...], dtype: DType | None, casting: Any, has_float64: bool
) -> tuple[DType, ...]:
    """Return the dtypes of the inputs and the outputs in NumPy's loop, as the device holds them."""
    # A dtype equals the Python type of its kind, so the cache takes both by name.
    weak = {"int": int, "float": float, "complex": complex}
    given: Any = (*[weak.get(name) or np.dtype(name) for name in types], *[None] * ufunc.nout)
    fixed: Any = {} if dtype is None else {"signature": (None,) * ufunc.nin + (dtype,) * ufunc.nout}
    loop = ufunc.resolve_dtypes(given, casting=casting, **fixed)
    # Floating functions of small integers give float32, unless float16 is at hand or asked for.
    narrowest = np.float16 if "e" in types or dtype == np.float16 else np.float32
    held = [np.dtype(narrowest) if found == np.float16 else found for found in loop]
    return tuple([_dtypes.narrow(_dtypes.canonical(found), has_float64) for found in held])


def _computed(
    ufunc: np.ufunc, inputs: list[Any], dtype: Any, casting: str, **core_axes: Any
) -> tuple[Array, ...]:
    override = _override_of(ufunc)
    first = array(next((x for x in inputs if type(x) is Array), None))
    supported(not any(type(x) is Array and x.dtype.names for x in inputs), "ufuncs of records")
    # A NumPy scalar has a dtype, as an array has, and so is cast as one is.
    inputs = [arrays(first, x)[1] if isinstance(x, np.generic | np.ndarray) else x for x in inputs]
    types = tuple(
        [x.dtype.char if type(x) is Array else _dtypes.scalar_type(x).__name__ for x in inputs]
    )
    wanted = None if dtype is None else _dtypes.canonical(dtype)
    loop = _loop(ufunc, types, wanted, casting, pool_of(first).has_float64)
    cast = [
        data_types.astype(x, own) if type(x) is Array and x.dtype != own else x
        for x, own in zip(inputs, loop, strict=False)
    ]
    found = served(override, *cast, **core_axes)
    results: tuple[Array, ...] = found if ufunc.nout > 1 else (found,)
    for result, output in zip(results, loop[ufunc.nin :], strict=True):
        supported(
            result.dtype == output and (wanted is None or wanted == output),
            f"a result of dtype {output}",
        )
    return results


def _to_write(ufunc: np.ufunc, result: Array, out: Any, where: Any, casting: Any) -> Array:
    """Return what `out` is to hold after the call, if it can."""
    supported(np.can_cast(result.dtype, array(out).dtype, casting), f"this cast under {casting!r}")
    if casting == "unsafe":
        result = data_types.astype(result, out.dtype, copy=False)
    target = check_out(ufunc.__name__, out, result.dtype, pool_of(result))
    if ufunc.signature:
        supported(where is True, "where= here")
        check_out_shape(ufunc.__name__, target, result)
    elif where is not True:
        mask = mask_for(target, where)
        result = selection.where(mask, data_types.astype(result, target.dtype, copy=False), target)
    return views.broadcast_to(result, target.shape)


def _call(
    ufunc: np.ufunc,
    *inputs: Any,
    out: Any = None,
    where: Any = True,
    dtype: Any = None,
    casting: Any = "same_kind",
    order: Any = "K",
    subok: bool = True,
    **core_axes: Any,
) -> Array | tuple[Array, ...]:
    results = _computed(ufunc, operands(*inputs), dtype, casting, **core_axes)
    outs = out if isinstance(out, tuple) else (out,) * ufunc.nout
    # Every write is checked before the first is made, since a refusal sends the call to the host.
    writes, returned = [], []
    for result, target in zip(results, outs, strict=True):
        if target is None:
            supported(where is True, "where= without out=")
            supported(order in ("K", "C", "F"), f"order={order!r}")
            returned.append(result if order == "K" else asarray(result, order=order))
        else:
            writes.append((target, _to_write(ufunc, result, target, where, casting)))
            returned.append(target)
    supported(len({x.shape for x in returned}) == 1, "outputs of different shapes")
    for target, value in writes:
        assign(target, value)
    return tuple(returned) if ufunc.nout > 1 else returned[0]


def _outer(ufunc: np.ufunc, a: Any, b: Any, **options: Any) -> Any:
    a, b = arrays(a, b)
    return _call(ufunc, views.reshape(a, a.shape + (1,) * b.ndim), b, **options)


def _reduce(ufunc: np.ufunc, a: Any, axis: Any = 0, dtype: Any = None, **options: Any) -> Any:
    supported(ufunc in _REDUCTIONS, "this reduction")
    if ufunc is np.logaddexp and "where" in options:
        supported(array(a).dtype.kind == "f", "where= for terms that cannot be -inf")
    if dtype is not None:
        options["dtype"] = dtype
    return served(_REDUCTIONS[ufunc], a, axis, **options)


def _accumulate(ufunc: np.ufunc, a: Any, axis: Any = 0, **options: Any) -> Any:
    supported(ufunc in _SCANS and array(a).ndim > 0 and axis is not None, "this accumulation")
    return _SCANS[ufunc](a, axis, **options)


_METHODS: Final[dict[str, Override]] = {
    "__call__": _call,
    "outer": _outer,
    "reduce": _reduce,
    "accumulate": _accumulate,
    "at": ufunc_at.at,
}


def call(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run a ufunc on the device if it has an override for these arguments, else on the host."""
    outs, plain = kwargs.get("out", ()), np.ndarray.__array_ufunc__
    for kind in map(type, (*inputs, *outs, kwargs.get("where"))):
        if kind is not Array and getattr(kind, "__array_ufunc__", plain) is not plain:
            return NotImplemented
    if method == "__call__" and ufunc in _OPERATORS and Array in map(type, inputs):
        for value in inputs:
            if isinstance(value, np.ndarray) and value.ndim:
                raise not_an_array(ufunc.__name__, value, "clxp arrays or scalars")
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    cause = f"the ufunc {name} has no implementation in clxp"
    if method in _METHODS:
        try:
            only = {"out": outs[0]} if len(outs) == 1 else {}
            return _METHODS[method](ufunc, *inputs, **kwargs | only)
        except UnsupportedError as error:
            cause = f"the ufunc {name} cannot run on the device ({error})"
    return on_host(getattr(ufunc, method), inputs, kwargs, cause)
