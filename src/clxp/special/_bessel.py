"""Bessel functions of real arguments."""

from __future__ import annotations

from typing import Final

from clxp._codegen.operations import Calling, Cost, PerLane
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp.special._calls import BASE, call, declare

_TABLES: Final = f"{BASE} special/bessel_tables.cl"
_TRIGONOMETRY: Final = "MENDED(sin)(fabs(a)), MENDED(cos)(fabs(a))"


def _low_order(kind: str, order: int) -> Calling:
    operands = "a" if kind == "i" else f"a, {_TRIGONOMETRY}"
    return Calling(f"NAME(bessel_{kind})({order}, {operands})", f"{_TABLES} special/bessel.cl")


def _any_order(name: str) -> PerLane:
    return PerLane(f"real_{name}(a, b)", f"{_TABLES} special/gamma.cl special/bessel_orders.cl")


_J0 = declare("j0", 1, "bessel", _low_order("j", 0))


def j0(x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the first kind and order 0."""
    return call(_J0, out, x)


_J1 = declare("j1", 1, "bessel", _low_order("j", 1))


def j1(x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the first kind and order 1."""
    return call(_J1, out, x)


_Y0 = declare("y0", 1, "bessel", _low_order("y", 0))


def y0(x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the second kind and order 0, or NaN below zero."""
    return call(_Y0, out, x)


_Y1 = declare("y1", 1, "bessel", _low_order("y", 1))


def y1(x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the second kind and order 1, or NaN below zero."""
    return call(_Y1, out, x)


_I0 = declare("i0", 1, "bessel", _low_order("i", 0))


def i0(x: Values, /, out: Array | None = None) -> Array:
    """Return the modified Bessel function of the first kind and order 0."""
    return call(_I0, out, x)


_I1 = declare("i1", 1, "bessel", _low_order("i", 1))


def i1(x: Values, /, out: Array | None = None) -> Array:
    """Return the modified Bessel function of the first kind and order 1."""
    return call(_I1, out, x)


_JN = declare("jn", 2, "bessel_orders", _any_order("jn"), cost=Cost.LOOP, keeps_narrow=True)


def jn(n: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the first kind and any real order `n`.

    For a negative `x` it is NaN unless `n` is whole.
    """
    return call(_JN, out, n, x)


_YN = declare("yn", 2, "bessel_orders", _any_order("yn"), cost=Cost.LOOP, keeps_half_narrow=True)


def yn(n: Values, x: Values, /, out: Array | None = None) -> Array:
    """Return the Bessel function of the second kind and order `trunc(n)`, or NaN below zero."""
    return call(_YN, out, n, x)
