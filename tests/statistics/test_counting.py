import math

import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import FLOAT, HAS_FLOAT64, INF, NAN, check, check_ulps, narrowed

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
    for minlength in (255, 256):
        agree("bincount", np.uint8([255, 0, 255]), minlength=minlength)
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
    assert downloaded(lambda: xp.bincount(x.astype(xp.uint8), minlength=256)) == 0
    assert downloaded(lambda: xp.histogram(x)) == 16
    assert downloaded(lambda: xp.histogram(x, 5, (0, 9), density=True)) == 0
    assert downloaded(lambda: xp.histogram(x, [0, 2, 9])) == 0
    assert downloaded(lambda: xp.histogram(x, xp.quantile(x, [0, 0.3, 1]))) == 1
    assert downloaded(lambda: xp.histogram2d(x, x)) == 32
    assert downloaded(lambda: xp.histogram2d(x, x, [3, [0, 4]], [(0, 9), None])) == 0


def test_internal_tables_are_no_implicit_transfers(device_with):
    a = np.arange(9, dtype=FLOAT)
    x = xp.asarray(a, device=device_with(CLXP_IMPLICIT_TRANSFER="raise", CLXP_FUSION="auto"))
    for call in (
        lambda a: np.histogram(a, 3)[0],
        lambda a: np.histogram_bin_edges(a, "stone"),
        lambda a: np.histogram2d(a, a, 2)[0],
        lambda a: np.percentile(a, [25, 50]),
    ):
        check(call(x), call(a), call(x).dtype)


def test_edges_alone(rng):
    a = rng.random(20, "float32")
    for bins in (3, "sturges", [0, 0.5, 2], [1, 0]):
        agree("histogram_bin_edges", a, bins, (0, 2))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"bins": (2, 3), "range": [(0, 4), None], "density": True},
        {"bins": [0, 1, 1, 4]},
        {"bins": [np.float32([-1, 0, 3]).tolist(), 2], "weights": np.arange(40)},
        {"bins": np.array([0, 2, 5]), "weights": np.arange(40, dtype="float32"), "density": True},
        *[{"bins": bins} for bins in (0, 2.5, [3], [[2, 1], 2], [[[1, 2]], 2])],
        *[{"range": limits} for limits in ([(0, 1)], [(1, 0), None], [None, (0, INF)])],
        {"weights": np.ones(3, "float32")},
    ],
    ids=lambda options: "-".join(options),
)
def test_histogram2d(rng, options):
    x, y = rng.integers(-2, 7, (2, 40)).astype("float32")
    agree("histogram2d", x, y, **options)


def test_samples_of_histogramdd(rng):
    a = rng.integers(0, 8, (50, 3))
    holes = np.float32([[0, NAN], [1, 1], [INF, 0], [2, 2]])
    cases = [(a, (2, 4, 1)), (a[:, 0], 4), (a[:0], 2), ([*a.T], 2), (a.T.tolist(), 2), ([1, 2], 2)]
    for sample, bins in [*cases, (holes, [[0, 1, 2]] * 2)]:
        counts, edges = xp.histogramdd(sample, bins)
        want = np.histogramdd(sample, bins)
        for got, own in zip([counts, *edges], [want[0], *want[1]], strict=True):
            check(got, narrowed(own))
    agree("histogramdd", holes)
    agree("histogram2d", a[:, 0], a[1:, 1])
