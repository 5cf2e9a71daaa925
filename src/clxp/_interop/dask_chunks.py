"""What `dask.array` must be told about a type of chunk. Importing this module tells it."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from dask.array.chunk_types import register_chunk_type
from dask.array.dispatch import numel_lookup, percentile_lookup, to_numpy_dispatch

from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array
from clxp._core.results import constant
from clxp._dtypes import float64
from clxp._interop import dask_repairs  # noqa: F401
from clxp._layout import as_axes, dense, reduced_shape


def _count(
    x: Array, axis: Any = None, dtype: Any = None, keepdims: bool = False, **_: Any
) -> Array:
    """Return the number of terms in each sum. dask's own count is a NumPy array."""
    axes, pool = as_axes(axis, x.ndim), pool_of(x)
    layout = dense(reduced_shape(x.shape, axes, keepdims))
    terms = prod([x.shape[k] for k in axes])
    return constant(terms, chosen_dtype(dtype, float64, pool), layout, pool)


register_chunk_type(Array)  # type: ignore[no-untyped-call]
numel_lookup.register(Array, _count)  # type: ignore[no-untyped-call]
percentile_lookup.register(Array, percentile_lookup.dispatch(np.ndarray))  # type: ignore[no-untyped-call]
to_numpy_dispatch.register(Array, asnumpy)  # type: ignore[no-untyped-call]
