"""What the Cholesky and LU functions share: stacks with one axis, and the report of a failure."""

from __future__ import annotations

from math import prod

import numpy as np
from numpy.linalg import LinAlgError, _umath_linalg

from clxp import _dtypes
from clxp._array import Array, view_of
from clxp._host import asnumpy
from clxp._host_calls import from_host, host_call
from clxp._layout import dense, reshaped
from clxp._results import copy_of
from clxp._runtime.memory import Pool


def in_c_order(x: Array) -> Array:
    """Return `x`, or a copy if it is not contiguous in C order."""
    return x if x._layout.is_contiguous(range(x.ndim)) else copy_of(x, layout=dense(x.shape))


def with_shape(x: Array, shape: tuple[int, ...]) -> Array:
    """Return `x` under another shape: a view if strides can say it, and else a copy."""
    layout = reshaped(x._layout, shape)
    if layout is None:
        return view_of(copy_of(x, layout=dense(x.shape)), dense(shape))
    return view_of(x, layout)


def flat_stack(x: Array) -> Array:
    """Return the matrices of `x` along a single axis."""
    return x if x.ndim == 3 else with_shape(x, (prod(x.shape[:-2]), *x.shape[-2:]))


def by_lapack(name: str, operands: list[Array], result: Array, failure: str) -> None:
    """Run one of NumPy's LAPACK loops on a CPU's memory, or raise `LinAlgError(failure)`.

    The functions of `numpy.linalg` wrap these loops in the same way, but take no `out`.
    """
    wide = "D" if result.dtype.kind == "c" else "d"
    with host_call(*operands, out=result) as (*inputs, out), np.errstate(invalid="raise"):
        try:
            getattr(_umath_linalg, name)(
                *inputs, out=out, signature=f"{wide * len(inputs)}->{wide}"
            )
        except FloatingPointError:
            raise LinAlgError(failure) from None


def new_flag(pool: Pool) -> Array:
    """Return a zero that kernels set when a matrix has no factors."""
    return from_host(np.int32(0), _dtypes.int32, pool.backend.pools["device"])


def raise_if_set(flag: Array, message: str) -> None:
    """Wait for the kernels, and raise `LinAlgError` if one has set `flag`."""
    if asnumpy(flag):
        raise LinAlgError(message)
