"""Vectors of integers are divided as doubles, which must never round a quotient to the next."""

import pytest

import clxp as xp
from tests.support import check


@pytest.mark.parametrize(
    ("dtype", "bits"),
    [("int32", [31]), ("uint32", [32]), ("int64", [49, 50, 51, 54]), ("uint64", [50, 51, 52, 54])],
)
def test_dividends_beside_a_multiple_of_the_divisor(rng, dtype, bits):
    for most in bits:
        divisors = rng.integers(1, 2 ** rng.integers(1, most, 4096), endpoint=True)
        multiples = (2**most - 2) // divisors * divisors
        a, b = (multiples + rng.integers(-1, 2, 4096)).astype(dtype), divisors.astype(dtype)
        if a.dtype.kind == "i":
            a, b = (v * rng.choice([-1, 1], 4096).astype(dtype) for v in (a, b))
        x, y = xp.asarray(a), xp.asarray(b)
        check(x // y, a // b)
        check(x % y, a % b)
