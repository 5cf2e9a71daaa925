"""The gamma function, its logarithm and the derivative of that."""

from __future__ import annotations

from clxp._codegen.operations import PerLane
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp.special._calls import BASE, call, complex_counterpart, declare


def _real(name: str) -> PerLane:
    return PerLane(f"real_{name}(a)", f"{BASE} special/gamma.cl")


_GAMMA = declare("gamma", 1, "gamma", _real("gamma"), complex_counterpart("gamma"))


def gamma(x: Values, /, out: Array | None = None) -> Array:
    """Return the gamma function. It is NaN at the negative integers, and infinite at zero."""
    return call(_GAMMA, out, x)


_GAMMALN = declare("gammaln", 1, "gamma", _real("log_gamma"))


def gammaln(x: Values, /, out: Array | None = None) -> Array:
    """Return `log(abs(gamma(x)))` without overflow in between."""
    return call(_GAMMALN, out, x)


_PSI = declare("psi", 1, "gamma", _real("psi"), complex_counterpart("psi"))


def psi(x: Values, /, out: Array | None = None) -> Array:
    """Return the digamma function, the derivative of `log(gamma(x))`."""
    return call(_PSI, out, x)
