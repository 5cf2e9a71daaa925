"""Measure `clxp.special` against mpmath: `python -m dev.special_accuracy [name ...]`."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import clxp
from clxp import special

mp: Any = importlib.import_module("mpmath")
domains: Any = importlib.import_module("tests.special.domains")

POINTS_OF_EACH_KIND = 60


def _betainc(a: Any, b: Any, x: Any, y: Any) -> Any:
    """Sum the textbook continued fraction, since mpmath's series fails for large parameters."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _betainc(b, a, y, x)
    value, c, d, k = mp.mpf(1), mp.mpf(1), mp.mpf(0), 1
    while k < 4 or abs(c * d - 1) > 1e-50 or k % 2:
        m = k // 2
        term = (-(a + m) * (a + b + m) if k % 2 else m * (b - m)) * x / ((a + k - 1) * (a + k))
        c, d, k = 1 + term / c, 1 / (1 + term * d), k + 1
        value *= c * d
    return x**a * y**b / (a * mp.beta(a, b) * value)


def _gamma_tails(a: Any, x: Any) -> tuple[Any, Any]:
    if a > 1 and x - a - a * mp.log(x / a) > 800:
        return (0, 1) if x < a else (1, 0)
    if x > 50 * (a + 20):
        return 1, 0
    # The upper tail is a difference, which needs as many more digits as it is small.
    lost = max(0, -mp.log10(a)) + (0 if x < a else (x - a - a * mp.log(x / a)) / 2)
    with mp.extradps(int(lost)):
        series = mp.hyp1f1(1, a + 1, x, maxterms=10**6)
        lower = x**a * mp.exp(-x) / mp.gamma(a + 1) * series
        return lower, 1 - lower


def _stdtr(df: Any, t: Any) -> Any:
    df = min(df, mp.mpf(10) ** 28)
    tail = _betainc(df / 2, mp.mpf(0.5), df / (df + t * t), t * t / (df + t * t)) / 2
    return tail if t < 0 else 1 - tail


def _erfc(x: Any) -> Any:
    if abs(x) < 1e9:
        return mp.erfc(x)
    return mp.exp(-x * x) / (x * mp.sqrt(mp.pi)) if x > 0 else mp.mpf(2)


def _log_ndtr(x: Any) -> Any:
    tail = _erfc(abs(x) / mp.sqrt(2)) / 2
    return mp.log(tail) if x < 0 else mp.log1p(-tail)


def _ndtri(p: Any) -> Any:
    if p > 1e-20:
        return mp.sqrt(2) * mp.erfinv(2 * p - 1)
    return mp.findroot(lambda x: _log_ndtr(x) - mp.log(p), -mp.sqrt(-2 * mp.log(p)))


def _bessel(function: Callable[..., Any], order: Any, x: Any) -> Any:
    """Return NaN where the function is complex."""
    if x < 0 and (function == mp.bessely or order != int(order)):
        return mp.nan
    if function == mp.bessely and abs(order) > 1:
        # mpmath takes a slow limit at whole orders, and this recurrence is stable.
        low, high = mp.bessely(0, x), mp.bessely(1, x)
        for k in range(1, abs(order)):
            low, high = high, 2 * k / x * high - low
        return -high if order < 0 and order % 2 else high
    return mp.re(function(order, x, maxterms=10**6, maxprec=10**5))


EXACT: dict[str, Callable[..., Any]] = {
    "erf": mp.erf,
    "erfc": _erfc,
    "erfinv": mp.erfinv,
    "ndtr": lambda x: _erfc(-x / mp.sqrt(2)) / 2,
    "log_ndtr": _log_ndtr,
    "ndtri": _ndtri,
    "gamma": mp.gamma,
    "gammaln": lambda x: mp.loggamma(x).real,
    "psi": lambda x: mp.digamma(x) if x > 0 else mp.digamma(1 - x) - mp.pi / _tanpi(x),
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "logit": lambda p: mp.log(p / (1 - p)),
    "entr": lambda x: -x * mp.log(x) if x > 0 else mp.ninf,
    "xlogy": lambda x, y: x * mp.log(y),
    "rel_entr": lambda x, y: x * mp.log(x / y),
    "gammainc": lambda a, x: _gamma_tails(a, x)[0],
    "gammaincc": lambda a, x: _gamma_tails(a, x)[1],
    "chdtrc": lambda df, x: _gamma_tails(df / 2, x / 2)[1],
    "betainc": lambda a, b, x: _betainc(a, b, x, 1 - x),
    "stdtr": _stdtr,
    "j0": partial(_bessel, mp.besselj, 0),
    "j1": partial(_bessel, mp.besselj, 1),
    "jn": partial(_bessel, mp.besselj),
    "y0": partial(_bessel, mp.bessely, 0),
    "y1": partial(_bessel, mp.bessely, 1),
    "yn": lambda n, x: _bessel(mp.bessely, int(n), x),
    "i0": partial(_bessel, mp.besseli, 0),
    "i1": partial(_bessel, mp.besseli, 1),
}


def _tanpi(x: Any) -> Any:
    return mp.sinpi(x) / mp.cospi(x) if mp.cospi(x) else mp.inf


def _exact(name: str, point: tuple[Any, ...]) -> float:
    """Return NaN at a pole."""
    try:
        with mp.workdps(90):
            return float(EXACT[name](*[mp.mpf(float(x)) for x in point]))
    except (ValueError, ZeroDivisionError):
        return np.nan


def worst_error(name: str, dtype: Any) -> tuple[float, list[float]]:
    """Return the largest error, in the units of docs/reference/special.md, and its arguments."""
    args = domains.arguments(name, dtype, np.random.default_rng(0), POINTS_OF_EACH_KIND)
    got = clxp.asnumpy(getattr(special, name)(*map(clxp.asarray, args)))
    want = np.array([_exact(name, point) for point in zip(*args, strict=True)])
    with np.errstate(all="ignore"):
        errors = np.abs(got - want) / domains.unit_of_error(name, args, want, dtype)
        errors[~np.isfinite(want.astype(dtype))] = 0
    worst = np.argmax(errors)
    return float(errors[worst]), [float(a[worst]) for a in args]


def main() -> None:
    """Print a line for each function and real dtype of the default device."""
    for name in sys.argv[1:] or EXACT:
        for dtype in clxp.__array_namespace_info__().dtypes(kind="real floating").values():
            error, point = worst_error(name, dtype)
            print(f"{name:10} {dtype} {error:6.1f}  at {point}", flush=True)


if __name__ == "__main__":
    main()
