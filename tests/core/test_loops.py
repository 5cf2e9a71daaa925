"""What long loops compile and keep, told by counting."""

import random
import sys

import numpy as np
import pytest

import clxp as xp
from clxp._planner import policy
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
def test_cuts_that_never_come_again_are_not_compiled(cold_device, in_place):
    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = branching(xp, x, 1500, in_place=in_place).finish()
    assert p.compiles <= 5
    # Generic kernels let go of each temporary once it is read.
    assert p.peak_bytes < 8 * START.nbytes
    check(x, branching(np, START.copy(), 1500, in_place=in_place))


@pytest.mark.parametrize("options", [{"read_every": 12}, {"chance": 0.04}], ids=str)
def test_a_loop_compiles_few_orders_of_its_operations(cold_device, monkeypatch, options):
    monkeypatch.setattr(policy, "_MOST_VARIANTS", 3)
    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = branching(xp, x, 2000, **options).finish()
    assert p.compiles <= 8
    check(x, branching(np, START, 2000, **options))


def test_a_regular_loop_is_fused_from_its_second_cut(cold_device):
    x = xp.asarray(START, device=cold_device)
    with xp.profile() as p:
        x = branching(xp, x, 4000, chance=0).finish()
    assert p.compiles <= 3 and p.kernels <= policy.MOST_NODES + 8000 // policy.CUT_ABOVE
    check(x, branching(np, START, 4000, chance=0))


def test_a_regular_loop_earns_its_kernel_among_many_variants(cold_device, monkeypatch):
    monkeypatch.setattr(policy, "_MOST_VARIANTS", 0)
    x = branching(xp, xp.asarray(START, device=cold_device), 5000, chance=0)
    with xp.profile() as p:
        x = branching(xp, x, 400, chance=0)
    assert p.kernels <= 800 // policy.CUT_ABOVE
    check(x, branching(np, START, 5400, chance=0))


def test_a_cut_over_a_huge_array_is_compiled_at_first_sight(cold_device):
    size = min(cold_device._backend.limits.memory_bytes // 2048, 1 << 27)
    x = xp.zeros(size, dtype="uint8", device=cold_device).finish()
    with xp.profile() as p:
        for _ in range(policy.MOST_NODES + 1):
            x = x + 1
    assert (p.kernels, p.compiles) == (1, 1)
    check(x[:3], np.full(3, policy.MOST_NODES + 1, "uint8"))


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

    lines_per_reader(20)  # This plans and compiles.
    assert lines_per_reader(1000) < 2 * lines_per_reader(20)
