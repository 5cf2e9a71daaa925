"""The error function and the standard normal distribution."""

from __future__ import annotations

from clxp._codegen.operations import Calling
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp.special._calls import BASE, call, complex_counterpart, declare


def _real(expression: str) -> Calling:
    return Calling(expression, f"{BASE} special/erf.cl")


_ERF = declare("erf", 1, "erf", _real("NAME(error_function)(a)"), complex_counterpart("erf"))


def erf(x: Values, /, out: Array | None = None) -> Array:
    """Return the error function."""
    return call(_ERF, out, x)


_ERFC = declare("erfc", 1, "erf", _real("NAME(error_complement)(a)"), complex_counterpart("erfc"))


def erfc(x: Values, /, out: Array | None = None) -> Array:
    """Return `1 - erf(x)`, accurate where it is small."""
    return call(_ERFC, out, x)


_ERFINV = declare(
    "erfinv", 1, "erfinv", _real("NAME(inverse_erf)(a, (N(1) - a) * (N(1) + a))"), keeps_narrow=True
)


def erfinv(y: Values, /, out: Array | None = None) -> Array:
    """Return the inverse of `erf`, or NaN outside [-1, 1]."""
    return call(_ERFINV, out, y)


_NDTR = declare("ndtr", 1, "erf", _real("NAME(normal_cdf)(a)"), complex_counterpart("ndtr"))


def ndtr(x: Values, /, out: Array | None = None) -> Array:
    """Return the probability that a standard normal variable is at most `x`."""
    return call(_NDTR, out, x)


_LOG_NDTR = declare(
    "log_ndtr", 1, "erf", _real("NAME(normal_log_cdf)(a)"), complex_counterpart("log_ndtr")
)


def log_ndtr(x: Values, /, out: Array | None = None) -> Array:
    """Return `log(ndtr(x))`, accurate in both tails."""
    return call(_LOG_NDTR, out, x)


_NDTRI = declare("ndtri", 1, "erfinv", _real("NAME(normal_quantile)(a)"), keeps_narrow=True)


def ndtri(p: Values, /, out: Array | None = None) -> Array:
    """Return the inverse of `ndtr`, or NaN outside [0, 1]."""
    return call(_NDTRI, out, p)
