"""`__array_function__`: what a NumPy function does when it is given a clxp array."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Final

import numpy as np

from clxp import _pickling
from clxp._core.array import Array
from clxp._dtypes import UnsupportedError
from clxp._interop.numpy.creation import create_like
from clxp._interop.numpy.fallback import on_host
from clxp._interop.numpy.overrides import OVERRIDES, public, served

#: These read only shapes and dtypes.
_DESCRIBING: Final = frozenset(
    {
        *["shape", "ndim", "size", "result_type", "can_cast", "common_type"],
        *["iscomplexobj", "isrealobj", "tril_indices_from", "triu_indices_from"],
    }
)

_DISPATCHER: Final = type(np.concatenate)
_HOST_ARRAY: Final = np.empty(0)
_NO_VALUE: Final = vars(np)["_NoValue"]


def _stand_in(value: Any) -> Any:
    is_array = isinstance(value, Array)
    return np.broadcast_to(np.zeros((), value.dtype), value.shape) if is_array else value


def find(name: str) -> Callable[..., Array]:
    return OVERRIDES.get(name) or public(name)  # type: ignore[return-value]


def call(
    x: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """Run a NumPy function on the device if an override takes these arguments, else on the host."""
    for kind in types:
        if kind is not Array and kind.__array_function__ is not np.ndarray.__array_function__:  # type: ignore[attr-defined]
            return NotImplemented
    _pickling.meet_dask()
    full_name = f"{function.__module__}.{function.__name__}"
    name = full_name.removeprefix("numpy.")
    if type(function) is not _DISPATCHER:
        return create_like(x, function, args, kwargs)

    def undispatched(*args: Any, **kwargs: Any) -> Any:
        # An array in a container that `on_host` does not open must not bring the call back here.
        return _HOST_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)

    if name in _DESCRIBING:
        return undispatched(*map(_stand_in, args), **{k: _stand_in(v) for k, v in kwargs.items()})
    cause = f"{full_name} has no implementation in clxp"
    if (override := find(name)) is not None:
        try:
            return served(
                override, *args, **{k: v for k, v in kwargs.items() if v is not _NO_VALUE}
            )
        except (UnsupportedError, OverflowError) as error:  # NumPy wraps some integers.
            cause = f"{full_name} cannot run on the device ({error})"
    return on_host(undispatched, args, kwargs, cause)
