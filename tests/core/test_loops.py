"""What long loops compile and keep, told by counting."""

import random
import sys
from unittest import mock

import numpy as np
import pytest

import clxp as xp
from clxp._core import known
from clxp._planner import pieces, policy
from tests.support import check

START = np.linspace(0, 1, 70_000, dtype="float32")


def branching(ns, x, steps, chance=0.3, in_place=False, read_every=0):
    draws = random.Random(0)
    for step in range(1, steps + 1):
        if in_place:
            x *= 0.99
            x += 0.01
        else:
            x = x * 0.99 + 0.01
        if draws.random() < chance:
            x = ns.abs(x - 0.5)
        if read_every and step % read_every == 0:
            np.asarray(x)
    return x


@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_that_branches_needs_kernels_only_for_its_steps(cold_device, in_place):
    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = branching(xp, x, 3000, in_place=in_place).finish()
    assert p.compiles <= 4 and p.kernels <= 3010
    assert p.peak_bytes < 3 * START.nbytes
    check(x, branching(np, START.copy(), 3000, in_place=in_place))


@pytest.mark.parametrize("options", [{"read_every": 12}, {"chance": 0.04}], ids=str)
def test_a_loop_compiles_few_orders_of_its_operations(cold_device, options):
    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = branching(xp, x, 2000, **options).finish()
    assert p.compiles <= 8
    check(x, branching(np, START, 2000, **options))


@pytest.mark.parametrize("period", [1, 7])
def test_short_steps_that_repeat_share_a_kernel(cold_device, period):
    def run(ns, x):
        for step in range(4000):
            x = x * 0.99 + 0.01
            x = x if step % period else ns.abs(x - 0.5)
        return x

    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = run(xp, x).finish()
    assert p.compiles <= 3 and p.kernels <= 100
    check(x, run(np, START))


def test_operations_in_no_order_run_on_generic_kernels(cold_device):
    def run(ns, x):
        draws, values = random.Random(0), [x, x + 1, x + 2]
        for _ in range(2500):
            function = draws.choice([ns.add, ns.subtract, ns.bitwise_xor, ns.maximum])
            values[draws.randrange(3)] = function(*draws.sample(values, 2)) + 1
        return sum(values)

    a = np.arange(70_000, dtype="int32")
    with xp.profile() as p:
        x = run(xp, xp.asarray(a, device=cold_device)).finish()
    assert p.compiles <= 8 and p.peak_bytes < 16 * a.nbytes
    check(x, run(np, a))


def heat(ns, u, trace, steps):
    for step in steps:
        u[1:-1, 1:-1] += (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) // 5
        u[0], u[:, -1] = 1, u[:, -2]
        if trace is not None:
            trace[step] = u[5, 5]
        if step % 7 == 6:
            int(u[9, 9])
    return u


def test_a_loop_settles_within_three_steps(cold_device):
    a = np.arange(70_000, dtype="int32").reshape(280, 250)
    u = heat(xp, xp.asarray(a, device=cold_device), None, range(3)).finish()
    with xp.profile() as p:
        heat(xp, u, None, range(3, 103)).finish()
    assert (p.compiles, p.kernels) == (0, 100)
    check(u, heat(np, a, None, range(103)))


def test_a_write_that_moves_is_planned_once(cold_device):
    a, want = np.arange(70_000, dtype="int32").reshape(280, 250), np.zeros(400, "int32")
    u, trace = (xp.asarray(own, device=cold_device) for own in (a, want))
    heat(xp, u, trace, range(200))
    with mock.patch.object(known, "Scheduler", wraps=known.Scheduler) as planner:
        heat(xp, u, trace, range(200, 400))
    assert planner.call_count == 0
    check(u, heat(np, a, want, range(400)))
    check(trace, want)


def test_conjugate_gradients_settle_although_read_every_seventh_step(cold_device):
    x, r = (xp.asarray(own, device=cold_device) for own in (START * 0, START))
    p, size, compiles = r, xp.sum(r * r), []
    for _ in range(10):
        with xp.profile() as counted:
            for _ in range(7):
                q = 2.01 * p - xp.roll(p, 1) - xp.roll(p, -1)
                rate = size / xp.sum(p * q)
                x, r = x + rate * p, r - rate * q
                size, before = xp.sum(r * r), size
                p = r + size / before * p
            float(size)
        compiles.append(counted.compiles)
    assert sum(compiles[:2]) <= 12 and not any(compiles[2:])
    found = np.asarray(x)
    assert np.abs(2.01 * found - np.roll(found, 1) - np.roll(found, -1) - START).max() < 1e-2


def test_temporaries_that_are_kept_hold_on_to_few_old_states(monkeypatch):
    monkeypatch.setattr(policy, "RETAINED_BYTES", 1 << 20)
    u, probes = xp.asarray(START), []
    with xp.profile() as p:
        for _ in range(300):
            probes.append(u[100:104] * 2)
            u = (xp.roll(u, 1) + xp.roll(u, -1) + u) / 3
            u[:4] += probes[-1]
    assert p.peak_bytes < 40 * START.nbytes


def lines_run(function):
    lines, previous = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal lines
        lines += event == "line"
        return trace

    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(previous)
    return lines


@pytest.fixture
def fusing(device_with):
    with xp.use_device(device_with(CLXP_FUSION="always")):
        yield


def test_a_write_does_not_pay_for_readers_that_are_gone(fusing):
    def lines_of_a_write(n):
        x = xp.asarray(np.arange(n))
        doubled = xp.stack([x[i] * 2 for i in range(n)]).finish()
        x[0] = 0
        lines = lines_run(lambda: x.__setitem__(1, 0))
        check(doubled, np.arange(n) * 2)
        check(x[:3], [0, 0, 2], x.dtype)
        return lines

    assert lines_of_a_write(2000) < 2 * lines_of_a_write(20)


@pytest.mark.parametrize("order", [1, -1])
def test_an_evaluation_does_not_pay_for_readers_that_are_done(fusing, order):
    def lines_per_reader(n):
        shared = xp.asarray(np.arange(3)) + 1
        readers = [shared * i for i in range(n)]
        lines = lines_run(lambda: [reader.finish() for reader in readers[::order]])
        check(readers[-1], (np.arange(3) + 1) * (n - 1))
        return lines / n

    # Fewer readers would share launches, and so take fewer lines each.
    lines_per_reader(1000)  # This plans and compiles.
    assert lines_per_reader(1000) < 2 * lines_per_reader(200)


def recurrence(a, b):
    for i in range(1, 40):
        for j in range(1, 50):
            a[i, j] = (a[i, j - 1] + a[i - 1, j] * j) % 101 + b[j]


def rows(a, b):
    for _ in range(50):
        for i in range(1, 40):
            a[i, 1:] = a[i - 1, :-1] * 3 + b[1:]


def rows_that_come_to_overlap(a, b):
    for step in range(2000):
        start = 50 if step < 1500 else step % 3
        a.reshape(-1)[step % 99 : step % 99 + 30] += a.reshape(-1)[step % 99 + start :][:30]


def two_arrays(a, b):
    flat = a.reshape(-1)
    for i in range(1, 2000):
        ratio = flat[i - 1] % 7
        b[i % 50] = b[i % 50 - 1] - ratio * flat[i]
        flat[i] = flat[i] + ratio * b[i % 50]


def swaps(a, b):
    flat = a.reshape(-1)
    for i in range(1000):
        flat[i], flat[i * 7 % 2000] = flat[i * 7 % 2000], flat[i]


def running_value(a, b):
    flat, mean = a.reshape(-1), b[0]
    for i in range(2000):
        mean = (3 * mean + flat[i]) // 4
        flat[i] = mean


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize(
    ("loop", "most"),
    [
        *((loop, 400) for loop in (recurrence, rows, two_arrays, swaps, running_value)),
        (rows_that_come_to_overlap, 2000),
    ],
)
def test_a_loop_of_small_writes_shares_launches(device_with, rng, style, loop, most):
    a, b = rng.integers(0, 99, (40, 50), "int32"), rng.integers(0, 99, 50, "int32")
    device = device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style)
    x, y = (xp.asarray(own, device=device) for own in (a, b))
    with xp.profile() as p:
        loop(x, y)
        x.finish()
    loop(a, b)
    check(x, a)
    check(y, b)
    assert "in rounds" in str(p) and p.kernels <= most


def test_small_graphs_of_many_writes_that_never_come_again_are_not_planned_in_pieces(cold_device):
    def run(a):
        draws = random.Random(0)
        for _ in range(60):
            for _ in range(4):
                a[draws.randrange(8) :, draws.randrange(8) :] -= 1
            int(a[0, 0])
        return a

    x = xp.asarray(np.zeros((8, 8), "int32"), device=cold_device)
    with mock.patch.object(pieces, "cut", wraps=pieces.cut) as cut:
        check(run(x), run(np.zeros((8, 8), "int32")))
    assert cut.call_count == 0


@pytest.mark.parametrize("side", [40, 800])
def test_a_stencil_that_two_reductions_need_is_computed_once(device_with, rng, side):
    def run(ns, u):
        image = 5 * u - ns.roll(u, 1, axis=0) - ns.roll(u, -1, axis=1)
        return ns.sum(image * (ns.sum(image * u) % 7))

    a = rng.integers(-9, 9, (side, side), "int32")
    x = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    assert xp.explain(run(xp, x)).split("/* Kernel")[0].count("subtract(") == 2
    check(run(xp, x), run(np, a))
