"""Which parameters are refused, the shapes of results, and what a check reads."""

import inspect
import warnings
from itertools import product

import numpy as np
import pytest

import clxp as xp
from clxp.random import default_rng
from tests.random.laws import CONTINUOUS, DISCRETE
from tests.support import FLOAT, INF, NAN, check

LAWS = CONTINUOUS | DISCRETE
REALS = [-1.0, 0.0, 1e-30, 0.5, 1.0, 3.0, 1e19, INF, NAN]
COUNTS = [-1, 0, 4, 9, 10**9]


@pytest.fixture
def pending(auto):
    """A generator whose draws are not computed unless they are read."""
    with xp.use_device(auto):
        yield default_rng(0)


def outcome(function, *arguments, **keywords):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = function(*arguments, **keywords)
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        return ValueError if isinstance(error, ValueError) else type(error)
    found = found if hasattr(found, "shape") else np.asarray(found)
    return found.shape, FLOAT if found.dtype.kind == "f" else found.dtype


@pytest.mark.parametrize("method", [*LAWS, "normal", "exponential", "standard_gamma"])
def test_numpy_refuses_the_same_numbers(rng, unfused, method):
    ours = default_rng(0)
    names = list(inspect.signature(getattr(ours, method)).parameters)
    choices = [
        COUNTS if method == "hypergeometric" or (method, name) == ("binomial", "n") else REALS
        for name in names[: names.index("size")]
    ]
    # With no elements only the checks run.
    for parameters in product(*choices):
        want = outcome(getattr(rng, method), *parameters, 0)
        assert outcome(getattr(ours, method), *parameters, 0) == want, parameters
        lists = [[value] for value in parameters]
        is_refused = outcome(getattr(ours, method), *lists, (0, 1)) is ValueError
        assert is_refused == (want is ValueError), lists


@pytest.mark.parametrize("method", LAWS)
def test_shapes_are_numpys(rng, pending, method):
    parameters = LAWS[method][1][0]
    columns = [np.full((2,) + (1,) * n, value) for n, value in enumerate(parameters)]
    for given, size in product([parameters, columns], [None, (), 2, (3, 2, 2, 2), (0, 2), 3]):
        want = outcome(getattr(rng, method), *given, size)
        assert outcome(getattr(pending, method), *given, size) == want, (given, size)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *[("dirichlet", x) for x in [([1, 2],), ([1], (2, 3)), ([], 2), ([1, -1],), ([[1, 2]],)]],
        ("multinomial", (5, [1.0])),
        ("multinomial", ([[1], [2], [3]], [[0.5, 0.5], [1, 0]])),
        ("multinomial", ([1, 2], [0.5, 0.5], (3, 2))),
        ("multinomial", (5, [0.2, 0.3, 0.5], 0)),
        *[("multinomial", (5, p)) for p in ([], 1, [0.7, 0.7, 0], [-0.1, 1], [0.5, NAN])],
        *[("multinomial", x) for x in [(-1, [1]), ([1, 2], [1], 3), (np.ones(2), [1])]],
        ("multivariate_hypergeometric", ([3, 4], 7, (2, 3), "count")),
        ("multivariate_hypergeometric", ([], 0, 2)),
        *[
            ("multivariate_hypergeometric", x)
            for x in [([3], 4), ([3], -1), ([3], 1.5), ([-1, 5], 1), ([1.5], 1), ([[3]], 1)]
        ],
        ("multivariate_hypergeometric", ([6 * 10**8] * 2, 1)),
        ("multivariate_hypergeometric", ([3], 1, None, "other")),
        ("multivariate_normal", ([0, 1], np.eye(2))),
        ("multivariate_normal", ([0], [[1]], (2, 0))),
        *[
            ("multivariate_normal", x)
            for x in [(0, 1), ([0], [1]), ([0], np.eye(2)), ([1j], [[1]])]
        ],
        ("multivariate_normal", ([0], [[1]], None, "other")),
        *[("binomial", (n, 0.5)) for n in (3.0, [2.0], np.ones(2), 2**63, True, np.uint8([3]))],
        *[("gamma", (shape,)) for shape in (1j, "a", [])],
        *[("permuted", (x,)) for x in ([], [[1, 2]])],
        *[("choice", (x,)) for x in (2.5, -1)],
    ],
    ids=repr,
)
def test_other_arguments_fare_as_in_numpy(rng, pending, method, arguments):
    want = outcome(getattr(rng, method), *arguments)
    assert outcome(getattr(pending, method), *arguments) == want


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("b must be positive", lambda g, x: g.beta(x + 1, x)),
        ("lam must be from 0", lambda g, x: g.poisson(x * NAN)),
        ("lam must be from 0", lambda g, x: g.poisson(x * INF)),
        ("p must be from 0 to 1", lambda g, x: g.binomial(3, x * 2)),
        ("p must be from 0 to 1", lambda g, x: g.binomial(3, g.random(99) * 1.5)),
        ("p must be from 0 to 1", lambda g, x: g.binomial(3, xp.sqrt(x - 1))),
        ("scale must not", lambda g, x: g.normal(0, 0.5 - g.random(99))),
        ("mode must not exceed", lambda g, x: g.triangular(0, x, [0.5, 0.5])),
        ("nsample must not", lambda g, x: g.hypergeometric(1, x.astype(xp.int8), 2)),
        ("less than high", lambda g, x: g.integers(1000, x.astype(xp.int8))),
        ("sum to more", lambda g, x: g.multinomial(1, xp.concat([x, x, x]))),
    ],
)
def test_a_bad_array_on_the_device_is_refused(pending, message, call):
    with pytest.raises(ValueError, match=message):
        call(pending, xp.asarray([0.0, 1.0]))


def bytes_read(call):
    with xp.profile() as p:
        call()
    return p.bytes_to_host


def test_checks_share_one_read_which_lasts_until_a_write(pending):
    a, b = xp.asarray([1.0, 2.0]), xp.asarray([3.0, 4.0])
    assert bytes_read(lambda: pending.beta(a, b)) == 1
    assert bytes_read(lambda: (pending.beta(b, a), pending.normal(0, a * 2 + b))) == 0
    b[1] = -1
    with pytest.raises(ValueError, match="b must be positive"):
        pending.beta(a, b)


def test_known_ranges_and_host_parameters_need_no_read(pending):
    x = xp.asarray([-1.0, 2.0, 3.0])

    def model():
        share = pending.uniform(0.05, 0.95, 3)
        chances = pending.beta(share * 11, (1 - share) * 11, (4, 3))
        pending.binomial(2, chances[pending.integers(0, 4, 9)])
        pending.normal(x, abs(x))
        pending.triangular([0, 1], 2, np.array([3, 4]))
        pending.integers([0, 1], [5, 6])
        pending.multinomial(9, [0.5, 0.5])
        return x[pending.permutation(3)], x[pending.choice(3, 2)], pending.choice(99, 3, False)

    assert bytes_read(model) == 0


def test_standard_gamma_fills_out(unfused):
    out = xp.zeros((3, 4), dtype=xp.float32).mT
    assert default_rng(0).standard_gamma([1, 2, 3], out=out) is out
    check(out, xp.asnumpy(default_rng(0).gamma([1, 2, 3], 1, (4, 3), xp.float32)))
    with pytest.raises(ValueError, match="do not fit"):
        default_rng(0).standard_gamma([1, 2], out=out)
