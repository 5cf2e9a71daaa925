"""GPU-style maps whose operands disagree on the fastest axis."""

import numpy as np
import pytest

import clxp as xp
from tests.support import check


@pytest.fixture
def device(device_with):
    return device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE="gpu")


@pytest.mark.parametrize("side", [31, 32, 33, 63, 97, 300])
def test_a_matrix_and_its_own_transpose(device, side, rng):
    a = rng.integers(-99, 99, (side, side), "int32")
    x = xp.asarray(a, device=device)
    assert ("void transpose(" in xp.explain(x - 2 * x.T)) == (side >= 32)
    check(x - 2 * x.T, a - 2 * a.T)


def test_stacks_of_several_dtypes_in_place(device, rng):
    a = rng.integers(-99, 99, (3, 45, 70)).astype("complex64")
    b, c = rng.integers(-99, 99, (2, 3, 70, 91), "int8")
    x, y, z = (xp.asarray(host, device=device) for host in (a, b, c.astype("complex64")))
    x += y.mT[:, 1::2] * z.mT[:, 44::-1]
    check(x, a + b.mT[:, 1::2] * c.mT[:, 44::-1].astype(np.complex64))
