"""The table of twins: functions with NumPy's signatures and results that run on the device.

A twin raises `TypeError` for a call that it cannot serve, before it writes anything. A NumPy
function then runs on the host; a method of `Array` lets the error through.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final, TypeAlias, TypeVar

import numpy as np

import clxp
from clxp import _dtypes, _results
from clxp._arguments import not_an_array, pool_of, require_array
from clxp._array import Array
from clxp._asarray import asarray_in

Twin: TypeAlias = Callable[..., Any]
_Function = TypeVar("_Function", bound=Twin)

#: Keyed by the name below `numpy`, such as "sum" or "linalg.norm".
TWINS: Final[dict[str, Twin]] = {}


class Refused(TypeError):
    """A call that must not run on the host either."""


def twin(*names: str) -> Callable[[_Function], _Function]:
    """Register the decorated function as the twin of these NumPy functions."""

    def register(function: _Function) -> _Function:
        TWINS.update(dict.fromkeys(names, function))
        return function

    return register


def public(name: str) -> Twin | None:
    """Return the function that clxp has under a name such as "linalg.lstsq", if it has one."""
    found: Any = clxp
    for part in name.split("."):
        found = getattr(found, part, None)
    return found if callable(found) else None


def supported(condition: bool, what: str) -> None:
    """Decline a call unless `condition` holds."""
    if not condition:
        raise TypeError(f"clxp does not support {what}")


def array(value: object) -> Array:
    """Return an argument that must be on the device already."""
    return require_array("this function", value)


def operands(*values: Any) -> list[Any]:
    """Return clxp arrays and Python scalars. Lists go to the device of the first array."""
    first = next((value for value in values if isinstance(value, Array)), None)
    found: list[Any] = []
    for value in values:
        if isinstance(value, list | tuple) and first is not None:
            value = asarray_in(pool_of(first), value)
        elif not isinstance(value, Array):
            # NumPy hands its scalars on as 0-d arrays in places, such as in comparisons.
            is_0d = type(value) is np.ndarray and not value.ndim
            scalar = _dtypes.python_scalar(value[()] if is_0d else value)
            if scalar is None:
                raise not_an_array("this function", value, "clxp arrays or scalars")
            value = scalar
        found.append(value)
    return found


def arrays(*values: Any) -> list[Array]:
    """Like `operands`, but scalars become 0-d arrays, as where NumPy calls `asarray` on them."""
    first = array(next((value for value in values if isinstance(value, Array)), None))
    return [
        found if isinstance(found, Array) else asarray_in(pool_of(first), given)
        for given, found in zip(values, operands(*values), strict=True)
    ]


def mask_for(x: Array, where: Any) -> Array:
    """Return a `where=` argument as bools in the shape of `x`."""
    mask = arrays(x, where)[1]
    supported(mask.dtype == _dtypes.bool_, "a where= that is not of dtype bool")
    return clxp.broadcast_to(mask, x.shape)


def lenient(a: Array, axis: Any) -> Any:
    """Return None for axis 0 or -1 of a 0-d array, which NumPy often lets pass for a vector."""
    return None if not array(a).ndim and axis in (0, -1) else axis


def working_dtype(a: Array, dtype: Any, out: Any) -> Any:
    """Return `dtype`, or else that of `out` if it is the wider one: NumPy then works in it."""
    if dtype is None and out is not None and np.can_cast(array(a).dtype, array(out).dtype):
        return out.dtype
    return dtype


def floating(x: Array) -> Array:
    """Return `x`, with integers and bools cast to the default floating dtype."""
    return x if array(x).dtype.kind in _dtypes.FLOATING else clxp.astype(x, float)


def flat(x: Array) -> Array:
    """Return the elements of `x` as a vector, in C order."""
    return clxp.reshape(x, (-1,))


def deliver(result: Array, out: object) -> Array:
    """Return `result`, or else write it to `out`, which has its shape, and return that."""
    return _results.deliver("this function", result, out)
