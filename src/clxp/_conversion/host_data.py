"""Host data on its way to a device: as a NumPy array of numbers, and packed for a transfer."""

from __future__ import annotations

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._dtypes import DType, Scalar, UnsupportedError

_KEEP: Final = "keep that in NumPy's own arrays"


def only_numbers(host: NDArray[Any]) -> NDArray[Any]:
    if host.dtype.kind not in _dtypes.ANY and not host.dtype.names:
        kind = {"U": "string", "S": "string", "T": "string", "O": "object"}.get(host.dtype.kind)
        raise UnsupportedError(f"clxp needs numbers, got {kind or host.dtype} data; {_KEEP}")
    return host


def host_array(obj: Any, dtype: DType | None = None) -> NDArray[Any]:
    """Return a NumPy array, or a buffer, or whatever else offers its data, without a copy.

    If numbers of a `dtype` are asked for, NumPy makes them of text and of objects.
    """
    host = np.asarray(memoryview(obj) if type(obj) is bytes else obj)
    if host.dtype.kind in "USTO" and dtype is not None and not dtype.names:
        return np.asarray(obj, dtype)
    if isinstance(obj, str):
        raise UnsupportedError(f"clxp needs numbers, got a string; {_KEEP}")
    if host.dtype.kind == "O" and not isinstance(obj, np.ndarray):
        raise UnsupportedError(
            f"clxp needs numbers, got an object of type {type(obj).__name__}; {_KEEP}"
        )
    return only_numbers(host)


@np.errstate(all="ignore")
def packed(host: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """Return `host` in `dtype` and C order. The padding of records is their own, or else zero."""
    if _dtypes.drops_imaginary(host.dtype, dtype):
        host = host.real  # The caller has warned.
    if dtype.kind != _dtypes.RECORD:
        return np.asarray(host, dtype, order="C")
    # NumPy copies records field by field, and leaves in the gaps whatever the memory held.
    if host.dtype == dtype:
        return np.asarray(host.view(f"V{dtype.itemsize}"), order="C").view(dtype)
    return with_zero_padding(host.astype(dtype))


def scalar_for(value: Any, dtype: DType) -> Scalar | None:
    """Return a number that is to be stored as `dtype`, or None if `value` is no number.

    One of NumPy's is cast as an array is. One of Python's is left as it is, and has to fit.
    """
    scalar = _dtypes.python_scalar(value)
    if scalar is None or dtype.names or not isinstance(value, np.generic | np.ndarray):
        return scalar
    _dtypes.check_cast(value.dtype, dtype)
    return _dtypes.python_scalar(packed(np.asarray(value), dtype))


def with_zero_padding(records: NDArray[Any]) -> NDArray[Any]:
    clean = np.zeros(records.shape, records.dtype)
    pairs = [(clean, records)]
    for target, source in pairs:
        if source.dtype.names:
            pairs += [(target[name], source[name]) for name in source.dtype.names]
        else:
            target[...] = source
    return clean
