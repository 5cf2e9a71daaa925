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
from clxp._interop.numpy.overrides import OVERRIDES, Override, public, served

#: clxp's function of this name takes NumPy's arguments, or a part of them, and gives its result.
_SAME_NAME: Final = frozenset(
    {
        *["matrix_transpose", "nonzero", "unstack", "angle", "put", "put_along_axis", "place"],
        *["unique_all", "unique_counts", "unique_inverse", "unique_values"],
        *["nansum", "nanprod", "nanmin", "nanmax", "nanargmin", "nanargmax", "nanmean", "nanvar"],
        *["nanstd", "nancumsum", "nancumprod", "nanmedian", "nanquantile"],
        *["isclose", "allclose", "median", "quantile", "bincount", "histogram", "einsum"],
        *["linalg.cholesky", "linalg.cross", "linalg.det", "linalg.diagonal", "linalg.inv"],
        *["linalg.lstsq", "linalg.matmul", "linalg.matrix_norm", "linalg.matrix_power"],
        *["linalg.matrix_transpose", "linalg.outer", "linalg.slogdet", "linalg.solve"],
        *["linalg.svdvals", "linalg.tensordot", "linalg.trace", "linalg.vecdot"],
        "linalg.vector_norm",
    }
)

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


def _override_of(name: str) -> Override | None:
    return public(name) if name in _SAME_NAME else OVERRIDES.get(name)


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
    if override := _override_of(name):
        try:
            return served(
                override, *args, **{k: v for k, v in kwargs.items() if v is not _NO_VALUE}
            )
        except (UnsupportedError, OverflowError) as error:  # NumPy wraps some integers.
            cause = f"{full_name} cannot run on the device ({error})"
    return on_host(undispatched, args, kwargs, cause)
