"""Programs whose writes and joins cut at many places, or whose steps leave many values behind."""

import numpy as np
import pytest

import clxp as xp
from clxp._planner import policy, walk
from tests.support import check


@pytest.fixture(autouse=True, params=["cpu", "gpu"])
def fusing(request, device_with):
    with xp.use_device(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=request.param)):
        yield


def growing(ns, steps):
    a = ns.zeros(1, dtype="int32")
    for _ in range(steps):
        a = ns.concat([a, a[-1:] + 1])
    return a


def rectangles(ns, steps, seed=1):
    a = ns.asarray(np.zeros((300, 300), "int32"))
    for y, x, h, w in np.random.default_rng(seed).integers(5, 140, (steps, 4)).tolist():
        a[y : y + h, x : x + w] += 1
    return a


def shifts(ns, steps, size=1000):
    x, total = ns.asarray(np.arange(size, dtype="int32")), 0
    for shift in range(steps):
        total = total + ns.roll(x, 3 * shift)
    return total


def queue(ns, steps):
    a = ns.asarray(np.arange(200, dtype="int32"))
    for _ in range(steps):
        a = ns.concat([a[1:], a[:1] * 2])
    return a


def test_a_chain_of_joins_is_planned_in_short_parts(monkeypatch):
    met, follow = [], walk.Walk.follow
    monkeypatch.setattr(walk.Walk, "follow", lambda *given: met.append(None) or follow(*given))
    check(queue(xp, 60), queue(np, 60))
    assert len(met) < 60 * 60


@pytest.mark.parametrize("program", [growing, rectangles, shifts])
def test_planning_meets_each_update_a_few_times(program, monkeypatch):
    met, follow = [], walk.Walk.follow
    monkeypatch.setattr(walk.Walk, "follow", lambda *given: met.append(None) or follow(*given))
    check(program(xp, 60), program(np, 60))
    assert len(met) < 20 * 60


def test_a_few_writes_at_ever_new_places_stop_compiling():
    programs = set()
    for seed in range(24):
        a = rectangles(xp, 3, seed)
        if seed >= 8:
            programs.update(xp.explain(a).split("/* Kernel ")[1:])
            check(a, rectangles(np, 3, seed))
        else:
            xp.explain(a)
    assert not any("#define IN_PIECES" in source for source in programs)


def test_many_stored_operands_are_not_all_alive_at_once(monkeypatch):
    monkeypatch.setattr(policy, "RETAINED_BYTES", 1 << 16)
    with xp.profile() as p:
        check(shifts(xp, 90, 4096), shifts(np, 90, 4096))
    assert p.peak_bytes < (policy.MOST_AWAITED + 4) * 4096 * 4


def sampled(ns, size):
    u, samples = ns.asarray(np.arange(size, dtype="int32")), []
    for _ in range(400):
        u = (u * u + 1) % 1009 // 2
        samples.append(u[::1000].copy())
    return u, ns.stack(samples)


def test_samples_of_each_step_do_not_keep_all_steps():
    size = 1 << 19
    with xp.profile() as p:
        found = [xp.asnumpy(x) for x in sampled(xp, size)]
    np.testing.assert_equal(found, list(sampled(np, size)))
    assert p.peak_bytes < 20 * size * 4
