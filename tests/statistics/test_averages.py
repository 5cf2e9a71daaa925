import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import FLOAT, check

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.fixture
def a(rng):
    return rng.uniform(1, 9, (3, 7)).astype(FLOAT)


def test_axes_and_weights_of_average(rng):
    a = rng.uniform(1, 9, (2, 3, 4)).astype(FLOAT)
    for axis, weights in [
        *[(None, None), (1, None), (None, a), (-1, [1, 2, 0, 4]), ((2, 0), a[:, 0].T.copy())],
        *[(None, a[0]), (0, a[0, 0]), (3, a)],
    ]:
        agree("average", a, axis, weights, True)
        agree("average", a, axis, weights, keepdims=True)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "complex64"])
def test_dtypes_of_average(dtype):
    a = np.array([1, 0, 3]).astype(dtype)
    for weights in (None, a, np.float32([1, 2, 3])):
        agree("average", a, weights=weights, returned=True)


def test_weights_that_sum_to_zero():
    with pytest.raises(ZeroDivisionError, match="zero"):
        xp.average([[1, 2], [3, 4]], 1, [[1, 1], [1, -1]])


@pytest.mark.parametrize("name", ["cov", "corrcoef"])
def test_variables(name, a):
    for m in (a, a[0], a[:1], a[:, :1], a[:0], a[:, :0], a[None], a.astype(int), a + 1j * a[::-1]):
        agree(name, m)
        agree(name, m, rowvar=False)
    agree(name, a, a[0] ** 2)
    agree(name, a.T.copy(), a[0] ** 2, False)
    agree(name, a, a**2, False)
    agree(name, a, a[:, 1:])
    agree(name, [1, 2, 4], [3, 1, 0])
    for dtype in (np.float32, np.int32):
        agree(name, a, dtype=dtype)


def test_degrees_of_freedom_and_weights(a):
    counts, trust = np.array([1, 2, 0, 3, 1, 1, 2]), a[0] / 4
    for weights in ((None, None), (counts, None), (None, trust), (counts, trust)):
        for bias, ddof in ((False, None), (True, None), (True, 2), (False, 99), (False, 0.5)):
            agree("cov", a, None, True, bias, ddof, *weights)
    for bad in ({"fweights": trust}, {"fweights": -counts}, {"aweights": -trust}):
        agree("cov", a, **bad)
    with pytest.raises(RuntimeError, match="observations"):
        xp.cov(a, aweights=trust[1:])


def test_correlations_stay_within_one():
    x = xp.asarray(np.outer(np.arange(1, 30) / 7, [0.1, 0.7, 0.3]), dtype=FLOAT)
    check(xp.max(xp.corrcoef(x)), 1, FLOAT)


def test_only_a_possible_error_needs_a_download(a):
    x = xp.asarray(a)
    assert downloaded(lambda: (xp.cov(x), xp.corrcoef(x), xp.average(x))) == 0
    assert downloaded(lambda: xp.average(x, weights=x)) == 1
