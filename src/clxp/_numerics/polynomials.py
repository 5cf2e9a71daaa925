"""Arithmetic on polynomials, which are vectors of coefficients with the highest power first."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Final, ParamSpec, SupportsIndex, TypeVar

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, cast, floating, on_host, require_numeric, together
from clxp._core.arguments import pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.calls import launched
from clxp._core.results import constant, copy_of, counting
from clxp._elementwise.selection import where
from clxp._layout import as_index, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, reshape
from clxp._numerics.convolution import convolve
from clxp._numerics.recurrences import plan_division
from clxp._statistics import reductions

__all__ = ["polyadd", "polyder", "polydiv", "polyint", "polymul", "polysub", "polyval"]

# NumPy drops the leading coefficients of a remainder up to this size.
_NEGLIGIBLE: Final = 1e-8
_P = ParamSpec("_P")
_R = TypeVar("_R")


def _or_poly1d(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Leave a call with a `poly1d` to NumPy's function of that name, which gives another."""

    def plain(value: Any) -> Any:
        return on_host(value) if isinstance(value, Array) else value

    @wraps(function)
    def call(*args: _P.args, **options: _P.kwargs) -> _R:
        if not any(isinstance(p, np.poly1d) for p in (*args, *options.values())):
            return function(*args, **options)
        given = {name: plain(value) for name, value in options.items()}
        return getattr(np, function.__name__)(*map(plain, args), **given)  # type: ignore[no-any-return]

    return call


def coefficients(function: str, *given: Values) -> list[Array]:
    """Return the operands as vectors. A number is a constant polynomial."""
    arrays = [require_numeric(function, x) for x in together(*given)]
    for x in arrays:
        if x.ndim > 1:
            raise ValueError(f"{function} needs a vector of coefficients, got shape {x.shape}")
    return [x if x.ndim else reshape(x, (1,)) for x in arrays]


def zeros_beside(p: Array, count: int) -> Array:
    return constant(0, p.dtype, dense((count,)), pool_of(p))


def leading(mask: Array) -> int:
    """Count the true elements before the first false one. That waits for the device."""
    places = where(mask, mask.size, counting(mask.size, pool_of(mask)))
    return int(reductions.min(places)) if mask.size else 0


def polyval(p: Values, x: Values) -> Array:
    """Return the polynomial's value at each `x`, by Horner's rule. It fuses into one kernel."""
    if isinstance(x, np.poly1d):
        return np.polyval(on_host(p), x)  # type: ignore[return-value]
    terms, x = (require_numeric("polyval", operand) for operand in together(p, x))
    if not terms.ndim:
        raise TypeError("polyval needs a sequence of coefficients, got a single number")
    value = constant(0, x.dtype, dense(x.shape, x._layout.order()), pool_of(x))
    for power in range(terms.shape[0]):
        value = value * x + terms[power, ...]
    return as_scalar(value)


def _aligned(function: str, a1: Values, a2: Values) -> list[Array]:
    pair = coefficients(function, a1, a2)
    size = max(p.size for p in pair)
    return [p if p.size == size else concat([zeros_beside(p, size - p.size), p]) for p in pair]


@_or_poly1d
def polyadd(a1: Values, a2: Values) -> Array:
    """Return the sum of two polynomials."""
    p, q = _aligned("polyadd", a1, a2)
    return p + q


@_or_poly1d
def polysub(a1: Values, a2: Values) -> Array:
    """Return the first polynomial minus the second."""
    p, q = _aligned("polysub", a1, a2)
    return p - q


@_or_poly1d
def polymul(a1: Values, a2: Values) -> Array:
    """Return the product of two polynomials. It waits for the device, to drop leading zeros."""
    p, q = (
        own[leading(own[:-1] == 0) :] if own.size else zeros_beside(own, 1)
        for own in coefficients("polymul", a1, a2)
    )
    return convolve(p, q)


@_or_poly1d
def polydiv(u: Values, v: Values) -> tuple[Array, Array]:
    """Return the quotient and the remainder, without its leading coefficients of up to 1e-8."""
    p, q = coefficients("polydiv", u, v)
    if not p.size or not q.size:
        raise ValueError(f"polydiv needs coefficients, got shapes {p.shape} and {q.shape}")
    dtype = _dtypes.promote((floating(p.dtype), floating(q.dtype)))
    p, q = (cast(own, _dtypes.computed_in(dtype)) for own in (p, q))
    if (steps := p.size - q.size + 1) < 1:
        quotient, rest = zeros_beside(p, 1), copy_of(p)
    else:
        scale, wanted = 1 / q[:1], [(p.dtype, dense(p.shape))]
        (both,) = launched("polydiv", plan_division, (p, q, scale), wanted, p.dtype)
        quotient, rest = both[:steps] * scale, both[steps:] if q.size > 1 else zeros_beside(p, 1)
    return cast(quotient, dtype), cast(rest[leading(abs(rest[:-1]) <= _NEGLIGIBLE) :], dtype)


def _order(function: str, m: SupportsIndex | float) -> int:
    order = int(m) if isinstance(m, float) else as_index(m, "m")
    if order < 0:
        raise ValueError(f"{function}: the order m must not be negative, got {m}")
    return order


@_or_poly1d
def polyder(p: Values, m: SupportsIndex = 1) -> Array:
    """Return the `m`-th derivative of a polynomial."""
    (terms,) = coefficients("polyder", p)
    for _ in range(_order("polyder", m)):
        terms = terms[:-1]
        terms = terms * (terms.size - counting(terms.size, pool_of(terms)))
    return terms


@_or_poly1d
def polyint(p: Values, m: SupportsIndex = 1, k: Values | None = None) -> Array:
    """Return the `m`-th antiderivative. `k` has a constant for each step, or one for all."""
    order = _order("polyint", m)
    terms, constants = coefficients("polyint", p, 0.0 if k is None else k)
    if constants.size == 1:
        constants = broadcast_to(constants, (order,))
    if constants.size < order:
        raise ValueError(f"polyint needs one constant in k, or {order}, got {constants.size}")
    for step in range(order):
        divided = terms / (terms.size - counting(terms.size, pool_of(terms)))
        terms = concat([divided, constants[step : step + 1]])
    return terms
