"""Each distribution beside SciPy's, and its extremes."""

import numpy as np
import pytest
from scipy import stats

import clxp as xp
from clxp.random import default_rng
from tests.random.laws import CONTINUOUS, DISCRETE, LEVEL, fit
from tests.support import FLOAT, INF, NAN, check

pytestmark = pytest.mark.usefixtures("unfused")
LAWS = CONTINUOUS | DISCRETE
N = 30_000


@pytest.fixture
def narrow(device_with):
    return default_rng(0, device=device_with(CLXP_FUSION="never", CLXP_DISABLE_FLOAT64="1"))


@pytest.mark.parametrize("method", LAWS)
def test_fit(method):
    rng, (law, regimes) = default_rng(0), LAWS[method]
    for parameters in regimes:
        x = xp.asnumpy(getattr(rng, method)(*parameters, N))
        assert x.dtype == (FLOAT if method in CONTINUOUS else np.int64)
        assert fit(x, law(*parameters)) > LEVEL, parameters


@pytest.mark.parametrize("method", ["gamma", "beta", "poisson", "binomial"])
def test_fit_in_float32_with_neighbours_of_other_regimes(narrow, method):
    law, regimes = LAWS[method]
    columns = [np.array(column) for column in zip(*regimes, strict=True)]
    x = xp.asnumpy(getattr(narrow, method)(*columns, (N, len(regimes))))
    for column, parameters in zip(x.T, regimes, strict=True):
        assert fit(column, law(*parameters)) > LEVEL, parameters


@pytest.mark.parametrize("is_narrow", [False, True])
@pytest.mark.parametrize(
    ("method", "parameters", "mean", "variance"),
    [
        ("poisson", (2.0**62,), 2**62, 2**62),
        ("binomial", (2**63 - 1, 0.75), 3 * 2**61, 3 * 2**59),
        ("binomial", (2**60 + 2**35, 0.5), 2**59 + 2**34, 2**58),
    ],
)
def test_vast_counts_are_normal_to_their_last_digits(
    narrow, is_narrow, method, parameters, mean, variance
):
    x = xp.asnumpy(getattr(narrow if is_narrow else default_rng(0), method)(*parameters, N))
    assert fit((x - mean) / variance**0.5, stats.norm) > LEVEL
    assert stats.chisquare(np.bincount(x % 64, minlength=64)).pvalue > LEVEL


def test_chances_that_float32_rounds_away(narrow):
    failures = 10**12 - xp.asnumpy(narrow.binomial(10**12, 1 - 2.0**-39, N))
    assert fit(failures, stats.poisson(10**12 * 2.0**-39)) > LEVEL


@pytest.mark.parametrize("a", [1e-5, 1e-30])
def test_tiny_shapes_put_all_on_one_side(narrow, a):
    for rng in (default_rng(0), narrow):
        x = xp.asnumpy(rng.beta(a, 3 * a, N))
        assert ((x >= 0) & (x <= 1)).all()
        assert stats.binomtest(int((x > 0.5).sum()), N, 0.25).pvalue > LEVEL
    rows = xp.asnumpy(default_rng(0).dirichlet([a, 0, 3 * a], N))
    np.testing.assert_allclose(rows.sum(1), 1, rtol=1e-6)
    assert not rows[:, 1].any()
    assert stats.binomtest(int((rows[:, 0] > 0.5).sum()), N, 0.25).pvalue > LEVEL


def test_zipf_close_to_one_fills_int64():
    x = xp.asnumpy(default_rng(0).zipf(1 + 1e-9, N))
    assert fit(np.log(x[x > 2**20]), stats.uniform(20 * np.log(2), 43 * np.log(2))) > LEVEL
    share = 43 * np.log(2) / (63 * np.log(2) + np.euler_gamma)
    assert stats.binomtest(int((x > 2**20).sum()), N, share).pvalue > LEVEL


def test_angles_wrap_round():
    x = xp.asnumpy(default_rng(0).vonmises(3 - 8 * np.pi, 2, N))
    assert abs(x).max() <= np.dtype(FLOAT).type(np.pi)
    assert fit((x - 3 + np.pi) % (2 * np.pi) - np.pi, stats.vonmises(2)) > LEVEL


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("gamma", ([0, NAN, INF, 2], [1, 1, 1, 0])),
        ("beta", ([NAN, 1, 1, 1e30], [1, NAN, INF, 1e-30])),
        ("weibull", ([0, NAN, INF],)),
        ("vonmises", ([0, NAN], [NAN, 1])),
        ("noncentral_chisquare", ([1, NAN, 2], [NAN, 1, INF])),
        ("wald", ([NAN, 1], [1, NAN])),
        ("poisson", ([0, 1e-30],)),
        ("binomial", ([0, 9, 9, 2**62, 2**62], [0.4, 0, 1, 0, 1])),
        ("negative_binomial", ([3], [1])),
        ("geometric", ([1, 1e-30],)),
        ("hypergeometric", ([0, 5, 0, 5, 5], [0, 0, 5, 4, 4], [0, 3, 3, 0, 9])),
        ("logseries", ([0, 1e-30],)),
        ("zipf", ([2000, INF],)),
    ],
)
def test_certain_values_are_numpys(rng, method, parameters):
    want = getattr(rng, method)(*parameters)
    got = getattr(default_rng(0), method)(*parameters)
    check(got, want, FLOAT if want.dtype.kind == "f" else None)


def test_dirichlet():
    alpha = np.array([0.1, 2, 30])
    x = xp.asnumpy(default_rng(0).dirichlet(alpha, N))
    for column, a in zip(x.T, alpha, strict=True):
        assert fit(column, stats.beta(a, alpha.sum() - a)) > LEVEL
    assert fit(x[:, 0] / (x[:, 0] + x[:, 1]), stats.beta(0.1, 2)) > LEVEL


@pytest.mark.parametrize("kind", [np.asarray, xp.asarray])
def test_multinomial(kind):
    p, n = np.array([[0.5, 0, 0.2, 0.01, 0.29], [0.1, 0.1, 0.3, 0.5, 0]]), np.array([7, 9000])
    given = p.copy()
    given[0, -1] = 0.9  # The last has what the others leave.
    x = xp.asnumpy(default_rng(0).multinomial(kind(n), kind(given), (N, 2)))
    assert (x.sum(-1) == n).all()
    assert not x[:, p == 0].any()
    for row, column in np.argwhere(p):
        assert fit(x[:, row, column], stats.binom(n[row], p[row, column])) > LEVEL
    assert fit(x[:, 1, 1] + x[:, 1, 2], stats.binom(9000, 0.4)) > LEVEL


def test_multivariate_hypergeometric():
    colors = [16, 0, 8, 4, 90]
    x = xp.asnumpy(default_rng(0).multivariate_hypergeometric(colors, 50, N))
    assert (x.sum(-1) == 50).all()
    assert not x[:, 1].any()
    for chosen in ([0], [2], [3], [4], [0, 3]):
        good = sum(colors[k] for k in chosen)
        assert fit(x[:, chosen].sum(1), stats.hypergeom(118, good, 50)) > LEVEL


@pytest.mark.parametrize(
    ("method", "kind"), [("svd", list), ("eigh", list), ("cholesky", list), ("svd", xp.asarray)]
)
def test_multivariate_normal(method, kind):
    mean, cov = [1, -2, 0.5], [[4, 1, -1], [1, 2, 0.3], [-1, 0.3, 1]]
    x = default_rng(0).multivariate_normal(kind(mean), kind(cov), N, "raise", method=method)
    for direction in np.array([[1, 0, 0], [0, 1, 0], [1, -1, 0], [1, 2, 3]]):
        law = stats.norm(direction @ mean, (direction @ cov @ direction) ** 0.5)
        assert fit(xp.asnumpy(x) @ direction, law) > LEVEL


@pytest.mark.parametrize("method", ["svd", "eigh"])
def test_a_covariance_may_be_singular_but_not_indefinite(method):
    rng = default_rng(0)
    x = xp.asnumpy(rng.multivariate_normal([0, 0], [[1, 2], [2, 4]], 9, "raise", method=method))
    np.testing.assert_allclose(2 * x[:, 0], x[:, 1], atol=1e-5)
    with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], method=method)
    with pytest.raises(ValueError, match="positive-semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], 1, "raise", method=method)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_permuted_mixes_each_line_on_its_own(axis):
    table = np.arange(400).reshape(20, 20)
    x = xp.asarray(table)
    mixed = xp.asnumpy(default_rng(0).permuted(x, axis=axis))
    assert (np.sort(mixed, axis).ravel() == table.ravel()).all()
    orders = np.argsort(mixed.T if axis == 0 else mixed)
    assert len(np.unique(orders, axis=0)) == 20
    assert default_rng(0).permuted(x, axis=axis, out=x) is x
    check(x, mixed)
