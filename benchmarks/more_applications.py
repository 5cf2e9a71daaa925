"""Applications of other kinds than those of `applications`, sized alike and tuned to no library."""

from math import cos, exp, pi, sqrt
from typing import Any

import numpy as np

from benchmarks.accuracy import Match
from benchmarks.applications import ALL, INNER, grid, side
from benchmarks.workloads import Array, Generator, Namespace, Workload, put, uniform, workload

MORE_APPLICATIONS: dict[str, Workload] = {}


def _zeros(xp: Namespace, shape: tuple[int, ...], like: Array) -> Array:
    # An array that jax.jit traces has no device.
    return xp.zeros(shape, dtype=like.dtype, device=getattr(like, "device", None))


@workload("apps_more", lambda rng, n: [1 + 0.1 * grid(rng, n)], into=MORE_APPLICATIONS)
def shallow_water(xp: Namespace, depth: Array) -> Array:
    """A staggered grid with upwind fluxes, and a time step that follows the fastest wave."""
    rows, columns = depth.shape
    u, flux_x = _zeros(xp, (rows, columns + 1), depth), _zeros(xp, (rows, columns + 1), depth)
    v, flux_y = _zeros(xp, (rows + 1, columns), depth), _zeros(xp, (rows + 1, columns), depth)
    gravity, rotation = 9.81, 0.05
    for _ in range(8):
        dt = 0.4 / (xp.sqrt(gravity * xp.max(depth)) + xp.max(xp.abs(u)) + xp.max(xp.abs(v)))
        v_at_u = 0.25 * (v[:-1, :-1] + v[:-1, 1:] + v[1:, :-1] + v[1:, 1:])
        push = rotation * v_at_u - gravity * (depth[:, 1:] - depth[:, :-1])
        u = put(u, (ALL, INNER), u[:, 1:-1] + dt * push)
        u_at_v = 0.25 * (u[:-1, :-1] + u[:-1, 1:] + u[1:, :-1] + u[1:, 1:])
        push = -rotation * u_at_v - gravity * (depth[1:, :] - depth[:-1, :])
        v = put(v, (INNER, ALL), v[1:-1, :] + dt * push)
        upwind = xp.where(u[:, 1:-1] > 0, depth[:, :-1], depth[:, 1:])
        flux_x = put(flux_x, (ALL, INNER), u[:, 1:-1] * upwind)
        upwind = xp.where(v[1:-1, :] > 0, depth[:-1, :], depth[1:, :])
        flux_y = put(flux_y, (INNER, ALL), v[1:-1, :] * upwind)
        depth = depth - dt * (flux_x[:, 1:] - flux_x[:, :-1] + flux_y[1:, :] - flux_y[:-1, :])
    return depth


def _ensemble(rng: Generator, n: int) -> list[Array]:
    members = side(n) ** 2 // 2
    return [20 * uniform(rng, members, 3) - 10, 24 + 8 * uniform(rng, members)]


@workload("apps_more", _ensemble, into=MORE_APPLICATIONS, by_rows=2)
def lorenz_ensemble(xp: Namespace, state: Array, rho: Array) -> Array:
    """The classical Runge-Kutta method, with a row of three variables per member."""

    def rate(state: Array) -> Array:
        x, y, z = state[:, 0], state[:, 1], state[:, 2]
        return xp.stack([10 * (y - x), x * (rho - z) - y, x * y - 8 / 3 * z], axis=1)

    dt = 0.01
    for _ in range(8):
        k1 = rate(state)
        k2 = rate(state + 0.5 * dt * k1)
        k3 = rate(state + 0.5 * dt * k2)
        k4 = rate(state + dt * k3)
        state = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return state


def _charges(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, side(n) + 1, side(n) + 1) - 0.5]


@workload("apps_more", _charges, into=MORE_APPLICATIONS)
def multigrid(xp: Namespace, charge: Array) -> Array:
    """A V-cycle over five grids for Poisson's equation, smoothed by damped Jacobi steps."""
    inner, even, odd = (INNER, INNER), slice(None, None, 2), slice(1, None, 2)

    def residual(u: Array, f: Array) -> Array:
        return f[inner] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[inner]

    def smooth(u: Array, f: Array) -> Array:
        for _ in range(2):
            u = put(u, inner, u[inner] + 0.2 * residual(u, f))
        return u

    def cycle(f: Array, levels: int) -> Array:
        u = smooth(xp.zeros_like(f), f)
        if levels > 1:
            r = residual(u, f)
            r = 0.5 * r[:-2:2, :] + r[1:-1:2, :] + 0.5 * r[2::2, :]
            r = 0.5 * r[:, :-2:2] + r[:, 1:-1:2] + 0.5 * r[:, 2::2]
            coarse = cycle(put(xp.zeros_like(f[::2, ::2]), inner, r), levels - 1)
            fine = put(xp.zeros_like(f), (even, even), coarse)
            fine = put(fine, (odd, even), 0.5 * (coarse[:-1, :] + coarse[1:, :]))
            fine = put(fine, (ALL, odd), 0.5 * (fine[:, :-1:2] + fine[:, 2::2]))
            u = u + fine
        return smooth(u, f)

    return cycle(charge, 5)


def _vortices(rng: Generator, n: int) -> list[Array]:
    frequencies = np.fft.fftfreq(side(n))[:, None], np.fft.rfftfreq(side(n))[None, :]
    return [grid(rng, n) - 0.5, *((2 * pi * f).astype(np.float32) for f in frequencies)]


@workload("apps_more", _vortices, into=MORE_APPLICATIONS)
def spectral_turbulence(xp: Namespace, vorticity: Array, ky: Array, kx: Array) -> Array:
    """The vorticity equation on a periodic square, dealiased by the rule of two thirds."""

    def on_grid(modes: Array) -> Array:
        return xp.fft.irfftn(modes, s=vorticity.shape, axes=(0, 1))

    k2, dt = kx * kx + ky * ky, 0.1
    inverse = 1 / put(k2 * 1, (0, 0), 1.0)
    kept = xp.astype((xp.abs(kx) < 2.09) & (xp.abs(ky) < 2.09), vorticity.dtype)
    decay = kept * xp.exp(-0.05 * dt * k2)
    modes = kept * xp.fft.rfftn(vorticity)
    for _ in range(4):
        stream = modes * inverse
        u, v = on_grid(1j * ky * stream), on_grid(-1j * kx * stream)
        advection = u * on_grid(1j * kx * modes) + v * on_grid(1j * ky * modes)
        modes = decay * (modes - dt * xp.fft.rfftn(advection))
    return on_grid(modes)


def _rock(rng: Generator, n: int) -> list[Array]:
    edge = round(side(n) ** (2 / 3))
    return [uniform(rng, edge, edge, edge) - 0.5, 0.3 + 0.2 * uniform(rng, edge, edge, edge)]


def _padded(xp: Namespace, x: Array) -> Array:
    """Surround a volume with zeros. The standard has no `pad`."""
    return put(_zeros(xp, tuple(length + 2 for length in x.shape), x), (INNER, INNER, INNER), x)


@workload("apps_more", _rock, into=MORE_APPLICATIONS)
def seismic_wave(xp: Namespace, start: Array, speed: Array) -> Array:
    """The wave equation in a volume, with a moving source and a line of receivers."""
    steps, middle = 12, start.shape[0] // 2
    before, now, trace = start, start, _zeros(xp, (steps, start.shape[2]), start)
    for step in range(steps):
        p = _padded(xp, now)
        around = p[:-2, 1:-1, 1:-1] + p[2:, 1:-1, 1:-1] + p[1:-1, :-2, 1:-1] + p[1:-1, 2:, 1:-1]
        laplacian = around + p[1:-1, 1:-1, :-2] + p[1:-1, 1:-1, 2:] - 6 * now
        before, now = now, 2 * now - before + speed**2 * laplacian
        source, phase = (2, middle, 2 + step), (0.4 * (step - 5)) ** 2
        now = put(now, source, now[source] + (1 - 2 * phase) * exp(-phase))
        trace = put(trace, (step, ALL), now[1, middle, :])
    return xp.concat([xp.reshape(trace, (-1,)), xp.reshape(now, (-1,))])


def _coefficients(di: int, dj: int) -> list[list[list[float]]]:
    """Return a made-up polynomial of degree 6 in three variables, or a first derivative of it."""
    count = 7 - di - dj
    return [
        [
            [
                i**di * j**dj * (1.5 + cos(i + 3 * j + 7 * k)) * (-0.5) ** k / (1 + i + j) ** 2
                for k in range(7 - i - j)
            ]
            for j in range(dj, 7 - i)
        ]
        for i in range(di, di + count)
    ]


_VOLUME, _BY_SALT, _BY_HEAT = _coefficients(0, 0), _coefficients(1, 0), _coefficients(0, 1)


def _horner(coefficients: list[Any], x: Array) -> Array:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = coefficient + x * total
    return total


def _sea(rng: Generator, n: int) -> list[Array]:
    return [30 + 8 * grid(rng, n), 30 * grid(rng, n), 5000 * grid(rng, n)]


@workload("apps_more", _sea, into=MORE_APPLICATIONS)
def equation_of_state(xp: Namespace, salinity: Array, temperature: Array, pressure: Array) -> Array:
    """Density and two coefficients of expansion: about 400 operations on three arrays."""
    s, t, p = xp.sqrt((salinity + 24) / 40), temperature / 40, pressure * 1e-4

    def polynomial(table: list[list[list[float]]]) -> Array:
        return _horner([_horner([_horner(row, p) for row in plane], t) for plane in table], s)

    density = 1 / polynomial(_VOLUME)
    return xp.stack([density, density * polynomial(_BY_HEAT), -density * polynomial(_BY_SALT) / s])


def _board(rng: Generator, n: int) -> list[Array]:
    return [(grid(rng, n) < 0.3).astype(np.uint8)]


@workload("apps_more", _board, Match.EXACT, into=MORE_APPLICATIONS)
def game_of_life(xp: Namespace, board: Array) -> Array:
    for _ in range(6):
        column = board + xp.roll(board, 1, axis=0) + xp.roll(board, -1, axis=0)
        neighbours = column + xp.roll(column, 1, axis=1) + xp.roll(column, -1, axis=1) - board
        board = xp.astype((neighbours == 3) | ((board == 1) & (neighbours == 2)), xp.uint8)
    return board


def _market(rng: Generator, n: int) -> list[Array]:
    shocks = sqrt(12) * (uniform(rng, 12, 2, side(n) ** 2 // 2) - 0.5)
    return [shocks, np.linspace(80, 120, 16, dtype=np.float32)]


@workload("apps_more", _market, into=MORE_APPLICATIONS)
def barrier_option(xp: Namespace, shocks: Array, strikes: Array) -> Array:
    """Monte Carlo paths of Heston's model, which a barrier stops, priced at several strikes."""
    steps = shocks.shape[0]
    price, variance = xp.full_like(shocks[0, 0, :], 100), xp.full_like(shocks[0, 0, :], 0.04)
    alive, total, dt = price > 0, xp.zeros_like(price), 1 / steps
    for step in range(steps):
        first, second = shocks[step, 0, :], shocks[step, 1, :]
        spread = xp.sqrt(variance * dt)
        price = xp.where(alive, price * xp.exp((0.02 - variance / 2) * dt + spread * first), price)
        variance = variance + 2 * (0.04 - variance) * dt + spread * (0.16 * second - 0.12 * first)
        variance = xp.where(variance > 1e-3, variance, 1e-3)
        alive = alive & (price > 75)
        total = total + price
    gain = total / steps - strikes[:, None]
    return exp(-0.02) * xp.mean(xp.where(alive & (gain > 0), gain, 0.0), axis=1)
