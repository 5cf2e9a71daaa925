"""The table of overrides: functions with NumPy's signatures and results that run on the device.

An override raises `UnsupportedError` for a call that it cannot serve, before it writes anything. A
NumPy function then runs on the host; a method of `Array` lets the error through. Any other error is
the caller's to see.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np

from clxp import _dtypes
from clxp._cache import remembered
from clxp._conversion.asarray import asarray_in
from clxp._core import results
from clxp._core.arguments import not_an_array, pool_of, require_array
from clxp._core.array import NAMESPACE, Array
from clxp._data_types import functions as data_types
from clxp._dtypes import UnsupportedError
from clxp._manipulation import views

Override: TypeAlias = Callable[..., Any]
_T = TypeVar("_T")
_Function = TypeVar("_Function", bound=Override)

#: Keyed by the name below `numpy`, such as "sum" or "linalg.norm".
OVERRIDES: Final[dict[str, Override]] = {}


def implements(*names: str) -> Callable[[_Function], _Function]:
    """Register the decorated function as the override of these NumPy functions."""

    def register(function: _Function) -> _Function:
        OVERRIDES.update(dict.fromkeys(names, function))
        return function

    return register


def public(name: str) -> Override | None:
    """Return the function that clxp has under a name such as "linalg.lstsq", if it has one."""
    found: Any = NAMESPACE.get(name.partition(".")[0])
    for part in name.split(".")[1:]:
        found = getattr(found, part, None)
    return found if callable(found) else None


def supported(condition: bool, what: str) -> None:
    """Decline a call unless `condition` holds."""
    if not condition:
        raise UnsupportedError(f"clxp does not support {what}")


@remembered
def _mismatch(function: Override, positional: int, *keywords: str) -> str | None:
    try:
        inspect.signature(function).bind(*range(positional), **dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    return None


def served(function: Callable[..., _T], /, *args: Any, **kwargs: Any) -> _T:
    """Call `function`, or decline arguments that NumPy has and its signature lacks."""
    if mismatch := _mismatch(function, len(args), *kwargs):
        raise UnsupportedError(mismatch)
    return function(*args, **kwargs)


def array(value: object) -> Array:
    """Return an argument that must be on the device already."""
    return require_array("this function", value)


def operands(*values: Any) -> list[Any]:
    """Return clxp arrays and scalars. Lists go to the device of the first array."""
    first = next((value for value in values if isinstance(value, Array)), None)
    found: list[Any] = []
    for value in values:
        if isinstance(value, list | tuple) and first is not None:
            value = asarray_in(pool_of(first), value)
        elif not isinstance(value, Array) and _dtypes.python_scalar(value) is None:
            raise not_an_array("this function", value, "clxp arrays or scalars")
        found.append(value)
    return found


def arrays(*values: Any) -> list[Array]:
    """Like `operands`, but scalars become 0-d arrays, as where NumPy calls `asarray` on them."""
    first = array(next((value for value in values if isinstance(value, Array)), None))
    return [x if isinstance(x, Array) else asarray_in(pool_of(first), x) for x in operands(*values)]


def whole(number: _T) -> _T:
    """Return a count or a shift, and leave one that is a float to NumPy, which may truncate it."""
    supported(not isinstance(number, float | np.floating), "a float in place of an integer")
    return number


def mask_for(x: Array, where: Any) -> Array:
    """Return a `where=` argument as bools in the shape of `x`."""
    mask = arrays(x, where)[1]
    supported(mask.dtype == _dtypes.bool_, "a where= that is not of dtype bool")
    return views.broadcast_to(mask, x.shape)


def lenient(a: Array, axis: Any) -> Any:
    """Return None for axis 0 or -1 of a 0-d array, which NumPy often lets pass for a vector."""
    return None if not array(a).ndim and axis in (0, -1) else axis


def working_dtype(a: Array, dtype: Any, out: Any) -> Any:
    """Return `dtype`, or else that of `out` if it is the wider one: NumPy then works in it."""
    if dtype is not None or out is None:
        return dtype
    wider = results.require_out("this function", out).dtype
    return wider if np.can_cast(array(a).dtype, wider) else None


def floating(x: Array) -> Array:
    """Return `x`, with integers and bools cast to the default floating dtype."""
    return x if array(x).dtype.kind in _dtypes.FLOATING else data_types.astype(x, float)


def flat(x: Array) -> Array:
    """Return the elements of `x` as a vector, in C order."""
    return views.reshape(x, (-1,))


def deliver(result: Array, out: object) -> Array:
    """Return `result`, or else write it to `out`, which has its shape, and return that."""
    if isinstance(out, Array):
        fits = np.can_cast(result.dtype, out.dtype, "same_kind")
        supported(fits, f"a cast of a {result.dtype} result to the dtype {out.dtype} of out")
    return results.deliver("this function", result, out)
