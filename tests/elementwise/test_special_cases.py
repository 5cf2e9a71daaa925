"""The special cases for real operands, transcribed from the text of the standard.

A row is the operands and then the result. A list stands for each of its values in turn, and a
function computes the result from the operands.
"""

import itertools
from math import copysign, pi

import numpy as np
import pytest

import clxp as xp
from tests.support import FLOATS, INF, NAN, check, check_ulps

ZEROS, INFS = [0.0, -0.0], [INF, -INF]
POSITIVE = [1e-30, 0.25, 1.0, 2.0, 3.0, 1e30]
NEGATIVE = [-v for v in POSITIVE]
NONZERO = POSITIVE + NEGATIVE
FINITE = NONZERO + ZEROS
NUMBERS = FINITE + INFS
ANY = [*NUMBERS, NAN]
ABOVE_0, BELOW_0 = [*POSITIVE, INF], [*NEGATIVE, -INF]
ABOVE_1, BELOW_MINUS_1 = [1.001, 2.0, 1e30, INF], [-1.001, -2.0, -1e30, -INF]
ODD, NOT_ODD = [1.0, 3.0, 2.0**24 - 1], [0.5, 2.0, 2.5, 1e30, INF]
MINUS_ODD, MINUS_NOT_ODD = [-v for v in ODD], [-v for v in NOT_ODD]


class About(float):
    """A result that the standard calls an implementation-dependent approximation."""


def first(a, *_):
    return a


def second(_, b):
    return b


KEEPS_NAN, KEEPS_ZERO, KEEPS_INF = (NAN, NAN), (ZEROS, first), (INFS, first)
EITHER_NAN = [(NAN, ANY, NAN), (ANY, NAN, NAN)]
ROUNDING = [KEEPS_NAN, KEEPS_ZERO, KEEPS_INF, ([-3.0, 1.0, 2.0**23 + 1, 1e30], first)]
LOGARITHM = [KEEPS_NAN, (BELOW_0, NAN), (ZEROS, -INF), (1.0, 0.0), (INF, INF)]
DIVISION = [
    *EITHER_NAN,
    (INFS, INFS, NAN),
    (ZEROS, ZEROS, NAN),
    (ZEROS, ABOVE_0 + BELOW_0, lambda a, b: a * copysign(1, b)),
    (ABOVE_0 + BELOW_0, ZEROS, lambda a, b: copysign(INF, a) * copysign(1, b)),
    (INFS, NONZERO, lambda a, b: a * copysign(1, b)),
    (NONZERO, INFS, lambda a, b: copysign(0, a) * copysign(1, b)),
]
EQUAL = [(INF, INF), (-INF, -INF), (ZEROS, ZEROS), (2.0, 2.0)]
UNEQUAL = [(NAN, ANY), (ANY, NAN), (INF, -INF), (-INF, INF), (POSITIVE, NEGATIVE)]

CASES = {
    "abs": [KEEPS_NAN, (-0.0, 0.0), (-INF, INF)],
    "acos": [KEEPS_NAN, (ABOVE_1 + BELOW_MINUS_1, NAN), (1.0, 0.0)],
    "acosh": [KEEPS_NAN, ([0.999, *ZEROS, *BELOW_0], NAN), (1.0, 0.0), (INF, INF)],
    "add": [
        *EITHER_NAN,
        (INFS, INFS, lambda a, b: a if a == b else NAN),
        (INFS, FINITE, first),
        (FINITE, INFS, second),
        (-0.0, ZEROS, second),
        (0.0, ZEROS, 0.0),
        (ZEROS, NONZERO, second),
        (NONZERO, ZEROS, first),
        *[(v, -v, 0.0) for v in NONZERO],
    ],
    "asin": [KEEPS_NAN, KEEPS_ZERO, (ABOVE_1 + BELOW_MINUS_1, NAN)],
    "asinh": [KEEPS_NAN, KEEPS_ZERO, KEEPS_INF],
    "atan": [KEEPS_NAN, KEEPS_ZERO, (INF, About(pi / 2)), (-INF, About(-pi / 2))],
    "atan2": [
        *EITHER_NAN,
        (ABOVE_0, ZEROS, About(pi / 2)),
        (BELOW_0, ZEROS, About(-pi / 2)),
        (ZEROS, [0.0, *ABOVE_0], first),
        (ZEROS, [-0.0, *BELOW_0], lambda a, b: About(copysign(pi, a))),
        (NONZERO, INF, lambda a, b: copysign(0, a)),
        (NONZERO, -INF, lambda a, b: About(copysign(pi, a))),
        (INFS, FINITE, lambda a, b: About(copysign(pi / 2, a))),
        (INFS, INF, lambda a, b: About(copysign(pi / 4, a))),
        (INFS, -INF, lambda a, b: About(copysign(3 * pi / 4, a))),
    ],
    "atanh": [KEEPS_NAN, KEEPS_ZERO, (ABOVE_1 + BELOW_MINUS_1, NAN), (-1.0, -INF), (1.0, INF)],
    "ceil": ROUNDING,
    "clip": [(NAN, -1.0, 1.0, NAN), (FINITE, NAN, INF, NAN), (FINITE, -INF, NAN, NAN)],
    "copysign": [(NUMBERS, [*ANY, -NAN], copysign)],
    "cos": [KEEPS_NAN, (ZEROS, 1.0), (INFS, NAN)],
    "cosh": [KEEPS_NAN, (ZEROS, 1.0), (INFS, INF)],
    "divide": DIVISION,
    "equal": [*[(*row, True) for row in EQUAL], *[(*row, False) for row in UNEQUAL]],
    "exp": [KEEPS_NAN, (ZEROS, 1.0), (INF, INF), (-INF, 0.0)],
    "expm1": [KEEPS_NAN, KEEPS_ZERO, (INF, INF), (-INF, -1.0)],
    "floor": ROUNDING,
    "floor_divide": DIVISION,
    "hypot": [
        (INFS, ANY, INF),
        (ANY, INFS, INF),
        (ZEROS, NUMBERS, lambda a, b: abs(b)),
        (NUMBERS, ZEROS, lambda a, b: abs(a)),
        ([*FINITE, NAN], NAN, NAN),
        (NAN, FINITE, NAN),
    ],
    "isfinite": [([*INFS, NAN], False), (FINITE, True)],
    "isinf": [(INFS, True), ([*FINITE, NAN], False)],
    "isnan": [([NAN, -NAN], True), (NUMBERS, False)],
    "log": LOGARITHM,
    "log1p": [KEEPS_NAN, KEEPS_ZERO, (BELOW_MINUS_1, NAN), (-1.0, -INF), (INF, INF)],
    "log2": LOGARITHM,
    "log10": LOGARITHM,
    "logaddexp": [*EITHER_NAN, (INF, NUMBERS, INF), (NUMBERS, INF, INF), (-INF, -INF, -INF)],
    "maximum": EITHER_NAN,
    "minimum": EITHER_NAN,
    "multiply": [
        *EITHER_NAN,
        (INFS, ZEROS, NAN),
        (ZEROS, INFS, NAN),
        (INFS + ZEROS, NONZERO, lambda a, b: a * copysign(1, b)),
        (NONZERO + INFS, INFS, lambda a, b: b * copysign(1, a)),
    ],
    "nextafter": [*EITHER_NAN, (ZEROS, ZEROS, second)],
    "not_equal": [*[(*row, False) for row in EQUAL], *[(*row, True) for row in UNEQUAL]],
    "pow": [
        ([v for v in ANY if v != 1], NAN, NAN),
        (ANY, ZEROS, 1.0),
        (NAN, ABOVE_0 + BELOW_0, NAN),
        (ABOVE_1 + BELOW_MINUS_1, INFS, lambda a, b: INF if b > 0 else 0.0),
        ([1.0, -1.0], INFS, 1.0),
        (1.0, NUMBERS, 1.0),
        ([0.999, -0.5, *ZEROS], INFS, lambda a, b: 0.0 if b > 0 else INF),
        (INF, ABOVE_0, INF),
        (INF, BELOW_0, 0.0),
        (-INF, ODD, -INF),
        (-INF, NOT_ODD, INF),
        (-INF, MINUS_ODD, -0.0),
        (-INF, MINUS_NOT_ODD, 0.0),
        (0.0, ABOVE_0, 0.0),
        (0.0, BELOW_0, INF),
        (-0.0, ODD, -0.0),
        (-0.0, NOT_ODD, 0.0),
        (-0.0, MINUS_ODD, -INF),
        (-0.0, MINUS_NOT_ODD, INF),
        (NEGATIVE, [0.5, -0.5, 2.5], NAN),
    ],
    "reciprocal": [KEEPS_NAN, (0.0, INF), (-0.0, -INF), (INF, 0.0), (-INF, -0.0)],
    "remainder": [
        *EITHER_NAN,
        (INFS, NUMBERS, NAN),
        (NUMBERS, ZEROS, NAN),
        (ZEROS, ABOVE_0, 0.0),
        (ZEROS, BELOW_0, -0.0),
        (POSITIVE, INF, first),
        (POSITIVE, -INF, second),
        (NEGATIVE, INF, second),
        (NEGATIVE, -INF, first),
    ],
    "round": [*ROUNDING, (0.5, 0.0), (-0.5, -0.0), ([1.5, 2.5], 2.0), ([-3.5, -4.5], -4.0)],
    "sign": [KEEPS_NAN, (BELOW_0, -1.0), (ZEROS, 0.0), (ABOVE_0, 1.0)],
    "signbit": [([0.0, NAN, *ABOVE_0], False), ([-0.0, -NAN, *BELOW_0], True)],
    "sin": [KEEPS_NAN, KEEPS_ZERO, (INFS, NAN)],
    "sinh": [KEEPS_NAN, KEEPS_ZERO, KEEPS_INF],
    "sqrt": [KEEPS_NAN, KEEPS_ZERO, (BELOW_0, NAN), (INF, INF)],
    "subtract": [*EITHER_NAN, (INF, INF, NAN), (-0.0, 0.0, -0.0), (ZEROS, -0.0, 0.0)],
    "tan": [KEEPS_NAN, KEEPS_ZERO, (INFS, NAN)],
    "tanh": [KEEPS_NAN, KEEPS_ZERO, (INF, 1.0), (-INF, -1.0)],
    "trunc": ROUNDING,
}


def expand(rows):
    for *operands, result in rows:
        for values in itertools.product(*(v if isinstance(v, list) else [v] for v in operands)):
            yield *values, result(*values) if callable(result) else result


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", CASES)
def test_special_cases(name, dtype):
    """The rows repeat, so that each lands both in a kernel's vector body and near its tail."""
    for approximate in (False, True):
        rows = [row for row in expand(CASES[name]) if isinstance(row[-1], About) == approximate]
        if not rows:
            continue
        *operands, results = zip(*rows * 17, strict=True)
        x = getattr(xp, name)(*(xp.asarray(np.array(column, dtype)) for column in operands))
        want = np.array(results, bool if isinstance(results[0], bool) else dtype)
        if approximate:
            check_ulps(x, want, 6)
        else:
            check(x, want, zero_signs=name != "sign", note=f"rows: {rows}")


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_copysign_sets_the_sign_of_nan(dtype):
    a, b = np.meshgrid(np.array([NAN, -NAN], dtype), np.array([*ANY, -NAN], dtype))
    got = xp.asnumpy(xp.copysign(xp.asarray(a), xp.asarray(b)))
    assert np.isnan(got).all()
    assert np.signbit(got).tolist() == np.signbit(b).tolist()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "exponent, want",
    [
        (2, [0.0, 0.0, INF, INF, NAN, 16.0, 16.0]),
        (0.5, [0.0, 0.0, INF, INF, NAN, 2.0, NAN]),
        (-1, [INF, -INF, 0.0, -0.0, NAN, 0.25, -0.25]),
        (0, [1.0] * 7),
    ],
)
def test_scalar_exponents_keep_the_special_cases_of_pow(dtype, exponent, want):
    x = xp.asarray(np.array([0.0, -0.0, INF, -INF, NAN, 4.0, -4.0], dtype))
    check(x**exponent, want, dtype)
    check(xp.pow(x, float(exponent)), want, dtype)
