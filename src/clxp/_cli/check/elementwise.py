"""The families that compute one element at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, Final

import numpy as np

import clxp
from clxp._cli.check.trial import Host, Trial, laid_out, widened
from clxp._core.evaluate import evaluate

#: The error that OpenCL's full profile allows a driver, in ulps. NumPy's own gets one more.
_UNARY_ULPS: Final = (
    {"sin": 4, "cos": 4, "tan": 5, "asin": 4, "acos": 4, "atan": 5, "sqrt": 3, "cbrt": 2},
    {"sinh": 4, "cosh": 4, "tanh": 5, "asinh": 4, "acosh": 4, "atanh": 5},
    {"exp": 3, "exp2": 3, "expm1": 3, "log": 3, "log2": 3, "log10": 3, "log1p": 2},
)
_BINARY_ULPS: Final = {"divide": 2.5, "atan2": 6, "hypot": 4, "pow": 16}
_EXACT: Final = ("floor", "ceil", "trunc", "rint", "abs", "negative")
_EXACT_BINARY: Final = ("add", "subtract", "multiply", "fmod", "copysign")
#: In ulps of the result's modulus.
_COMPLEX_ULPS: Final = dict.fromkeys(("sqrt", "exp", "log", "tanh", "asin", "reciprocal"), 20)
_SPECIAL_VALUES: Final = (0.0, -0.0, 1, -1, 0.5, -1.5, 2, -3, 2.5, np.inf, -np.inf, np.nan)
#: What the manual allows the functions of `special`, in epsilons.
_SPECIAL_UNITS: Final = 24


def generic(t: Trial) -> None:
    """The kernels that serve any dtype and layout, while a program's own are not yet built."""
    for dtype in ("int8", "uint64", t.real):
        a, b = t.small((3, 259), dtype), t.small(259, "int16")
        t.like_numpy("arithmetic", lambda xp, a, b: a * a - a + (b > 2), a, b, layout="strided")
    a = t.small((2, 3) * 3, "int32")
    t.like_numpy("many axes", lambda xp, a: a * xp.flip(a, axis=(0, 2, 4)), a, layout="F")
    a = t.normal(1031, "float32")
    t.like_numpy("choice", lambda xp, a: xp.where(a > 0, a, xp.arange(1031, dtype="int16")), a)
    t.like_numpy("exp", lambda xp, a: xp.exp(a), a, layout="reversed", ulps=4)
    t.like_numpy("modulus", lambda xp, a: xp.abs(a), t.normal(67, t.complex), ulps=5)
    t.like_numpy("sum", lambda xp, a: xp.sum(a, axis=1), t.small((3, 4099), "int16"), layout="F")
    t.like_numpy("argmax", lambda xp, a: xp.argmax(a, axis=0), t.normal((261, 5), "float32"))
    t.like_numpy("scan", lambda xp, a: xp.cumsum(a, axis=1), t.small((2, 1031), "int16"))


def maps(t: Trial) -> None:
    a = t.normal(100_003, "float32")
    t.like_numpy("no fused multiply-add", lambda xp, a: a * a + a, a)
    t.like_numpy("bytes", lambda xp, a: a ^ 5, t.integers(70_001, "int8"), layout="offset")
    a = t.normal((37, 259), t.real)
    t.like_numpy("broadcast", lambda xp, a: a - a[:1] * a[:, :1], a, layout="offset")
    t.like_numpy("transpose", lambda xp, a: a + a.T, t.integers((131, 131), "int16"))
    a = t.integers((2, 3, 5) * 2, "int64")
    t.like_numpy("many axes", lambda xp, a: a + xp.flip(a, axis=(0, 2, 4)), a, layout="F")
    a = t.integers((40, 35), "int32")
    t.like_numpy("many operands", lambda xp, a: sum(a[k] * k for k in range(40)), a)
    a, b = t.small(1031, "complex64"), t.small(1031, "complex64")
    t.like_numpy("complex", lambda xp, a, b: a * xp.conj(b) + 2j, a, b, layout="strided")
    a, b = t.small((5, 67), "int8"), t.small((5, 67), "float32")
    t.like_numpy(
        "scalars", lambda xp, a, b: xp.where(a > 3, b + 0.5, a - 1), a, b, layout="reversed"
    )


def _together(results: Mapping[str, Any]) -> Mapping[str, Any]:
    """Compute results in one kernel, since a compile is most of a case's time."""
    evaluate(*[x._storage.node for x in results.values()])
    return results


def _functions(t: Trial, ulps: Mapping[str, float], *arguments: Host) -> None:
    with t.case(f"{', '.join(ulps)}: {arguments[0].dtype}"):
        given = [clxp.asarray(a) for a in arguments]
        wide = [a.astype(np.result_type(a, np.longdouble)) for a in arguments]
        for name, got in _together({name: getattr(clxp, name)(*given) for name in ulps}).items():
            want = getattr(np, name)(*(wide if ulps[name] else arguments))
            t.each_within(got, want, ulps[name] and ulps[name] + 1, name, *arguments)


def _reals(t: Trial, dtype: str) -> Host:
    """Return special values, numbers near one, and numbers of every size, none subnormal."""
    reach = np.finfo(dtype).maxexp // 2 - 2
    sizes = np.ldexp(t.rng.uniform(1, 2, 400), t.rng.integers(-reach, reach, 400))
    parts = [t.rng.uniform(-1, 1, 300), t.rng.uniform(-12, 12, 319), sizes[:200], -sizes[200:]]
    return np.concatenate([_SPECIAL_VALUES, *parts]).astype(dtype)


def _pairs(t: Trial, dtype: str) -> list[Host]:
    grid = np.meshgrid(*[np.array(_SPECIAL_VALUES, dtype)] * 2)
    return [np.concatenate([own.ravel(), t.rng.permutation(_reals(t, dtype))]) for own in grid]


def math_functions(t: Trial) -> None:
    for dtype in t.floats:
        for ulps in _UNARY_ULPS:
            _functions(t, ulps, _reals(t, dtype))
        _functions(t, _BINARY_ULPS, *_pairs(t, dtype))
    _functions(t, _COMPLEX_ULPS, t.normal(259, t.complex) * 3)


def arithmetic(t: Trial) -> None:
    for dtype in t.floats:
        _functions(t, dict.fromkeys(_EXACT, 0), _reals(t, dtype))
        _functions(t, dict.fromkeys(_EXACT_BINARY, 0), *_pairs(t, dtype))
    a, b = _pairs(t, "float32")
    t.like_numpy(
        "comparisons",
        lambda xp, a, b: (a < b) + 2 * (a == b) + 4 * xp.isnan(xp.maximum(a, b)) + 8 * xp.isinf(a),
        a,
        b,
    )
    a = t.small(259, "float32", 999) / 8
    t.like_numpy("float division", lambda xp, a: a // 0.75 + a % -3, a)
    t.like_numpy("binary parts", lambda xp, a: xp.ldexp(*xp.frexp(a)), _reals(t, t.real))
    for dtype in ("int8", "int32", "uint64", "int64"):
        info = np.iinfo(dtype)
        edges = np.array([0, 1, 2, 7, info.max, info.min, -1 if info.min else 3], dtype)
        a, b = (np.append(own, t.integers(210, dtype)) for own in np.meshgrid(edges, edges))
        b[-99:] >>= 4 * b.itemsize
        with t.case(f"integer operators: {dtype}"):
            wanted = _integer_results(np, a, b)
            for name, got in _together(_integer_results(clxp, a, b)).items():
                t.equal(got, wanted[name], name)
    a = t.small(259, "int32", 99)
    t.like_numpy("powers and divisors", lambda xp, a: a ** (a & 7) + xp.lcm(a, 6), a)
    _casts(t)


def _integer_results(xp: Any, a: Any, b: Any) -> dict[str, Any]:
    a, b = xp.asarray(a), xp.asarray(b)
    return {
        "a // b": a // b,
        "a % b": a % b,
        "a * b": a * b,
        "a << b": a << (b & 127),
        "a >> b": a >> (b & 127),
        "minimum(-a, b)": xp.minimum(-a, b),
        "abs(a)": xp.abs(a),
    }


def _casts(t: Trial) -> None:
    every_half = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = np.sort(every_half[np.isfinite(every_half)].astype(np.float32))
    ties = (halves[1:] + halves[:-1]) / 2
    casts = [
        (t.integers(1031, "int64") >> t.rng.integers(0, 63, 1031), ("int8", "bool", *t.floats)),
        (t.integers(1031, "uint64"), ("int32", *t.floats)),
        (t.normal(1031, t.real) * 999, ("int16", "int64", "float16", "float32", "complex64")),
        (every_half, ("float32", "bool")),
        (np.concatenate([ties, _reals(t, "float32")]), ("float16",)),
    ]
    for a, targets in casts:
        with t.case(f"casts of {a.dtype} to {', '.join(targets)}"):
            x = clxp.asarray(a)
            for name, got in _together({name: x.astype(name) for name in targets}).items():
                t.equal(got, a.astype(name), name)
    t.like_numpy("float16", lambda xp, a: xp.nextafter(a * a + a, a), every_half)


def _each(function: Callable[[float], float], a: Host) -> Host:
    return np.array([function(value) for value in a.tolist()])


def _bessel(order: int, x: Host) -> Any:
    """Return J by Bessel's integral, on which the midpoint rule converges geometrically."""
    angles = (np.arange(128) + 0.5) * np.pi / 128
    return np.cos(order * angles - x[:, None] * np.sin(angles)).mean(axis=1)


def special(t: Trial) -> None:
    """The references are the math module's functions, and closed forms."""
    s: Any = clxp.special
    for dtype in t.floats:
        a = t.rng.uniform(0.1, 6, 131).astype(dtype)
        with t.case(f"erf, erfc, erfinv, gamma, gammaln, expit: {dtype}"):
            x, wide, p = clxp.asarray(a), widened(a), a / 8
            names = "erf", "erfc", "gamma", "gammaln", "expit"
            got = _together({name: getattr(s, name)(x) for name in names})
            for name in names[:3]:
                t.each_within(got[name], _each(getattr(math, name), a), 2 * _SPECIAL_UNITS, name, a)
            t.near(got["gammaln"], _each(math.lgamma, a), "gammaln", _SPECIAL_UNITS)
            t.near(got["expit"], 1 / (1 + np.exp(-wide)), "expit", _SPECIAL_UNITS)
            back = _each(math.erf, clxp.asnumpy(s.erfinv(clxp.asarray(p))))
            t.near(back.astype(dtype), p, "erf(erfinv(p))", _SPECIAL_UNITS)
    a = t.rng.uniform(0.5, 20, 131).astype(t.real)
    wide = widened(a)
    with t.case(f"j0, j1, y0, y1, i0: {t.real}"):
        x = clxp.asarray(a)
        got = _together({name: getattr(s, name)(x) for name in ("j0", "j1", "y0", "y1", "i0")})
        j0, j1, y0, y1, i0 = map(clxp.asnumpy, got.values())
        t.near(j0, _bessel(0, wide), "j0", _SPECIAL_UNITS)
        t.near(j1, _bessel(1, wide), "j1", _SPECIAL_UNITS)
        t.near(j1 * y0 - j0 * y1, 2 / (np.pi * wide), "their Wronskian")
        t.each_within(i0, np.i0(wide), 2 * _SPECIAL_UNITS, "i0", a)
    with t.case(f"jn: {t.real}"):
        t.near(s.jn(5, clxp.asarray(a)), _bessel(5, wide))
    with t.case(f"gammainc, betainc: {t.real}"):
        p = a / 21
        t.near(s.gammainc(3, clxp.asarray(a)), 1 - np.exp(-wide) * (1 + wide + wide**2 / 2))
        t.near(s.betainc(2, 2, clxp.asarray(p)), widened(p) ** 2 * (3 - 2 * widened(p)))
    with t.case(f"erf: {t.complex}"):
        z = t.normal(131, t.complex) / 2
        series = sum(
            (-1) ** n * widened(z) ** (2 * n + 1) / (math.factorial(n) * (2.0 * n + 1))
            for n in range(40)
        )
        t.near(s.erf(laid_out(z, "strided")), series * 2 / math.sqrt(math.pi))
