"""Whole applications, as their users write them: loops, slices updated in place, several fields.

The group "apps_medium" is the same code at a sixteenth of the run's size.
"""

from dataclasses import replace
from math import isqrt, pi, sqrt

import numpy as np

from benchmarks.accuracy import Match
from benchmarks.workloads import (
    GPU_SIZE,
    Array,
    Generate,
    Generator,
    Namespace,
    Workload,
    put,
    uniform,
    workload,
)

APPLICATIONS: dict[str, Workload] = {}

ALL, INNER = slice(None), slice(1, -1)

_MOVES = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
_WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


def side(n: int) -> int:
    """Return a grid's side, a multiple of 64: by default 2048 on a GPU and 704 on a CPU."""
    return 2048 * isqrt(n) // isqrt(GPU_SIZE) // 64 * 64 or 64


def grid(rng: Generator, n: int) -> Array:
    return uniform(rng, side(n), side(n))


@workload("apps", lambda rng, n: [grid(rng, n) * 0.01 for _ in range(2)], into=APPLICATIONS)
def cavity_flow(xp: Namespace, u: Array, v: Array) -> Array:
    """Incompressible flow by projection, with boundary rows set at every step."""
    u, v, p = u * 1, v * 1, xp.zeros_like(u)
    c, e, w = (INNER, INNER), (INNER, slice(2, None)), (INNER, slice(-2))
    n, s = (slice(2, None), INNER), (slice(-2), INNER)
    for _ in range(4):
        source = (u[e] - u[w] + v[n] - v[s]) * 0.5
        for _ in range(5):
            p = put(p, c, 0.25 * (p[e] + p[w] + p[n] + p[s] - source))
            p = put(p, (ALL, -1), p[:, -2])
            p = put(p, (0, ALL), p[1, :])
            p = put(p, (ALL, 0), p[:, 1])
            p = put(p, (-1, ALL), 0.0)
        du = (
            -u[c] * (u[c] - u[w])
            - v[c] * (u[c] - u[s])
            - 0.5 * (p[e] - p[w])
            + 0.1 * (u[e] + u[w] + u[n] + u[s] - 4 * u[c])
        )
        dv = (
            -u[c] * (v[c] - v[w])
            - v[c] * (v[c] - v[s])
            - 0.5 * (p[n] - p[s])
            + 0.1 * (v[e] + v[w] + v[n] + v[s] - 4 * v[c])
        )
        u, v = put(u, c, u[c] + 0.1 * du), put(v, c, v[c] + 0.1 * dv)
        for wall in ((0, ALL), (ALL, 0), (ALL, -1), (-1, ALL)):
            u, v = put(u, wall, 0.0), put(v, wall, 0.0)
        u = put(u, (-1, ALL), 0.1)
    return u + v


def _populations(rng: Generator, n: int) -> list[Array]:
    weights = np.array(_WEIGHTS, np.float32)[:, None, None]
    return [weights * (1 + 0.01 * uniform(rng, 9, side(n), side(n)))]


@workload("apps", _populations, into=APPLICATIONS)
def lattice_boltzmann(xp: Namespace, f: Array) -> Array:
    for _ in range(8):
        rho = xp.sum(f, axis=0)
        ux = sum(dx * f[k, ...] for k, (_, dx) in enumerate(_MOVES) if dx) / rho
        uy = sum(dy * f[k, ...] for k, (dy, _) in enumerate(_MOVES) if dy) / rho
        speed, planes = 1.5 * (ux * ux + uy * uy), []
        for k, (dy, dx) in enumerate(_MOVES):
            along = 3 * (dx * ux + dy * uy)
            rest = _WEIGHTS[k] * rho * (1 + along + 0.5 * along * along - speed)
            planes.append(xp.roll(f[k, ...] + 1.2 * (rest - f[k, ...]), (dy, dx), axis=(0, 1)))
        f = xp.stack(planes)
    return f


@workload("apps", lambda rng, n: [grid(rng, n)], into=APPLICATIONS)
def maxwell(xp: Namespace, start: Array) -> Array:
    """Yee's scheme: three fields, each updated in place from the others."""
    ez, hx, hy = start * 1, xp.zeros_like(start), xp.zeros_like(start)
    low, high = slice(-1), slice(1, None)
    for step in range(20):
        hx = put(hx, (ALL, low), hx[:, :-1] - 0.5 * (ez[:, 1:] - ez[:, :-1]))
        hy = put(hy, (low, ALL), hy[:-1, :] + 0.5 * (ez[1:, :] - ez[:-1, :]))
        ez = put(
            ez,
            (high, high),
            ez[1:, 1:] + 0.5 * (hy[1:, 1:] - hy[:-1, 1:] - hx[1:, 1:] + hx[1:, :-1]),
        )
        ez = put(ez, (5, 5), 0.1 * step)
    return ez


@workload("apps", lambda rng, n: [1 - 0.1 * grid(rng, n), 0.2 * grid(rng, n)], into=APPLICATIONS)
def reaction_diffusion(xp: Namespace, u: Array, v: Array) -> Array:
    def laplacian(a: Array) -> Array:
        return (
            xp.roll(a, 1, axis=0)
            + xp.roll(a, -1, axis=0)
            + xp.roll(a, 1, axis=1)
            + xp.roll(a, -1, axis=1)
            - 4 * a
        )

    for _ in range(20):
        reaction = u * v * v
        u, v = (
            u + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u),
            v + 0.08 * laplacian(v) + reaction - 0.1 * v,
        )
    return u + v


def _network(rng: Generator, n: int) -> list[Array]:
    batch = [uniform(rng, side(n) * 8, 128) - 0.5, uniform(rng, side(n) * 8, 16)]
    return [*batch, 0.1 * uniform(rng, 128, 256) - 0.05, 0.1 * uniform(rng, 256, 16) - 0.05]


@workload("apps", _network, into=APPLICATIONS, calls_blas=True)
def train_network(xp: Namespace, x: Array, target: Array, w1: Array, w2: Array) -> Array:
    """A two-layer network, its gradients written out, and momentum."""
    m1, m2 = xp.zeros_like(w1), xp.zeros_like(w2)
    for _ in range(8):
        hidden = xp.tanh(x @ w1)
        logits = hidden @ w2
        odds = xp.exp(logits - xp.max(logits, axis=1, keepdims=True))
        error = (odds / xp.sum(odds, axis=1, keepdims=True) - target / 8) / x.shape[0]
        m2 = 0.9 * m2 + hidden.T @ error
        m1 = 0.9 * m1 + x.T @ ((error @ w2.T) * (1 - hidden * hidden))
        w1, w2 = w1 - 0.1 * m1, w2 - 0.1 * m2
    return w1 @ w2


def _heads(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, 8, side(n), 64) - 0.5 for _ in range(3)]


@workload("apps", _heads, into=APPLICATIONS, calls_blas=True)
def attention(xp: Namespace, q: Array, k: Array, v: Array) -> Array:
    scores = q @ xp.permute_dims(k, (0, 2, 1)) / 8
    odds = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    mixed = (odds / xp.sum(odds, axis=-1, keepdims=True)) @ v + q
    return 0.5 * mixed * (1 + xp.tanh(sqrt(2 / pi) * (mixed + 0.044715 * mixed**3)))


# Positions in the thousands keep few bits for their fractions: NumPy's float32 is off by 6e-5.
@workload("apps", lambda rng, n: [grid(rng, n) for _ in range(3)], Match.ROUGH, into=APPLICATIONS)
def warp_and_edges(xp: Namespace, image: Array, dy: Array, dx: Array) -> Array:
    """Bilinear resampling, a separable blur and the size of the gradient."""
    rows, columns = image.shape
    y = xp.cumulative_sum(dy, axis=0) % (rows - 1)
    x = xp.cumulative_sum(dx, axis=1) % (columns - 1)
    i, j = xp.astype(xp.floor(y), xp.int64), xp.astype(xp.floor(x), xp.int64)
    s, t = y - xp.floor(y), x - xp.floor(x)
    a = (1 - s) * ((1 - t) * image[i, j] + t * image[i, j + 1]) + s * (
        (1 - t) * image[i + 1, j] + t * image[i + 1, j + 1]
    )
    for _ in range(2):
        a = xp.concat([a[:1, :], a, a[-1:, :]], axis=0)
        a = (0.25 * a[:-2, :] + 0.5 * a[1:-1, :] + 0.25 * a[2:, :]).T
    return xp.mean(xp.hypot(a[2:, 1:-1] - a[:-2, 1:-1], a[1:-1, 2:] - a[1:-1, :-2]), axis=1)


def _bodies(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, side(n) * 2, 3), 0.01 * uniform(rng, side(n) * 2, 3)]


@workload("apps", _bodies, into=APPLICATIONS)
def orbits(xp: Namespace, position: Array, velocity: Array) -> Array:
    for _ in range(10):
        apart = position[None, :, :] - position[:, None, :]
        pull = (xp.sum(apart * apart, axis=2, keepdims=True) + 0.01) ** -1.5
        velocity = velocity + 1e-6 * xp.sum(apart * pull, axis=1)
        position = position + 0.01 * velocity
    return position


def _sixteenth(generate: Generate) -> Generate:
    return lambda rng, n: generate(rng, n // 16)


MEDIUM_APPLICATIONS: dict[str, Workload] = {
    f"{name}_medium": replace(
        full, name=f"{name}_medium", group="apps_medium", generate=_sixteenth(full.generate)
    )
    for name, full in APPLICATIONS.items()
}
