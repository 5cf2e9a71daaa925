"""NumPy's functions beyond the standard, mostly in float64, as a NumPy program calls them."""

from functools import partial

import numpy as np

from benchmarks.accuracy import Match
from benchmarks.workloads import Array, Generator, Interface, Namespace, Workload, uniform, workload

NUMPY_FUNCTIONS: dict[str, Workload] = {}

_workload = partial(workload, "numpy", into=NUMPY_FUNCTIONS)
_doubles = partial(uniform, dtype=np.float64)


@_workload(
    lambda rng, n: [_doubles(rng, n // 8), np.sort(_doubles(rng, 1000)), _doubles(rng, 1000)]
)
def interp(xp: Namespace, x: Array, knots: Array, values: Array) -> Array:
    return xp.interp(x, knots, values)


@_workload(lambda rng, n: [_doubles(rng, n // 16), _doubles(rng, 101)])
def convolve(xp: Namespace, signal: Array, taps: Array) -> Array:
    return xp.convolve(signal, taps, "same")


@_workload(lambda rng, n: [_doubles(rng, n // 8)])
def percentile(xp: Namespace, x: Array) -> Array:
    return xp.percentile(x, [5, 25, 50, 75, 95])


@_workload(lambda rng, n: [_doubles(rng, n // 256, 64)], calls_blas=True)
def cov(xp: Namespace, observations: Array) -> Array:
    return xp.cov(observations, rowvar=False)


@_workload(lambda rng, n: [_doubles(rng, n // 8) for _ in range(2)], Match.EXACT)
def histogram2d(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.histogram2d(x, y, bins=100)[0]


def _terms_and_places(rng: Generator, n: int) -> list[Array]:
    return [_doubles(rng, n // 8), rng.integers(0, n // 1024, n // 8), _doubles(rng, n // 1024)]


@_workload(_terms_and_places)
def add_at(xp: Namespace, terms: Array, places: Array, start: Array) -> Array:
    totals = start.copy()
    xp.add.at(totals, places, terms)
    return totals


@_workload(lambda rng, n: [np.round(_doubles(rng, n // 8), 6)], Match.EXACT)
def unique(xp: Namespace, x: Array) -> Array:
    return xp.unique(x)


def _distribution(name: str, *parameters: float) -> None:
    def run(generator: Namespace, size: int) -> Array:
        return getattr(generator, name)(*parameters, size=size // 8)

    NUMPY_FUNCTIONS[name] = Workload(
        name, "numpy", run, lambda rng, n: [], Match.MOMENTS, interface=Interface.RANDOM
    )


_distribution("gamma", 2.5, 2.0)
_distribution("poisson", 12.0)
_distribution("binomial", 100, 0.3)
_distribution("beta", 2.0, 5.0)
_distribution("exponential", 2.0)
