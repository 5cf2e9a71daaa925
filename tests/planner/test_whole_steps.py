"""Writes, joins, several results and routines in one schedule, told by the counters."""

import gc

import numpy as np
import pytest

import clxp as xp
from tests.support import check

SIDE = 384
INNER = np.s_[1:-1, 1:-1]


@pytest.fixture(autouse=True, params=["cpu", "gpu"])
def fusing(request, device_with):
    with xp.use_device(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=request.param)):
        yield


@pytest.fixture(autouse=True)
def no_collections():
    """Earlier tests' garbage would lower a peak, if it went within a profile."""
    gc.disable()
    yield
    gc.enable()


def counted(program, rng, arrays=2, shape=(SIDE, SIDE)):
    """Check a program of integers against NumPy. Return its launches, and its peak in arrays."""
    hosts = [rng.integers(-99, 99, shape, "int32") for _ in range(arrays)]
    given = [xp.asarray(host) for host in hosts]
    with xp.profile() as p:
        found = program(xp, *given)
        found = found if isinstance(found, tuple) else (found,)
        for x in found:
            x.finish()
    wanted = program(np, *hosts)
    for x, want in zip(found, wanted if isinstance(wanted, tuple) else (wanted,), strict=True):
        check(x, want)
    for x, host in zip(given, hosts, strict=True):
        check(x, host)
    return p.kernels, round(p.peak_bytes / hosts[0].nbytes, 1)


def walls(u):
    u[:, -1] = u[:, -2]
    u[0] = u[1]
    u[:, 0] = u[:, 1]
    u[-1] = 0
    u[7, 9] = 5
    return u


def stencil(u):
    return u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[INNER]


def relaxed(ns, u, v):
    u[INNER] += stencil(u) * v[INNER]
    return walls(u)


def two_fields(ns, u, v):
    both = u * v * v
    return u - both, v + both


def staggered(ns, u, v):
    u[:, :-1] -= v[:, 1:] - v[:, :-1]
    return u


def red_and_black(ns, u, v):
    u[::2, ::2] += v[1::2, 1::2]
    return u


def laplacian(ns, u):
    return ns.roll(u, 1, axis=0) + ns.roll(u, -1, axis=0) + ns.roll(u, 1, axis=1) - 3 * u


PROGRAMS = {
    "walls of a stored array": (lambda ns, u, v: walls(u), 1, 0),
    "walls of a pending array": (lambda ns, u, v: walls(u * v + 1), 1, 1),
    "an interior and its walls": (relaxed, 1, 1),
    "most of an array, from another": (staggered, 1, 0),
    "every other element": (red_and_black, 1, 0),
    "two results of shared work": (two_fields, 1, 2),
    "concat of work": (lambda ns, u, v: ns.concat([u * v, (u - v)[:50]]) * 2, 1, 1.1),
    "a slice of a concat": (lambda ns, u, v: ns.concat([u * v, u])[SIDE - 2 : SIDE + 2] + 1, 1, 0),
    "stack along the rows": (lambda ns, u, v: ns.stack([u * v, u + v, u - v], axis=2) + 1, 1, 3),
    "a stencil of a pad": (lambda ns, u, v: stencil(ns.pad(u, 1, constant_values=3)) + v, 1, 1),
    "rolls": (lambda ns, u, v: laplacian(ns, u) + v, 1, 1),
    "a roll of work": (lambda ns, u, v: ns.roll(u * v % 7, (3, -5), axis=(0, 1)) + u, 1, 1),
    "a sum over rolls": (lambda ns, u, v: ns.sum(laplacian(ns, u) * v, axis=1), 1, 0),
    "a sum over a concat": (
        lambda ns, u, v: ns.max(ns.concat([u * v, u + v], axis=1), axis=1),
        1,
        0,
    ),
    "a sum over a pad": (lambda ns, u, v: ns.sum(ns.pad(u * v, 2), axis=1), 1, 0),
    "a slice of work": (lambda ns, u, v: (u * v % 7)[5, 10:20] + 1, 1, 0),
    "a gather of work": (lambda ns, u, v: (u * v[0] % 7 + v.T)[[3, 1, 3], [0, -1, 5]], 1, 0),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_launches_and_memory(rng, name):
    program, launches, arrays = PROGRAMS[name]
    assert counted(program, rng) == (launches, arrays)


def test_a_stack_in_a_runge_kutta_step_is_no_launch(rng):
    def step(ns, y):
        def slope(y):
            return ns.stack([y[:, 1] - y[:, 0], y[:, 0] * y[:, 2], y[:, 0] * y[:, 1]], axis=1)

        k1 = slope(y)
        k2 = slope(y + k1)
        k3 = slope(y + k2)
        return y + k1 + 2 * k2 + 2 * k3 + slope(y + 2 * k3)

    assert counted(step, rng, 1, (50_000, 3)) == (1, 1)


def test_400_operations_on_three_arrays_are_one_kernel(rng):
    def state(ns, a, b, c):
        total = a
        for k in range(100):
            total = total * (a, b, c)[k * k % 3] + (b - k) * c
        return total

    assert counted(state, rng, 3) == (1, 1)


def test_a_kernel_has_its_own_bound(rng):
    def state(ns, a, b):
        for k in range(350):
            a = (a + b, a * b, a - b, a ^ b)[k**3 % 11 % 4] + k
        return a

    launches, _ = counted(state, rng, shape=(50, 50))
    assert 2 <= launches <= 4


def test_a_stencil_of_a_stencil_is_stored_unless_it_is_trivial(rng):
    assert counted(lambda ns, u, v: stencil(stencil(u)), rng)[0] == 2
    assert counted(lambda ns, u, v: stencil(u + v), rng)[0] == 1


def test_a_result_takes_the_buffer_of_an_operand_that_dies():
    x = xp.asarray(np.arange(100_000, dtype="int32"))
    x = x * 2 + 1
    with xp.profile() as p:
        x.finish()
    assert p.peak_bytes == 0
    check(x, np.arange(100_000, dtype="int32") * 2 + 1)


def test_an_old_value_that_is_still_read_keeps_its_buffer():
    a = np.arange(100_000, dtype="int32")
    x = xp.asarray(a)
    first, second = x + 1, x * 3
    x[1:] += 5
    check(x[:3], [0, 6, 7], "int32")
    check(first, a + 1)
    check(second, a * 3)


def test_reading_a_slice_on_the_host_computes_the_slice():
    y = xp.asarray(np.arange(1 << 20, dtype="int32")) * 3
    with xp.profile() as p:
        assert (y[5:8].tolist(), int(y[100])) == ([15, 18, 21], 300)
    assert p.peak_bytes < 1000


def test_an_array_that_is_read_element_by_element_is_stored():
    y = xp.asarray(np.arange(1 << 20, dtype="int32")) * 3
    with xp.profile() as p:
        assert [int(y[i]) for i in range(100)] == list(range(0, 300, 3))
    assert p.kernels < 20


@pytest.mark.parametrize("width", [1, 2, 3])
def test_writes_that_move_stay_right_when_they_come_to_overlap(width):
    a = np.arange(4000, dtype="int32")
    x = xp.asarray(a)
    for start, gap in [(10 * n, 900) for n in range(8)] + [(7, width), (9, 0), (500, -width)]:
        for own in (a, x):
            own[start : start + 800] += own[start + gap : start + gap + 800] * 2
        check(x, a)


ROUTINES = {
    "matmul": lambda x: x @ x,
    "sort": xp.sort,
    "fft": xp.fft.fftn,
    "det": xp.linalg.det,
    "qr": lambda x: xp.linalg.qr(x).R,
}


@pytest.mark.parametrize("name", ROUTINES)
def test_a_routine_runs_when_it_is_read_on_the_values_of_its_call(rng, name):
    a = rng.random((40, 40), "float32")
    want, x = xp.asnumpy(ROUTINES[name](xp.asarray(a))), xp.asarray(a)
    with xp.profile() as p:
        pending = ROUTINES[name](x)
        x[3] = 7
    assert (p.kernels, p.host_calls) == (0, 0)
    assert "Routine" in xp.explain(pending)
    assert float(x[3, 3]) == 7
    check(pending, want)


def test_the_results_of_one_routine_share_its_run(rng):
    x = xp.asarray(rng.random((40, 40), "float32"))
    q, r = xp.linalg.qr(x)
    q.finish()
    with xp.profile() as p:
        r.finish()
    assert (p.kernels, p.host_calls) == (0, 0)
    np.testing.assert_allclose(q @ r, x, atol=1e-5)


def test_an_error_that_values_decide_is_raised_at_the_call():
    singular = xp.ones((3, 3), dtype="float32") @ xp.ones((3, 3), dtype="float32")
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        xp.linalg.inv(singular)
