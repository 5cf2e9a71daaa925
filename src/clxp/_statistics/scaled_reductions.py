"""Reductions and scans whose plain formulas would overflow. They fuse as sums do."""

from __future__ import annotations

from math import inf
from typing import Final, SupportsIndex

from clxp import _dtypes
from clxp._codegen.operations import ReductionOp
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import chosen_dtype, pool_of
from clxp._core.array import Array
from clxp._core.results import deliver
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Axes
from clxp._statistics.cumulative import scan
from clxp._statistics.folds import Reduction

__all__ = ["cumulative_logsumexp", "logsumexp", "reduce_hypot"]

_LOGSUMEXP: Final = ReductionOp("logsumexp", "_statistics/logsumexp.cl", fields=3)
_RUNNING_LOGSUMEXP: Final = ReductionOp(
    "cumulative_logsumexp", "_statistics/logsumexp.cl", fields=3
)
_HYPOT: Final = ReductionOp("reduce_hypot", "_statistics/hypot.cl", fields=3)


def _real_floating(function: str, x: Array, dtype: DTypeLike | None) -> DType:
    """Return `dtype`, or else the one that an elementwise floating function gives for `x`."""
    own = _dtypes.require_numbers(function, x.dtype)
    if own.kind not in _dtypes.REAL:
        raise TypeError(f"{function} is not defined for {own}")
    usual = own if own.kind == "f" else _dtypes.promote((own, _dtypes.float32))
    chosen = chosen_dtype(dtype, usual, pool_of(x))
    if chosen.kind != "f":
        raise TypeError(f"{function}: dtype must be real floating, got {chosen}")
    return chosen


def logsumexp(
    x: Values,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return `log(sum(exp(x)))` in one pass, without overflow. No elements give `-inf`."""
    call = Reduction("logsumexp", array_of(x), axis, keepdims, out)
    return call.accumulate(_LOGSUMEXP, _real_floating(call.name, call.x, dtype), -inf)


def reduce_hypot(
    x: Values,
    /,
    *,
    axis: Axes | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
    out: Array | None = None,
) -> Array:
    """Return `sqrt(sum(x**2))` without overflow or underflow in between. An infinity beats NaN."""
    call = Reduction("reduce_hypot", array_of(x), axis, keepdims, out)
    return call.accumulate(_HYPOT, _real_floating(call.name, call.x, dtype), 0)


def cumulative_logsumexp(
    x: Values,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
    out: Array | None = None,
) -> Array:
    """Return the running `logsumexp`, whose initial value is `-inf`."""
    function, x = _RUNNING_LOGSUMEXP.name, array_of(x)
    wanted = _real_floating(function, x, dtype)
    result = scan(_RUNNING_LOGSUMEXP, x, axis, wanted, -inf if include_initial else None)
    return deliver(function, result, out)
