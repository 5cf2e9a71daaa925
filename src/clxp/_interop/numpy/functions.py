"""`__array_function__`: what a NumPy function does when it is given a clxp array."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection
from typing import Any, Final

import numpy as np

from clxp._conversion.asarray import asarray
from clxp._core.array import Array
from clxp._dtypes import UnsupportedError
from clxp._interop.dask_hook import meet_dask
from clxp._interop.numpy.fallback import on_host
from clxp._runtime.device import use_device

_DISPATCHER: Final = type(np.concatenate)
_HOST_ARRAY: Final = np.empty(0)
_NO_VALUE: Final = vars(np)["_NoValue"]
#: dask's argmin and argmax ask for records of these fields, and keep two arrays if that is refused.
#: That serves every dtype, where the packed fields may not be aligned for a view.
_DASK_ARG_FIELDS: Final = ("vals", "arg")


def namesake(name: str) -> Callable[..., Any] | None:
    """Return what clxp has under a name such as "linalg.lstsq", unless that is NumPy's own."""
    found: Any = sys.modules["clxp"]
    for part in name.replace("lib.scimath", "emath").split("."):
        found = getattr(found, part, None)
    return found if callable(found) and not isinstance(found, _DISPATCHER) else None


def call(
    x: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Run clxp's function of that name if it can serve these arguments, and else NumPy's."""
    for kind in types:
        if kind is not Array and kind.__array_function__ is not np.ndarray.__array_function__:  # type: ignore[attr-defined]
            return NotImplemented
    module = getattr(function, "__module__", None) or ""
    if type(function) is not _DISPATCHER and module.partition(".")[0] != "numpy":
        return NotImplemented  # Another library dispatches, and would only come back here.
    meet_dask()
    full_name = f"{module}.{function.__name__}"
    own = namesake(full_name.removeprefix("numpy."))
    given = {name: value for name, value in kwargs.items() if value is not _NO_VALUE}
    if type(function) is not _DISPATCHER:
        # It makes a new array, and `x` is its `like`.
        with use_device(x.device):
            return asarray((own or function)(*args, **given), like=x)
    if function is np.empty_like and _is_for_dask(*args, **given):
        raise TypeError("make an array of this structured dtype with clxp.empty_like")
    cause = f"{full_name} has no implementation in clxp"
    if own is not None:
        try:
            return own(*args, **given)
        except (UnsupportedError, OverflowError) as error:  # NumPy wraps some integers.
            cause = f"{full_name} cannot run on the device ({error})"

    def undispatched(*args: Any, **kwargs: Any) -> Any:
        # An array in a container that `on_host` does not open must not bring the call back here.
        return _HOST_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)

    return on_host(undispatched, args, kwargs, cause)


def _is_for_dask(prototype: Array, dtype: Any = None, *args: Any, **kwargs: Any) -> bool:
    return bool(np.dtype(dtype).names == _DASK_ARG_FIELDS)
