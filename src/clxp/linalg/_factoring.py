"""What the Cholesky and LU functions share: their input's order, and the report of a failure."""

from __future__ import annotations

import numpy as np
from numpy.linalg import LinAlgError

from clxp import _dtypes
from clxp._conversion.host_libraries import from_host
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array
from clxp._core.results import copy_of
from clxp._layout import dense
from clxp._runtime.backend import Pool


def in_c_order(x: Array) -> Array:
    """Return `x`, or a copy if it is not contiguous in C order."""
    return x if x._layout.is_contiguous(range(x.ndim)) else copy_of(x, layout=dense(x.shape))


def new_flag(pool: Pool) -> Array:
    """Return a zero that kernels set when a matrix has no factors."""
    return from_host(np.int32(0), _dtypes.int32, pool.backend.pools["device"])


def raise_if_set(flag: Array, message: str) -> None:
    """Wait for the kernels, and raise `LinAlgError` if one has set `flag`."""
    if asnumpy(flag):
        raise LinAlgError(message)
