"""float16: stored as half, computed in float32 and rounded at each step, as NumPy does it."""

import pickle

import numpy as np
import pytest

import clxp as xp
from tests.support import DTYPES, FLOATS, LAYOUTS, check, check_ulps, laid_out, sample

EVERY = np.arange(2**16, dtype="uint16").view("float16")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_casts_are_exact_one_way_and_round_once_the_other(dtype):
    check(xp.astype(xp.asarray(EVERY), dtype), EVERY.astype(dtype))
    finite = np.unique(EVERY[np.isfinite(EVERY)]).astype(dtype)
    ties = np.append((finite[1:] + finite[:-1]) / 2, np.array([65520, -65520], dtype))
    info = np.finfo(dtype)
    extremes = np.array([np.nan, np.inf, -info.max, info.smallest_subnormal, -info.tiny], dtype)
    a = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), extremes])
    check(xp.astype(xp.asarray(a), xp.float16), a.astype("float16"))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_promotion_and_casts_with_every_dtype(rng, auto, dtype):
    a, b = np.abs(sample(rng, 9, "float16")), sample(rng, 9, dtype)
    x, y = xp.asarray(a, device=auto), xp.asarray(b, device=auto)
    check(xp.astype(x, dtype), a.astype(dtype))
    if np.result_type(a, b) in [*DTYPES, a.dtype]:
        check(x + y, a + b)
    if dtype.kind != "c":
        check(xp.astype(y, xp.float16), b.astype("float16"))


def test_each_step_of_a_fused_chain_rounds(rng):
    def chain(ns, x, y):
        return ns.where(x < y, ns.sqrt(abs(x)) * y + 0.1, ns.nextafter(x, y) / y) - x

    other = rng.permutation(EVERY)
    check(chain(xp, xp.asarray(EVERY), xp.asarray(other)), chain(np, EVERY, other))


@pytest.mark.parametrize("name", ["exp", "log", "tanh", "floor", "negative", "reciprocal"])
def test_functions(auto, name):
    a = EVERY[::131]
    check_ulps(getattr(xp, name)(xp.asarray(a, device=auto)), getattr(np, name)(a), 1)


@pytest.mark.parametrize("scalar", [0.1, 3, 65519.0, 65520.0, -1e9, 10**6, 1e-9, True])
def test_scalars_are_rounded_first(scalar):
    a = np.float16([0.5, -3, 1000])
    x = xp.asarray(a)
    for _ in range(2):  # The second call takes the short cut for types seen before.
        check(x * scalar, a * np.float16(scalar))
    check(xp.full(2, scalar, dtype=xp.float16), np.full(2, scalar, "float16"))
    x[1] = a[1] = scalar
    check(x, a)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_indexing_and_writes(rng, auto, layout):
    a, x = laid_out(sample(rng, (5, 7), "float16"), layout, auto)
    check(x[[3, 0], ::-2], a[[3, 0], ::-2])
    check(x[x > 0], a[a > 0])
    x[[1, 4], 2] = a[[1, 4], 2] = 0.3
    x[1:] += x[:-1]
    a[1:] += a[:-1]
    check(xp.concat([x, x]), np.concatenate([a, a]))
    check(pickle.loads(pickle.dumps(x)), a)


def test_ordering(rng):
    a = rng.permutation(EVERY[::37])
    x, ordered = xp.asarray(a), np.sort(a, stable=True)
    check(xp.sort(x), ordered)
    check(xp.argsort(x), np.argsort(a, stable=True))
    check(xp.searchsorted(xp.asarray(ordered), x), np.searchsorted(ordered, a))
    check(xp.unique_values(x), np.unique(a, equal_nan=False))
    check(xp.isin(x, x[:99]), np.isin(a, a[:99]))


def test_sums_and_products_accumulate_in_float32():
    x = xp.ones((2, 5000), dtype=xp.float16)
    check(xp.sum(x, axis=1), [5000] * 2, "float16")
    check(x @ x.T, [[5000] * 2] * 2, "float16")
    check(xp.tensordot(x, x, axes=2), 10000, "float16")
    check(xp.vecdot(x * 300, x * 300 * xp.asarray([1, -1] * 2500, dtype=xp.int8)), [0, 0], x.dtype)
    check(xp.linalg.vector_norm(x * 300), 30000, "float16")
    check(xp.linalg.matrix_norm(x * 300), 30000, "float16")


def test_factorisations_and_transforms_give_float32():
    a = np.float16([[4, 2], [2, 5]])
    check_ulps(xp.linalg.cholesky(xp.asarray(a)), np.float32([[2, 0], [1, 2]]), 1)
    check(xp.fft.rfft(xp.asarray(a)), [[6, 2], [7, -3]], "complex64", zero_signs=False)


def test_data_type_functions():
    assert (xp.finfo(xp.float16).max, xp.finfo(xp.float16).eps) == (65504, 2**-10)
    assert xp.isdtype(xp.float16, "real floating")
    assert xp.result_type(xp.float16, 1j) == xp.complex64
    assert xp.can_cast(xp.ones(1, dtype=xp.int8), xp.float16)
    assert not xp.can_cast(xp.int16, xp.float16)
    check(xp.arange(2040, 2060, dtype=xp.float16), np.arange(2040, 2060).astype("float16"))
