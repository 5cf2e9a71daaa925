import math

import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import FLOAT, HAS_FLOAT64, INF, NAN, check, check_ulps

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.fixture(params=["cpu", "gpu"])
def styled(request, device_with):
    with xp.use_device(device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="auto")):
        yield


@pytest.mark.usefixtures("styled")
@pytest.mark.parametrize(("size", "bins"), [(1, 1), (70001, 3), (5000, 700), (5000, 20000)])
def test_few_bins_and_many(rng, size, bins):
    a = rng.integers(0, bins, size + 1)
    a[::3] = bins // 2
    weights = rng.integers(-9, 9, size + 1).astype(FLOAT)
    weights[-2:] = INF, NAN
    x, w = xp.asarray(a)[1:], xp.asarray(weights)[1:]
    check(xp.bincount(x), np.bincount(a[1:]))
    check(xp.bincount(x, w, bins), np.bincount(a[1:], weights[1:], bins), FLOAT)


def test_float_sums_are_accurate_and_repeatable_without_float64(device_with):
    with xp.use_device(device_with(CLXP_DISABLE_FLOAT64="1", CLXP_FUSION="auto")):
        x, w = xp.zeros(100000, dtype=xp.int64), xp.full(100000, 0.1)
        check_ulps(xp.bincount(x, w), np.float32([100000 * float(np.float32(0.1))]), 2)
        check(xp.bincount(x, w), xp.asnumpy(xp.bincount(x, w)))


def test_arguments_of_bincount():
    a = np.array([2, 0, 2])
    agree("bincount", a > 0)
    agree("bincount", a, weights=[1, 2, 3], minlength=5)
    agree("bincount", a[:0], minlength=2)
    agree("bincount", a[:0], a[:0])
    for bad in (-a, a[None], a.astype(FLOAT)):
        agree("bincount", bad)
    for weights in (a[1:], a.astype("complex64")):
        agree("bincount", a, weights)
    agree("bincount", a, minlength=-1)


def test_values_on_and_next_to_edges():
    for bins, limits in [(10, (0, 1)), (49, (-0.3, 7.1)), (3, (1, 1 + 1e-6))]:
        edges = np.histogram_bin_edges(np.ones(0, "float32"), bins, limits)
        beside = [np.nextafter(edges, np.float32(end)) for end in (-INF, INF)]
        a = np.concatenate([edges, *beside, np.float32([NAN, INF, -INF])])
        agree("histogram", a, bins, limits)
        agree("histogram", a, edges)


@pytest.mark.parametrize("bins", [4, [-5, 0, 0, 1, 8, 8]])
def test_weights_and_density(rng, bins):
    a = rng.integers(-9, 9, (5, 8))
    agree("histogram", a, bins, None, True)
    for weights in (a, a.astype("float32"), (a + 1j).astype("complex64")):
        agree("histogram", a, bins, weights=weights)


@pytest.mark.parametrize(
    "estimator", ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"]
)
def test_estimators(rng, estimator):
    a = rng.gamma(2, 3, 400).astype(FLOAT)
    agree("histogram", a, estimator)
    agree("histogram", a, estimator, (1, 9))
    agree("histogram", a[:0], estimator)
    agree("histogram", np.ones(5, FLOAT), estimator)
    if HAS_FLOAT64:
        agree("histogram", a.astype(int), estimator)


def test_errors_of_histogram():
    a = np.arange(4, dtype=FLOAT)
    for bins in (0, 2.5, "best", [2, 1], [[1, 2]]):
        agree("histogram", a, bins)
    for limits in ((2, 1), (0, math.inf)):
        agree("histogram", a, range=limits)
    agree("histogram", a + NAN)
    agree("histogram", a, weights=a[1:])
    agree("histogram", a, "auto", weights=a)


def test_only_extremes_are_downloaded(rng):
    x = xp.asarray(rng.integers(0, 9, 1000))
    assert downloaded(lambda: xp.bincount(x, x)) == 16
    assert downloaded(lambda: xp.histogram(x)) == 16
    assert downloaded(lambda: xp.histogram(x, 5, (0, 9), density=True)) == 0
