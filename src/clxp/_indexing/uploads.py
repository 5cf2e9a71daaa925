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
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._runtime.backend import Pool

_MOST_ELEMENTS: Final = 1 << 16
_MOST_ARRAYS: Final = 16

#: By the `id` of a living NumPy array, with the one used longest ago first.
_uploads: Final[dict[int, tuple[tuple[Any, ...], Array, ref[NDArray[Any]]]]] = {}


def uploaded(host: NDArray[Any], dtype: DType, pool: Pool) -> tuple[Array, NDArray[Any]]:
    """Return `host` on the device, for reading only, and the values that were uploaded."""
    if type(host) is not np.ndarray or not 0 < host.size <= _MOST_ELEMENTS:
        return asarray_in(pool, host, dtype), np.asarray(host)
    data = host.tobytes()
    contents, entry = (pool, dtype, host.dtype, host.shape, data), _uploads.pop(id(host), None)
    values: NDArray[Any] = np.ndarray(host.shape, host.dtype, data)
    if entry is None or entry[0] != contents:
        x = asarray_in(pool, values, dtype)
        # The callback is C code: a Python finaliser would swallow a KeyboardInterrupt.
        entry = contents, x, ref(host, partial(_uploads.pop, id(host)))
    _uploads[id(host)] = entry
    for old in list(_uploads)[:-_MOST_ARRAYS]:
        _uploads.pop(old, None)
    return entry[1], values
