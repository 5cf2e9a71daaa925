"""The rejection samplers, in each of their branches."""

import numpy as np
import pytest

import clxp as xp
from tests.random.laws import CONTINUOUS, DISCRETE, LEVEL, fit


@pytest.mark.parametrize(
    ("method", "regimes"),
    [
        ("beta", [(0.5, 2), (3, 4)]),
        ("gamma", [(0.5, 1), (3, 1)]),
        ("vonmises", [(0, 2)]),
        ("poisson", [(3,), (30,)]),
        ("binomial", [(9, 0.3), (90, 0.7)]),
        ("hypergeometric", [(30, 40, 20)]),
        ("zipf", [(2,)]),
    ],
)
def test_samplers(method, regimes):
    law, _ = (CONTINUOUS | DISCRETE)[method]
    columns = [np.array(column) for column in zip(*regimes, strict=True)]
    x = xp.asnumpy(getattr(xp.random.default_rng(0), method)(*columns, (131, len(regimes))))
    for column, parameters in zip(x.T, regimes, strict=True):
        assert fit(column, law(*parameters)) > LEVEL
