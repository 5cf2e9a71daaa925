"""Whole programs, as a user of the standard would write them. None is shaped for a library."""

from math import isqrt, pi, sqrt

import numpy as np

from benchmarks.accuracy import Match
from benchmarks.workloads import Array, Generator, Namespace, Workload, put, uniform, workload

PROGRAMS: dict[str, Workload] = {}

_CLUSTERS, _FEATURES = 16, 16
_RATE, _VOLATILITY = 0.02, 0.3


def _clusters(rng: Generator, n: int) -> list[Array]:
    """Return points and first centres. The clusters are apart, so rounding moves no point."""
    count, centres = n // 512, uniform(rng, _CLUSTERS, _FEATURES)
    points = centres[np.arange(count) % _CLUSTERS] + 0.1 * uniform(rng, count, _FEATURES)
    return [points, centres]


@workload("programs", _clusters, into=PROGRAMS, calls_blas=True)
def k_means(xp: Namespace, points: Array, centres: Array) -> Array:
    # An array that jax.jit traces has no device.
    clusters = xp.arange(centres.shape[0], device=getattr(points, "device", None))
    for _ in range(4):
        distances = xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
        labels = xp.argmin(distances, axis=1)
        members = xp.astype(labels[:, None] == clusters, points.dtype)
        centres = (members.T @ points) / xp.sum(members, axis=0)[:, None]
    return centres


def _normal_cdf(xp: Namespace, d: Array) -> Array:
    """Formula 26.2.17 of Abramowitz and Stegun."""
    k = 1 / (1 + 0.2316419 * xp.abs(d))
    series = 0.31938153 + k * (
        -0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429))
    )
    tail = xp.exp(-0.5 * d * d) / sqrt(2 * pi) * k * series
    return xp.where(d > 0, 1 - tail, tail)


def _options(rng: Generator, n: int) -> list[Array]:
    ranges = [(5, 30), (1, 100), (0.25, 10)]
    return [low + (high - low) * uniform(rng, n // 4) for low, high in ranges]


@workload("programs", _options, into=PROGRAMS, by_rows=3)
def black_scholes(xp: Namespace, spot: Array, strike: Array, years: Array) -> Array:
    spread = _VOLATILITY * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (_RATE + 0.5 * _VOLATILITY**2) * years) / spread
    d2 = d1 - spread
    return spot * _normal_cdf(xp, d1) - strike * xp.exp(-_RATE * years) * _normal_cdf(xp, d2)


def _grid(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, isqrt(n // 8), isqrt(n // 8))]


@workload("programs", _grid, into=PROGRAMS)
def conjugate_gradients(xp: Namespace, b: Array) -> Array:
    def apply(u: Array) -> Array:  # the identity minus the Laplacian, on a periodic grid
        vertical = xp.roll(u, 1, axis=0) + xp.roll(u, -1, axis=0)
        return 5 * u - vertical - xp.roll(u, 1, axis=1) - xp.roll(u, -1, axis=1)

    x, residual, direction = xp.zeros_like(b), b, b
    error = xp.sum(residual * residual)
    for _ in range(4):
        image = apply(direction)
        step = error / xp.sum(direction * image)
        x = x + step * direction
        residual = residual - step * image
        previous, error = error, xp.sum(residual * residual)
        direction = residual + (error / previous) * direction
    return x


@workload("programs", _grid, into=PROGRAMS)
def heat(xp: Namespace, start: Array) -> Array:
    u, inner = xp.asarray(start, copy=True), (slice(1, -1), slice(1, -1))
    for _ in range(6):
        laplacian = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[inner]
        u = put(u, inner, u[inner] + 0.2 * laplacian)
    return u


def _activations(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, n // 1024, 1024), uniform(rng, 1024), uniform(rng, 1024)]


@workload("programs", _activations, into=PROGRAMS, by_rows=1)
def layer_norm(xp: Namespace, x: Array, gain: Array, bias: Array) -> Array:
    mean = xp.mean(x, axis=-1, keepdims=True)
    variance = xp.var(x, axis=-1, keepdims=True)
    return (x - mean) / xp.sqrt(variance + 1e-5) * gain + bias


def _plane(rng: Generator, n: int) -> list[Array]:
    real = np.linspace(-2, 1, isqrt(n // 8), dtype=np.float32)
    return [real + 1j * (real[:, None] + 0.5)]


@workload("programs", _plane, Match.NEAR_TIES, into=PROGRAMS, by_rows=1)
def mandelbrot(xp: Namespace, c: Array) -> Array:
    # The mask goes through `where`, since jax.jit cannot index by one.
    z, steps = xp.zeros_like(c), xp.zeros_like(c, dtype=xp.int32)
    for _ in range(12):
        inside = xp.abs(z) <= 2
        z = xp.where(inside, z * z + c, z)
        steps = steps + xp.astype(inside, xp.int32)
    return steps
