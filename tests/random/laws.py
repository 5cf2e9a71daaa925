"""Each distribution's counterpart in SciPy, parameters of several regimes, and a test of fit."""

import numpy as np
from scipy import stats

#: A sound sampler fails one test of fit with a chance of 1 in 100,000.
LEVEL = 1e-5


def _triangle(left, mode, right):
    return stats.triang((mode - left) / (right - left), left, right - left)


CONTINUOUS = {
    "beta": (stats.beta, [(2, 5), (0.5, 0.5), (0.02, 3), (1, 1), (0.05, 0.08), (3e4, 1e5)]),
    "chisquare": (stats.chi2, [(0.3,), (2,), (77,)]),
    "f": (stats.f, [(5, 9), (0.2, 0.3), (1e4, 1)]),
    "gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale),
        [(0.01, 1), (0.6, 3), (1, 1), (1.1, 0.5), (7, 2), (1e3, 1), (1e8, 1)],
    ),
    "gumbel": (stats.gumbel_r, [(0, 1), (-3, 0.2)]),
    "laplace": (stats.laplace, [(0, 1), (5, 3)]),
    "logistic": (stats.logistic, [(0, 1), (5, 3)]),
    "lognormal": (lambda mean, sigma: stats.lognorm(sigma, 0, np.exp(mean)), [(0, 1), (-2, 4)]),
    "noncentral_chisquare": (stats.ncx2, [(3, 2), (0.4, 0.1), (0.5, 60), (9, 1e4)]),
    "noncentral_f": (stats.ncf, [(3, 20, 3), (0.7, 2, 40)]),
    "pareto": (stats.lomax, [(0.3,), (3,), (1e9,)]),
    "power": (stats.powerlaw, [(0.2,), (5,)]),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), [(1,), (1e-6,)]),
    "standard_cauchy": (stats.cauchy, [()]),
    "standard_t": (stats.t, [(0.2,), (1,), (6,), (1e7,)]),
    "triangular": (_triangle, [(-1, 0, 4), (2, 2, 3), (0, 5, 5)]),
    "vonmises": (lambda _, kappa: stats.vonmises(kappa), [(0, 1e-9), (0, 0.7), (0, 9), (0, 1e12)]),
    "wald": (lambda m, s: stats.invgauss(m / s, 0, s), [(1, 1), (50, 0.01), (2, 500)]),
    "weibull": (stats.weibull_min, [(0.3,), (1,), (12,)]),
}
DISCRETE = {
    "binomial": (
        stats.binom,
        [
            *[(1, 0.5), (2, 0.93), (19, 0.5), (20, 0.5), (45, 0.7), (1000, 0.011), (10**6, 0.25)],
            *[(10**12, 3e-12), (10**12 + 7, 0.375)],
        ],
    ),
    "geometric": (stats.geom, [(0.9,), (0.2,), (1e-12,)]),
    "hypergeometric": (
        lambda good, bad, taken: stats.hypergeom(good + bad, good, taken),
        [(1, 1, 1), (7, 5, 4), (3, 900, 20), (900, 3, 880), (400, 700, 600), (10**5, 10**6, 900)],
    ),
    "logseries": (stats.logser, [(0.01,), (0.6,), (0.99,)]),
    "negative_binomial": (stats.nbinom, [(1, 0.5), (0.2, 0.01), (300, 0.9), (5, 1e-6)]),
    "poisson": (stats.poisson, [(0.002,), (1,), (9.99,), (10,), (33.3,), (1e4,), (2.0**36,)]),
    "zipf": (stats.zipf, [(2,), (3.5,), (9,)]),
}
_QUANTILES = np.array([0.001, 0.01, *np.arange(1, 20) / 20, 0.99, 0.999])


def fit(x, law):
    """Return the p-value of chi-square, over cells that include both far tails."""
    x = np.sort(x)
    edges = np.unique(x[(_QUANTILES * x.size).astype(int)])
    if x.dtype.kind == "f":
        # An edge stands for all that rounds to it, and what underflows has no edge.
        edges = edges[(abs(edges) > np.finfo(x.dtype).tiny) & (abs(edges) < np.inf)]
        below = law.cdf((edges.astype(float) + np.nextafter(edges, np.inf)) / 2)
    else:
        below = law.cdf(edges)
    found = np.diff(np.searchsorted(x, edges, "right"), prepend=0, append=x.size)
    expected = np.diff(below, prepend=0, append=1) * x.size
    assert not np.isnan(x).any()
    statistic = ((found - expected) ** 2 / np.maximum(expected, 1)).sum()
    return stats.chi2.sf(statistic, len(edges))
