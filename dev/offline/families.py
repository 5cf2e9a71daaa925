"""Calls that reach every kernel, at the sizes of real work. Each returns arrays.

A compile takes about a second, so each call is there for a program that no other call gives.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Final, TypeAlias

import numpy as np

import clxp as xp
from clxp._statistics.counting import totals_by_bin

Calls: TypeAlias = Iterator[Callable[[], Any]]

FAMILIES: Final[dict[str, Callable[[], Calls]]] = {}

_LONG: Final = 1 << 24
# Functions share a kernel in batches of this many.
_BATCH: Final = 12


def _family(calls: Callable[[], Calls]) -> Callable[[], Calls]:
    FAMILIES[calls.__name__.strip("_")] = calls
    return calls


def _held(*dtypes: str) -> list[str]:
    """Leave out the dtypes that the device lacks."""
    lacking = () if xp.default_device().has_float64 else ("float64", "complex128")
    return [dtype for dtype in dtypes if dtype not in lacking]


def _widest(kind: str) -> str:
    return _held(*{"f": ("float32", "float64"), "c": ("complex64", "complex128")}[kind])[-1]


def _array(dtype: Any, *shape: int) -> xp.Array:
    return xp.empty(shape or _LONG, dtype=dtype).finish()


def _written(x: xp.Array, key: Any, values: Any) -> xp.Array:
    x[key] = values
    return x


def _together(functions: Sequence[Callable[[], Any]]) -> Calls:
    def added(batch: Sequence[Callable[[], Any]]) -> Any:
        results = [function() for function in batch]
        parts = [part for own in results for part in (own if isinstance(own, tuple) else [own])]
        return sum(parts[1:], parts[0])

    for start in range(0, len(functions), _BATCH):
        yield partial(added, functions[start : start + _BATCH])


@_family
def _maps() -> Calls:
    def stencil(u: xp.Array) -> xp.Array:
        u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4
        u[0], u[-1] = u[1], u[-2]
        return u

    def loop(x: xp.Array, width: int) -> xp.Array:
        for i in range(1, 700):
            x[i : i + width] = x[i + 999 : i + 999 + width] + 1
        return x

    square, many = _array("float32", 4096, 4096), [_array("int32", 999) for _ in range(150)]
    yield lambda: square * 2 + 1
    yield lambda: _array("int8")[1:] ^ 5
    yield lambda: square - square[:1] * square[:, :1]
    yield lambda: _array("uint8", 2**31 + 7) + 1
    yield lambda: sum(k * x for k, x in enumerate(many))
    yield lambda: xp.flip(_array("int64", *[8] * 6), axis=(0, 2, 4)) + _array("int64", *[8] * 6)
    for dtype in ("int16", _widest("c")):
        yield partial(lambda x: x + x.T, _array(dtype, 4096, 4096))
    yield lambda: xp.roll(xp.concat([square, square[::2]]), 5)
    yield lambda: xp.pad(square, 3, "reflect")
    yield partial(stencil, _array(_widest("f"), 2048, 2048))
    yield from (partial(loop, _array("int32", 2000), width) for width in (1, 9))
    yield lambda: _array([("a", "i2"), ("b", "f4")], 9999)[::-1].copy()


@_family
def _ufuncs() -> Calls:
    ufuncs = {own.__name__: own for own in vars(xp).values() if isinstance(own, type(xp.add))}
    for dtype in _held("int8", "uint64", "float16", "float32", "float64", _widest("c")):
        x, y, code = _array(dtype), _array(dtype), np.dtype(dtype).char
        own = [f for f in ufuncs.values() if any(t.startswith(code * f.nin) for t in f.types)]
        calls = [partial(f, *(x, y)[: f.nin]) for f in own if f.__name__ != "float_power"]
        if code in "efd":
            calls += [partial(xp.ldexp, x, _array("int32")), partial(xp.astype, x, "uint64")]
        yield from _together(calls)


@_family
def _generic() -> Calls:
    for dtype in ("int16", _widest("f"), _widest("c")):
        x = _array(dtype, 999, 999)
        yield from (partial(f, x) for f in (xp.abs, xp.sum, xp.cumsum, lambda x: x / x.T))


@_family
def _reductions() -> Calls:
    def softmax(x: xp.Array) -> xp.Array:
        e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
        return e / xp.sum(e, axis=1, keepdims=True)

    def nearest(x: xp.Array) -> xp.Array:
        return xp.argmin(xp.sum((x[:, None] - x[:64]) ** 2, axis=2), axis=1)

    square = _array(_widest("f"), 4096, 4096)
    folds = xp.sum, xp.prod, xp.argmax, xp.var, xp.logsumexp, xp.reduce_hypot
    yield from (partial(fold, square) for fold in folds)
    yield from (partial(fold, square, axis=0) for fold in (xp.sum, xp.argmin, xp.var))
    yield from (partial(fold, _array(_widest("c"))) for fold in (xp.sum, xp.prod))
    yield partial(xp.sum, _array("uint8", 2**31 + 7))
    yield partial(xp.max, _array("float16", 1 << 22, 3), axis=1)
    yield lambda: xp.argmax(square, axis=0) + xp.min(square, axis=0)
    yield from (partial(softmax, _array("float32", _LONG // n, n)) for n in (8, 1024, 16384))
    yield partial(softmax, square)
    yield partial(nearest, _array("float32", 1 << 20, 16))


@_family
def _scans() -> Calls:
    for dtype in ("int8", "float32", _widest("c")):
        yield partial(xp.cumulative_sum, _array(dtype), dtype=dtype)
    yield partial(xp.cumulative_prod, _array(_widest("c"), 4096, 4096), axis=1)
    yield from (partial(xp.cumsum, _array(_widest("f"), n, _LONG // n), axis=0) for n in (3, 4096))
    yield partial(xp.maximum.accumulate, _array("int64"))


@_family
def _sorts() -> Calls:
    for dtype in _held("uint8", "float32", "int64", "float64"):
        yield from (partial(sort, _array(dtype)) for sort in (xp.sort, xp.argsort))
    yield from (partial(xp.sort, _array(dtype, 9999, 200)) for dtype in ("float32", "int64"))
    yield partial(xp.top_k, _array("float32", 4096, 4096), 1, axis=1)
    yield partial(xp.searchsorted, _array("float32"), _array("float32"))


@_family
def _indexing() -> Calls:
    def at(ufunc: Any, x: xp.Array, terms: xp.Array) -> xp.Array:
        ufunc.at(x, places, terms)
        return x

    x, places = _array("float32"), _array("int64")
    yield lambda: x[places]
    yield partial(_written, _array("float32"), places, x)
    yield lambda: x[_array("bool")]
    yield lambda: x[x > 0]
    for bins in (5, 1 << 20):
        yield partial(totals_by_bin, places, None, bins)
        for dtype in _held("float32", "float64", "int16"):
            yield partial(at, xp.add, _array(dtype, bins), _array(dtype))
        yield partial(at, xp.maximum, _array(_widest("c"), bins), _array(_widest("c")))
    yield partial(at, xp.minimum, _array("int8", 5), _array("int16"))


@_family
def _matmul() -> Calls:
    for dtype in _held("int8", "int64", "float32", "float64", "complex64", "complex128"):
        yield partial(xp.matmul, *[_array(dtype, 4096, 4096)] * 2)
    for rows, depth, columns in [(8, 1 << 20, 8), (9999, 999, 20), (200, 200, 200)]:
        yield partial(xp.matmul, _array("float32", rows, depth), _array("float32", depth, columns))
    yield partial(xp.matmul, _array("float32", 2, 8, 1 << 20), _array("float32", 2, 1 << 20, 8))
    yield partial(xp.matmul, *[_array(_widest("f"), 1 << 18, 3, 3)] * 2)


@_family
def _solvers() -> Calls:
    for dtype in ("float32", _widest("c")):
        for shape in [(9999, 4, 4), (9999, 8, 8), (9999, 32, 32), (600, 600)]:
            a = _array(dtype, *shape)
            yield from (partial(f, a) for f in (xp.linalg.inv, xp.linalg.det, xp.linalg.cholesky))
        yield partial(xp.linalg.solve, _array(dtype, 9999, 4, 4), _array(dtype, 9999, 4, 8))
    yield partial(xp.linalg.solve, _array(_widest("f"), 4096, 4096), _array(_widest("f"), 4096))


@_family
def _decompositions() -> Calls:
    for dtype in ("float32", _widest("c")):
        for shape in [(9999, 4, 4), (999, 32, 32), (1 << 18, 8), (600, 300)]:
            yield partial(xp.linalg.qr, _array(dtype, *shape))
        for shape in [(9999, 4, 4), (999, 16, 16), (999, 64, 64)]:
            yield from (partial(f, _array(dtype, *shape)) for f in (xp.linalg.svd, xp.linalg.eigh))


@_family
def _fft() -> Calls:
    for dtype in _held("complex64", "complex128"):
        for shape in [(1000,), (4096, 4096), (1 << 22,), (999, 2 * 3 * 5 * 7 * 11), (999, 1009)]:
            yield partial(xp.fft.fft, _array(dtype, *shape))
    yield partial(xp.fft.rfft, _array("float32", 1 << 16))
    yield partial(xp.fft.rfft2, _array("float32", 2048, 2048))
    yield partial(xp.fft.irfft, _array("complex64", 4096, 513))


@_family
def _ndimage() -> Calls:
    nd = xp.ndimage
    for dtype, shape in ("float32", (4096, 4096)), ("uint8", (256, 256, 256)):
        x, box = _array(dtype, *shape), np.ones((6,) * len(shape))
        yield from (partial(nd.median_filter, x, size) for size in (3, 5, 12))
        yield partial(nd.gaussian_filter, x, 2, mode="constant")
        yield partial(nd.sobel, x)
        yield partial(nd.correlate, x, box)
        yield partial(nd.grey_opening, x, 9)
        yield partial(nd.grey_erosion, x, structure=box)
        yield partial(nd.zoom, x, 1.5, order=5, mode="grid-constant")
        yield partial(nd.distance_transform_edt, x)
    yield partial(nd.binary_fill_holes, x)


@_family
def _numerics() -> Calls:
    for dtype in ("float32", _widest("c")):
        real = np.finfo(dtype).dtype
        yield partial(xp.interp, _array(real), _array(real, 999), _array(dtype, 999))
        yield from (partial(xp.convolve, _array(dtype), _array(dtype, n)) for n in (11, 2000))
    yield partial(xp.convolve, _array("int16"), _array("int16", 99))
    yield partial(xp.poly, _array("float32", 99))
    yield partial(xp.polydiv, _array("float32", 99), _array("float32", 9))


@_family
def _random() -> Calls:
    rng, x = xp.random.default_rng(0), _array(_widest("f"))
    for own in (rng, xp.random.default_rng(0, "threefry")):
        yield partial(own.standard_normal, _LONG, "float32")
        yield partial(own.integers, 2**40 + 1, size=_LONG)
    yield partial(rng.permutation, _LONG)
    yield partial(rng.normal, x)
    yield partial(rng.beta, 0.5, 2, _LONG)
    yield partial(rng.gamma, 3, 1, _LONG)
    yield partial(rng.vonmises, 0, 2, _LONG)
    yield partial(rng.poisson, 30, _LONG)
    yield partial(rng.binomial, 90, 0.7, _LONG)
    yield partial(rng.hypergeometric, 30, 40, 20, _LONG)
    yield partial(rng.zipf, 2, _LONG)


@_family
def _signal() -> Calls:
    signal = xp.signal
    for dtype in ("float32", _widest("c")):
        x, sos = _array(dtype), np.array([[1, 2, 1, 1, -0.5, 0.25]] * 4, dtype)
        yield partial(signal.sosfilt, sos, x)
        yield partial(signal.resample_poly, x, 3, 2)
    yield partial(signal.lfilter, np.ones(33), 0.5 ** np.arange(33), _array("float32"))


@_family
def _special() -> Calls:
    special = xp.special
    pairs = ["xlogy", "rel_entr", "gammainc", "gammaincc", "chdtrc", "stdtr", "jn", "yn"]
    singles = [name for name in special.__all__ if name not in (*pairs, "betainc")]
    for dtype in _held("float32", "float64"):
        x, y, z = (_array(dtype) for _ in range(3))
        yield from _together([partial(getattr(special, name), x) for name in singles])
        yield from (partial(getattr(special, name), x, y) for name in pairs)
        yield partial(special.betainc, x, y, z)
    z = _array(_widest("c"))
    yield from (partial(f, z) for f in (special.erf, special.log_ndtr, special.gamma, special.psi))


@_family
def _custom() -> Calls:
    def counted(dtype: str) -> xp.Array:
        count = xp.ElementwiseKernel("int32 x", "raw T bins", "atomicAdd(&bins[x], 1)")
        count(_array("int32"), bins := _array(dtype, 9))
        return bins

    x = _array("float32")
    yield partial(xp.ElementwiseKernel("T x, raw T y", "T z", "z = sin(x) + y[i / 2]"), x, x)
    yield partial(xp.ElementwiseKernel("T x", "T z", "z = cmul(x, x)"), _array("complex64"))
    yield from (partial(counted, dtype) for dtype in ("float32", "int64"))
    yield partial(xp.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0"), x, x)
