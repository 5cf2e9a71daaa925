import numpy as np
import pytest

import clxp as xp
from clxp._statistics.quantile_methods import METHODS
from tests.agreement import agree, downloaded
from tests.support import FLOAT, INF, NAN, check

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.fixture
def holes(rng):
    """Row k has k values, among NaN."""
    a = rng.uniform(-9, 9, (9, 8)).astype(FLOAT)
    a[np.triu_indices(9, m=8)] = NAN
    return rng.permuted(a, axis=1)


@pytest.mark.parametrize("name", ["median", "nanmedian"])
def test_medians(name, holes):
    for axis in (None, 0, 1):
        agree(name, holes, axis)
        agree(name, holes[:0], axis)
    agree(name, holes.reshape(3, 3, 8), (2, 0), None, True, True)
    agree(name, holes, 1, out=np.zeros(9, FLOAT))
    agree(name, np.array([[INF, INF], [-INF, INF], [1, INF]], FLOAT), 1)
    agree(name, np.array([127, 125, 3, 126], "int8"))
    agree(name, np.array(3, FLOAT))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_methods(name, method, holes):
    # Sixteenths put positions exactly on values, and exactly between them.
    agree(name, holes, np.arange(17, dtype=FLOAT) / 16, 1, method=method)
    agree(name, holes[-1, :7], 0.3, method=method)
    agree(name, np.array([7, -2, 4, 9]), [0.5, 0.9], method=method)


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_shapes_dtypes_and_errors(name, holes):
    a = holes.reshape(3, 3, 8)
    agree(name, a, [0.25, 1], (0, 2), keepdims=True)
    agree(name, a, [[0.25, 1], [0, 0.5]])
    agree(name, a, [0.25, 1], -1, np.zeros((2, 3, 3), FLOAT))
    for q in (0.5, [0.5], np.float32(0.5), 1):
        agree(name, np.array([1, 5, 2], "float32"), q)
    agree(name, np.array([7, -2]), 1)
    agree(name, np.array([True, False]), 0.5)
    agree(name, holes[:0], 0.5, 0)
    agree(name, holes[:0], 0.5, 1)
    for q in (-0.1, [0, 1.1], NAN, [[[0.5]]]):
        agree(name, a, q)
    agree(name, a, 0.5, method="cubic")
    agree(name, np.ones(2, "complex64"), 0.5)


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_weights(name, holes, rng):
    q, weights = [0, 0.25, 0.5, 1], rng.integers(1, 5, holes.shape)
    weights[-1, holes[-1].argmin()] = 0
    agree(name, holes, q, 1, method="inverted_cdf", weights=weights)
    agree(name, holes[-1], 0.5, 0, weights=weights[0])
    agree(name, holes, q, method="inverted_cdf", weights=weights[0])
    for given in (weights[0], weights[0, 1:], -weights[0], 0 * weights[0], np.full(8, INF)):
        agree(name, holes[-1], q, 0, method="inverted_cdf", weights=given)


def test_slices_share_weights_and_the_axes_of_q_come_first(rng):
    # NumPy's own nanquantile mishandles both, so its quantile is the oracle.
    a, weights = rng.random((3, 5, 4)).astype(FLOAT), rng.integers(1, 9, (4, 3))
    arguments = [[0.25, 1], [0, 0.5]], (2, 0), None, False, "inverted_cdf"
    want = np.quantile(a, *arguments, weights=weights)
    for function in (xp.quantile, xp.nanquantile):
        check(function(xp.asarray(a), *arguments, weights=weights), want)


def test_nothing_is_downloaded(holes):
    x = xp.asarray(holes)
    assert downloaded(lambda: (xp.median(x, 1), xp.nanmedian(x, 1))) == 0
    assert downloaded(lambda: (xp.quantile(x, [0.1, 0.7], 1), xp.nanquantile(x, 0.1, 1))) == 0


@pytest.mark.parametrize("name", ["percentile", "nanpercentile"])
def test_percentiles(name, holes):
    for q in (30, 100, 12.5, [0, 50], np.float32(40), np.array([25, 75]), 101, [-1]):
        agree(name, holes, q, 1)
        agree(name, np.array([1, 5, 2], "float32"), q)
        agree(name, np.array([7, -2, 4]), q)
    agree(name, holes, 40, 1, None, False, "nearest", True)
    agree(name, holes[-1], [20, 70], method="inverted_cdf", weights=np.arange(8))


def test_levels_on_the_device_stay_there(holes):
    x, q = xp.asarray(holes), xp.linspace(0, 1, 50)
    assert downloaded(lambda: xp.quantile(x, q, 1)) == 1
    assert downloaded(lambda: xp.percentile(x, [q[3], 50])) == 1


@pytest.mark.parametrize("name", ["median", "nanmedian"])
def test_complex_medians(name):
    agree(name, np.complex64([[1 + 2j, 1 - 1j, 0, 5j], [3, NAN, 1j, 2]]), 1)
