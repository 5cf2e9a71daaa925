"""Handing a computation to the host's BLAS, LAPACK or FFT. Only products, linalg and fft may."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.to_numpy import asnumpy, laid_over
from clxp._core.arguments import pool_of
from clxp._core.array import Array, wrap
from clxp._core.storage import buffers_of, upload
from clxp._dtypes import DType
from clxp._layout import dense
from clxp._runtime import counters
from clxp._runtime.backend import Pool


def shares_host(pool: Pool) -> bool:
    """Tell whether host libraries may stand in for kernels, on the device's own memory."""
    return pool.backend.is_cpu and pool.backend.style == "cpu"


@contextmanager
def host_call(*inputs: Array, out: Array | None = None) -> Iterator[list[NDArray[Any]]]:
    """Count one host call, and lend it NumPy arrays: those of `inputs`, to read, and then `out`.

    Where the device shares the host's memory they are views, which must not outlive the block, and
    the block must not call clxp. Elsewhere they are downloaded, and there can be no `out`. That is
    a new array, which nothing has read yet. No array is empty.
    """
    counters.count("host_calls")
    pool = pool_of(inputs[0])
    with np.errstate(all="ignore"):
        if not shares_host(pool):
            assert out is None
            yield [asnumpy(x) for x in inputs]
            return
        arrays = [*inputs] if out is None else [*inputs, out]
        # Views of one storage share a mapping, since each costs two commands.
        storages = list(dict.fromkeys([x._storage for x in arrays]))
        sizes = [storage.node.nbytes for storage in storages]
        with buffers_of(*storages) as buffers:
            pass
        # The lock is free again, since kernels may read a buffer that is mapped for reading.
        with pool.backend.transfers.mapped(buffers, sizes, last_written=out is not None) as memory:
            yield [laid_over(memory[storages.index(x._storage)], x) for x in arrays]


def from_host(values: NDArray[Any] | np.generic, dtype: DType, pool: Pool) -> Array:
    """Return a host library's result as an array of `dtype`, in C order."""
    with np.errstate(all="ignore"):
        host = np.asarray(values, dtype, order="C")
    layout = dense(host.shape)
    return wrap(upload(host, layout, pool), layout)
