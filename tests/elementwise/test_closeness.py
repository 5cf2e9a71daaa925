import numpy as np
import pytest

import clxp as xp
from tests.agreement import agree
from tests.support import FLOAT, INF, NAN

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.mark.parametrize("equal_nan", [False, True])
def test_every_pair_of_special_values(equal_nan):
    a = np.array([0, 1e-9, 1, 1 + 5e-6, 1.1, INF, -INF, NAN], FLOAT)
    agree("isclose", a[:, None], a, equal_nan=equal_nan)
    agree("isclose", a[:, None], a, 0.095, np.zeros(8, FLOAT), equal_nan)
    for scalar in (1, INF, NAN):
        agree("isclose", a, scalar, equal_nan=equal_nan)
        agree("isclose", scalar, a, equal_nan=equal_nan)


def test_other_kinds_of_operand():
    agree("isclose", np.array([1, 200], "uint8"), np.array([2, 3], "uint8"), atol=1)
    agree("isclose", np.array([True, False]), True)
    agree("isclose", np.array([1j, 1], "complex64"), [1j, 1j])
    assert xp.isclose(1.0, 1) is np.True_
    agree("isclose", np.ones(2, FLOAT), np.ones(3, FLOAT))


def test_allclose_gives_a_python_bool():
    x = xp.asarray([1.0, NAN])
    assert xp.allclose(x, x) is False
    assert xp.allclose(x, x, equal_nan=True) is True
    assert xp.allclose(x[:0], 3) is True
