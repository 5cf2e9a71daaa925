import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree
from tests.support import FLOAT, INF, NAN

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.mark.parametrize("shape", [(9, 3), (3, 3), (2, 5), (0, 2), (3, 0)])
@pytest.mark.parametrize("columns", [(), (2,), (0,)])
def test_shapes(rng, shape, columns):
    a = (rng.normal(size=shape) + 4 * np.eye(*shape)).astype(FLOAT)
    agree("linalg.lstsq", a, rng.normal(size=shape[:1] + columns).astype(FLOAT))


@pytest.mark.parametrize("dtype", ["int64", "float32", "complex64"])
def test_dtypes(dtype):
    a = np.array([[3, 1], [1, -2], [0, 1]]).astype(dtype)
    agree("linalg.lstsq", a + 1j if dtype == "complex64" else a, a[::-1, 0])


def test_rank_and_cutoff():
    b = np.array([1, 2, 4], FLOAT)
    agree("linalg.lstsq", np.array([[1, 2], [2, 4], [3, 6]], FLOAT), b)
    agree("linalg.lstsq", np.zeros((3, 2), FLOAT), b)
    for rcond in (0.1, 0.001, -1, 2):
        agree("linalg.lstsq", np.array([[1, 0], [0, 0.01], [0, 0]], FLOAT), b, rcond)


def test_errors():
    a = np.ones((3, 2), FLOAT)
    for bad in ((a[0], a[0]), (a, a[0]), (a[None], a)):
        agree("linalg.lstsq", *bad)
    for value in (NAN, INF):
        with pytest.raises(xp.linalg.LinAlgError, match="did not converge"):
            xp.linalg.lstsq(xp.asarray(a * value), xp.asarray(a))
