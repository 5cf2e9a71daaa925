"""The logistic function, its inverse, and the terms of entropies."""

from __future__ import annotations

from clxp._codegen.operations import Calling, PerLane
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp.special._calls import call, declare


def _real(expression: str) -> Calling:
    return Calling(expression, "special/logs.cl")


_EXPIT = declare("expit", 1, "logistic", _real("NAME(logistic)(a)"))


def expit(x: Values, /, out: Array | None = None) -> Array:
    """Return the logistic function, `1 / (1 + exp(-x))`."""
    return call(_EXPIT, out, x)


_LOGIT = declare("logit", 1, "logistic", _real("NAME(log_odds)(a)"))


def logit(p: Values, /, out: Array | None = None) -> Array:
    """Return `log(p / (1 - p))`, the inverse of `expit`."""
    return call(_LOGIT, out, p)


_XLOGY = declare(
    "xlogy",
    2,
    "logistic",
    _real("NAME(times_log)(a, b)"),
    PerLane("NAME(times_log)(a, b)", "_elementwise/complex_math.cl special/logs.cl"),
)


def xlogy(x: Values, y: Values, /, out: Array | None = None) -> Array:
    """Return `x * log(y)`, or 0 where `x` is 0 and `y` is not NaN."""
    return call(_XLOGY, out, x, y)


_ENTR = declare("entr", 1, "logistic", _real("NAME(entropy)(a)"), keeps_narrow=True)


def entr(x: Values, /, out: Array | None = None) -> Array:
    """Return `-x * log(x)`: 0 at zero, and minus infinity below."""
    return call(_ENTR, out, x)


_REL_ENTR = declare(
    "rel_entr", 2, "logistic", _real("NAME(relative_entropy)(a, b)"), keeps_narrow=True
)


def rel_entr(x: Values, y: Values, /, out: Array | None = None) -> Array:
    """Return `x * log(x / y)` if both are positive, 0 if `x == 0 <= y`, and else infinity."""
    return call(_REL_ENTR, out, x, y)
