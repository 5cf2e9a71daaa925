"""Arrays between processes: pickles, and the tokens by which dask names them.

A new pickle of an array, a generator, a result, an error or a function names only public paths and
this module, so the `restore_` functions here must stay.
"""

from __future__ import annotations

import copyreg
import hashlib
import sys
from importlib import import_module
from math import prod
from pickle import PickleBuffer
from types import FunctionType, ModuleType
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.asarray import asarray
from clxp._conversion.host_data import packed
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array, wrap
from clxp._data_types.functions import FloatInfo, IntegerInfo
from clxp._dtypes import DTypeLike, UnsupportedError
from clxp._elementwise.ufuncs import ufunc
from clxp._interop.dlpack import CopyRequiredError
from clxp._layout import Shape, as_shape, dense
from clxp._manipulation.views import permute_dims
from clxp._runtime import forking
from clxp._runtime.discovery import candidates
from clxp._sets import UniqueAllResult, UniqueCountsResult, UniqueInverseResult
from clxp._sorting.top_k import TopKResult
from clxp.linalg._determinants import SlogdetResult
from clxp.linalg._eigen import EighResult, EigResult
from clxp.linalg._qr import QRResult
from clxp.linalg._svd import SVDResult
from clxp.random._bit_generators import restore_bit_generator
from clxp.random._generator import restore_generator
from clxp.random._legacy import restore_random_state

#: 1: a NumPy array and the `usm_type`.
#: 2: the bytes, the dtype with its byte order, the shape, the axes from slowest to fastest in
#: those bytes, and the `usm_type`. The dtype is a string, but for a record's, which NumPy pickles.
_FORMAT: Final = 2

#: The named results, which have no public path. Their names must stay.
_RESULTS: Final[dict[str, Any]] = {
    cls.__name__: cls
    for cls in (
        *(FloatInfo, IntegerInfo, TopKResult),
        *(UniqueAllResult, UniqueCountsResult, UniqueInverseResult),
        *(EighResult, EigResult, QRResult, SlogdetResult, SVDResult),
    )
}
#: What pickles of 0.1.0 name and is no longer there.
_MOVED: Final[dict[str, type]] = {
    "clxp._data_types.FloatInfo": FloatInfo,
    "clxp._data_types.IntegerInfo": IntegerInfo,
    "clxp._dlpack.CopyRequiredError": CopyRequiredError,
    "clxp._extras.top_k.TopKResult": TopKResult,
    "clxp._numpy.twins.Refused": UnsupportedError,
}


def name_for_pickles(namespace: dict[str, Any]) -> None:
    """Let old pickles find what has moved, and give new ones paths that will not move."""
    for old, cls in _MOVED.items():
        path, _, name = old.rpartition(".")
        # To load a name, `pickle` imports its module and each package above that.
        for module in (path.rpartition(".")[0], path):
            home = sys.modules.setdefault(module, ModuleType(module))
        setattr(home, name, cls)
    for cls in _RESULTS.values():
        copyreg.pickle(cls, _reduce_result)
    for restore in (restore_generator, restore_bit_generator, restore_random_state):
        restore.__module__ = __name__
    _publish(namespace)


def _publish(namespace: dict[str, Any]) -> None:
    public = {name: namespace[name] for name in namespace["__all__"]}
    for name, value in public.items():
        is_error = isinstance(value, type) and issubclass(value, Exception)
        is_own = (
            is_error or isinstance(value, FunctionType | ufunc)
        ) and value.__qualname__ == name
        # A function that two namespaces have keeps the first path.
        if is_own and value.__module__.startswith("clxp.") and "._" in value.__module__:
            value.__module__ = namespace["__name__"]
    for value in public.values():
        if isinstance(value, ModuleType):
            _publish(vars(value))


def _reduce_result(value: Any) -> tuple[Any, ...]:
    _, (cls, *arguments), *state = value.__reduce_ex__(2)
    return restore_result, (cls.__name__, *arguments), *state


def restore_result(name: str, *arguments: Any) -> Any:
    """Load a pickled named result. `pickle` then sets any attributes."""
    if name not in _RESULTS:
        raise ValueError(f"this pickle has a {name}; upgrade clxp to load it")
    return _RESULTS[name].__new__(_RESULTS[name], *arguments)


def meet_dask() -> None:
    """Register clxp's arrays as chunks if `dask.array` is in use, without importing dask."""
    if "dask.array" in sys.modules:
        import_module("clxp._interop.dask_chunks")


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
