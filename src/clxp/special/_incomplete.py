"""The incomplete gamma and beta functions, and distributions that follow from them."""

from __future__ import annotations

from clxp._codegen.operations import PerLane
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp.special._calls import BASE, call, declare


def _real(expression: str) -> PerLane:
    return PerLane(expression, f"{BASE} special/gamma.cl special/incomplete.cl")


_GAMMAINC = declare("gammainc", 2, "gammainc", _real("gamma_tails(a, b).x"))


def gammainc(a: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return the regularised lower incomplete gamma function, for `a >= 0` and `x >= 0`."""
    return call(_GAMMAINC, out, a, x)


_GAMMAINCC = declare("gammaincc", 2, "gammainc", _real("gamma_tails(a, b).y"))


def gammaincc(a: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return `1 - gammainc(a, x)`, accurate where it is small."""
    return call(_GAMMAINCC, out, a, x)


_CHDTRC = declare(
    "chdtrc", 2, "gammainc", _real("gamma_tails((W)a / 2, (W)b / 2).y"), keeps_narrow=True
)


def chdtrc(df: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return the probability that chi-square with `df` degrees of freedom exceeds `x`."""
    return call(_CHDTRC, out, df, x)


_BETAINC = declare("betainc", 3, "betainc", _real("incomplete_beta(a, b, c)"), keeps_narrow=True)


def betainc(a: Values, b: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return the regularised incomplete beta function, for `a, b >= 0` and `x` in [0, 1]."""
    return call(_BETAINC, out, a, b, x)


_STDTR = declare("stdtr", 2, "betainc", _real("student_cdf(a, b)"), keeps_narrow=True)


def stdtr(df: Values, t: Values, /, out: Array | None = None) -> Array:
    """Return the probability that Student's t with `df` degrees of freedom is at most `t`."""
    return call(_STDTR, out, df, t)
