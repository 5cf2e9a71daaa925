"""The families in which work-items combine their results: reductions, scans, sorts and bins."""

from __future__ import annotations

from typing import Any

import numpy as np

import clxp
from clxp._cli.check.trial import SUM_ULPS, Trial, widened


def _softmax(xp: Any, a: Any) -> Any:
    weights = xp.exp(a - xp.max(a, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def _nearest(xp: Any, a: Any, b: Any) -> Any:
    return xp.argmin(xp.sum((a[:, None] - b) ** 2, axis=2), axis=1)


def reductions(t: Trial) -> None:
    a = t.small(1_000_003, "float32")
    t.like_numpy("sum", lambda xp, a: xp.sum(a), a, layout="offset")
    t.like_numpy("rounded sum", lambda xp, a: xp.sum(a), abs(a) / 7, layout="offset", ulps=SUM_ULPS)
    t.like_numpy("columns", lambda xp, a: xp.sum(a, axis=0) + 1, t.integers((4099, 33), "int8"))
    a = t.small((35, 3, 19), t.complex)
    t.like_numpy("far axes", lambda xp, a: xp.sum(a, axis=(0, 2)), a, layout="strided")
    a = 1 + t.normal((5, 35), t.real) / 9
    t.like_numpy("prod", lambda xp, a: xp.prod(a, axis=1), a, ulps=SUM_ULPS)
    a = t.normal((1031, 3), "float16")
    a[::7, 1] = np.nan
    t.like_numpy("short rows", lambda xp, a: xp.max(a, axis=1), a)
    a = t.integers((3, 70_001), "uint8")
    t.like_numpy("argmin", lambda xp, a: xp.argmin(a, axis=1), a, layout="reversed")
    t.like_numpy("any", lambda xp, a: xp.any(a > 8, axis=1), t.small((67, 12), "int32"))
    t.like_numpy("var", lambda xp, a: xp.var(a, axis=0), t.normal((1031, 5), t.real), ulps=SUM_ULPS)
    for shape in ((9, 1031), (261, 5)):
        t.like_numpy("passes over rows", _softmax, t.normal(shape, "float32"), ulps=SUM_ULPS)
    a = t.integers((261, 35), "int16")
    t.like_numpy("siblings", lambda xp, a: xp.argmax(a, axis=0) + xp.min(a, axis=0), a)
    with t.case("logsumexp, reduce_hypot, top_k"):
        a = t.normal((2, 20_011), "float32")
        x, wide = clxp.asarray(a), widened(a)
        t.near(clxp.logsumexp(x, axis=1), np.log(np.exp(wide).sum(axis=1)), "logsumexp")
        t.near(clxp.reduce_hypot(x, axis=1), np.linalg.norm(wide, axis=1), "reduce_hypot")
        t.equal(clxp.top_k(x, 1, axis=1)[0], a.max(axis=1, keepdims=True), "top_k")
    # From 2^24 terms on, a GPU holds rows in registers, and nests one reduction in another.
    a = t.integers((16_301, 1031), "int16")
    t.like_numpy("vast rows", lambda xp, a: a - xp.max(a, axis=1, keepdims=True), a)
    t.like_numpy("nested", _nearest, t.small((20_011, 12), "float32"), t.small((71, 12), "float32"))


def scans(t: Trial) -> None:
    t.like_numpy("long", lambda xp, a: xp.cumsum(a), t.small(3_000_017, "float32"), layout="offset")
    t.like_numpy("wrapping", lambda xp, a: xp.cumsum(a), t.integers(70_001, "int64"))
    for shape in ((1031, 33), (3, 1031)):
        t.like_numpy("columns", lambda xp, a: xp.cumsum(a, axis=0), t.small(shape, t.real))
    for shape in ((261, 12), (5, 4099)):
        t.like_numpy("rows", lambda xp, a: xp.cumsum(a, axis=1), t.small(shape, "int16"))
    a = 1 + t.normal((3, 19), t.complex) / 9
    t.like_numpy(
        "products", lambda xp, a: xp.cumprod(a, axis=1), a, layout="reversed", ulps=SUM_ULPS
    )
    t.like_numpy("maxima", lambda xp, a: xp.maximum.accumulate(a), t.integers(4099, "int32"))


def sorts(t: Trial) -> None:
    def order(xp: Any, a: Any) -> Any:
        return xp.argsort(a, axis=-1, stable=True)

    a = t.normal(100_003, "float32")
    a[:4] = np.nan, np.inf, -np.inf, 0
    t.like_numpy("sort", lambda xp, a: xp.sort(a), a)
    t.like_numpy("argsort", order, t.integers(70_001, "int16"), layout="reversed")
    t.like_numpy("argsort", order, t.integers((3, 4099), "int64") & (0xFF0F << 40))
    for shape in ((9, 33), (261, 12), (3, 1031)):
        t.like_numpy("short rows", lambda xp, a: xp.sort(a, axis=1), t.normal(shape, t.real))
    t.like_numpy("short rows", order, t.small((1031, 5), "int8"), layout="F")
    a = t.integers(1031, "int16")
    t.like_numpy("unique", lambda xp, a: xp.unique(a >> 7, return_counts=True), a)
    b = np.sort(t.integers(259, "int16"))
    t.like_numpy("searchsorted", lambda xp, a, b: xp.searchsorted(b, a), a, b)


def bins(t: Trial) -> None:
    for count in (5, 20_011, 200_003):
        a = t.rng.integers(0, count, 100_003, np.int32)
        t.like_numpy(f"{count} bins", lambda xp, a: xp.bincount(a), a)
    a, weights = t.rng.integers(0, 67, 20_011, np.int32), t.small(20_011, t.real)
    t.like_numpy("weights", lambda xp, a, w: xp.bincount(a, w), a, weights)
    t.like_numpy("histogram", lambda xp, a: xp.histogram(a, 16, (-8, 8))[0], weights)
