"""Arrays between processes: pickles, and the tokens by which dask names them.

A new pickle of an array, a generator, a result, an error or a function names only public paths and
this module, so the `restore_` functions here must stay.
"""

from __future__ import annotations

import hashlib
from math import prod
from pickle import PickleBuffer
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp import linalg
from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import packed
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array, wrap
from clxp._dtypes import DTypeLike
from clxp._interop.dask_hook import meet_dask
from clxp._layout import Shape, as_shape, dense
from clxp._manipulation.views import permute_dims
from clxp._publishing import restore_result
from clxp._runtime import forking
from clxp._runtime.discovery import candidates
from clxp.random._bit_generators import restore_bit_generator
from clxp.random._generator import restore_generator
from clxp.random._legacy import restore_random_state

# `restore_result` must know the results of `linalg`.
__all__ = [
    "linalg",
    "restore_array",
    "restore_bit_generator",
    "restore_generator",
    "restore_random_state",
    "restore_result",
]

#: 1: a NumPy array and the `usm_type`.
#: 2: the bytes, the dtype with its byte order, the shape, the axes from slowest to fastest in
#: those bytes, and the `usm_type`. The dtype is a string, but for a record's, which NumPy pickles.
_FORMAT: Final = 2


def _bytes_of(x: Array) -> NDArray[np.uint8]:
    return packed(asnumpy(x), x.dtype).reshape(-1).view(np.uint8)


def reduce_array(x: Array, protocol: int) -> tuple[Any, ...]:
    """Describe `x` for pickle. From protocol 5 on, its bytes can travel out of band."""
    order = tuple(x._layout.order())
    data = _bytes_of(permute_dims(x, order))
    buffer = PickleBuffer(data.data) if protocol >= 5 else data.tobytes()
    dtype = x.dtype if x.dtype.names else x.dtype.str
    return restore_array, (_FORMAT, buffer, dtype, x.shape, order, x.usm_type)


def _values(buffer: Any, dtype: DTypeLike, shape: Shape, order: tuple[int, ...]) -> NDArray[Any]:
    shape, stored = as_shape(shape), np.dtype(dtype)
    wanted, found = prod(shape) * stored.itemsize, memoryview(buffer).nbytes
    if wanted != found:
        raise ValueError(
            f"the pickle is damaged: shape {shape} of {stored} takes {wanted:,} bytes, "
            f"but it has {found:,}"
        )
    if sorted(order) != list(range(len(shape))):
        raise ValueError(f"the pickle is damaged: {order} is no order of the axes of {shape}")
    values = np.frombuffer(buffer, stored).reshape([shape[axis] for axis in order])
    return values.transpose([order.index(axis) for axis in range(len(order))])


def restore_array(version: int, *fields: Any) -> Array:
    """Load a pickled array on the default device."""
    if version == 1:
        values, usm_type = fields
    elif version == 2:
        *stored, usm_type = fields
        values = _values(*stored)
    else:
        raise ValueError(f"this array was pickled in format {version}; upgrade clxp to load it")
    if forking.has_inherited_drivers():
        # A `multiprocessing.Pool` waits for ever for a worker that raises while it loads its task.
        return wrap(forking.Refusal(), dense(values.shape))  # type: ignore[arg-type]
    meet_dask()
    # Naming the dtype makes a device without float64 refuse the data instead of rounding it.
    return asarray(values, dtype=values.dtype, usm_type=usm_type)


def token_of(x: Array) -> tuple[Any, ...]:
    """Return what identifies the values of `x` and their place, alike in every process."""
    meet_dask()
    # dask keeps one of two chunks with equal tokens, so those must be able to meet the same arrays.
    listed = [k for k, c in enumerate(candidates()) if c.hardware == x.queue.device]
    digest = hashlib.sha256(_bytes_of(x).data).hexdigest()
    order = x._layout.order()
    return "clxp.Array", str(x.dtype), x.shape, order, digest, x.usm_type, repr(x.device), listed
