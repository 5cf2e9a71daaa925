"""NumPy arrays as indices. A small one that comes again with the same bytes keeps its upload.

Then all that was learnt of that upload still holds. A large one takes as long to compare as to
upload.
"""

from __future__ import annotations

from functools import partial
from typing import Any, Final
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.asarray import asarray_in
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._runtime.device import is_permanent

_MOST_ELEMENTS: Final = 1 << 16
_MOST_ARRAYS: Final = 16

#: By the `id` of a living NumPy array, with the one used longest ago first.
_uploads: Final[dict[int, tuple[tuple[Any, ...], Array, list[ref[Any]]]]] = {}


def uploaded(host: NDArray[Any], dtype: DType, indexed: Array) -> tuple[Array, NDArray[Any]]:
    """Return `host` on the device of `indexed`, for reading only, and the values uploaded."""
    pool = pool_of(indexed)
    if type(host) is not np.ndarray or not 0 < host.size <= _MOST_ELEMENTS:
        return asarray_in(pool, host, dtype), np.asarray(host)
    data = host.tobytes()
    contents, entry = (pool, dtype, host.dtype, host.shape, data), _uploads.pop(id(host), None)
    values: NDArray[Any] = np.ndarray(host.shape, host.dtype, data)
    x = entry[1] if entry and entry[0] == contents else asarray_in(pool, values, dtype)
    # An entry keeps its device alive. So if the device can go, the entry goes with an array on it.
    owners = [host] if is_permanent(pool.backend.device) else [host, indexed._storage]
    # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
    forget = partial(_uploads.pop, id(host))
    _uploads[id(host)] = contents, x, [ref(owner, forget) for owner in owners]
    for old in list(_uploads)[:-_MOST_ARRAYS]:
        _uploads.pop(old, None)
    return x, values
