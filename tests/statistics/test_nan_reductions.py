import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree, downloaded
from tests.support import FLOAT, INF, NAN

pytestmark = pytest.mark.usefixtures("few_compiles")

FOLDS = ["nansum", "nanprod", "nanmin", "nanmax", "nanmean", "nanvar", "nanstd"]
ONE_AXIS = ["nanargmin", "nanargmax", "nancumsum", "nancumprod"]
HOLES = np.array([[1, NAN, -2, 4], [NAN] * 4, [INF, 3, NAN, 0.5], [-INF, NAN, NAN, 7]], FLOAT)


@pytest.mark.parametrize("name", FOLDS + ONE_AXIS)
def test_axes_and_special_values(name):
    for a in (HOLES, HOLES[[0, 2, 3]], HOLES[:0], HOLES[0, 0, ...]):
        for axis in (None, 1, -2, 2) if a.ndim else (None, -1, 1):
            agree(name, a, axis)
    if name in FOLDS:
        for axis in ((0, 2), (), (1, 1)):
            agree(name, HOLES.reshape(2, 2, 4), axis=axis, keepdims=True)


@pytest.mark.parametrize("name", FOLDS + ONE_AXIS)
def test_integers_and_bools(name):
    a = np.array([[3, -1, 0], [2, 2, 5]])
    agree(name, a, axis=1)
    agree(name, a > 0, axis=1)


@pytest.mark.parametrize("name", FOLDS)
def test_where_and_out(name):
    mask = np.array([True, True, True, False])
    agree(name, HOLES, 1, where=mask)
    agree(name, HOLES, 1, where=mask, initial=2)
    agree(name, HOLES[:, :0], 1, initial=2)
    agree(name, HOLES, 1, out=np.zeros(4, FLOAT))
    agree(name, HOLES, 1, out=np.zeros(3, FLOAT))


@pytest.mark.parametrize("name", ["nanvar", "nanstd"])
def test_degrees_of_freedom_and_a_known_mean(name):
    agree(name, HOLES, 1, None, None, 1, True)
    agree(name, HOLES, 1, correction=3)
    agree(name, HOLES, 1, ddof=1, correction=1)
    agree(name, HOLES, 1, mean=np.ones((4, 1), FLOAT))
    agree(name, HOLES, 1, dtype=np.int64)
    # The standard asks for NaN where NumPy divides integers' deviations by zero.
    assert xp.all(xp.isnan(getattr(xp, name)(xp.asarray([[1, 2], [3, 3]]), 1, ddof=2)))


@pytest.mark.parametrize("name", ["nanmin", "nanmax"])
@pytest.mark.parametrize("out", ["bool", "int8", "uint8", "float16", "float32", "complex64"])
@pytest.mark.parametrize("dtype", ["bool", "int16", "float32"])
def test_initial_counts_as_out_holds_it(name, dtype, out):
    a = np.array([[1.5, 5, 300.25], [-2.5, 9, 7]]).astype(dtype)
    for initial in (2.5, 0.1, 1000, -1, np.nan, np.float32(2.5)):
        for terms in (a, a[:0]):
            agree(name, terms, 0, np.zeros(3, out), initial=initial)


def test_a_complex_number_with_one_nan_part_is_left_out():
    a = np.array([1 + 2j, complex(3, NAN), -1j], "complex64")
    agree("nanmean", a)
    agree("nanvar", a)


@pytest.mark.parametrize("name", FOLDS + ONE_AXIS)
def test_only_a_possible_error_needs_a_download(name):
    x = xp.asarray(HOLES[[0, 2, 3]])
    assert downloaded(lambda: getattr(xp, name)(x, axis=1)) == name.startswith("nanarg")
