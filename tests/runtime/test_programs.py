"""The drivers hold a bounded number of programs, and released ones return without a compile."""

import sys
import weakref
from operator import iadd, imul, ior, irshift, isub, ixor
from unittest import mock

import numpy as np
import pyopencl as cl
import pytest

import clxp as xp
from clxp._runtime import programs
from clxp._runtime.programs import Compiler
from tests.conftest import new_device
from tests.support import check

A = np.arange(16, 0, -1, dtype="int32").reshape(4, 4)
_doubled = xp.ElementwiseKernel("T x", "T y", "y = 2 * x")
#: Generated kernels, a user's, and routines with and without a remembered plan.
USES = [
    lambda x: check(x + 1, A + 1),
    lambda x: check(x * x, A * A),
    lambda x: check(xp.max(x, axis=0), A.max(axis=0)),
    lambda x: check(_doubled(x), 2 * A),
    lambda x: check(xp.sort(x), np.sort(A)),
    lambda x: check(x @ x, A @ A),
]


@pytest.fixture
def builds(monkeypatch):
    """Allow two programs of each kind. Return a weak reference to each that is built from now."""
    monkeypatch.setattr(programs, "_MOST_NEW", 2)
    monkeypatch.setattr(programs, "_MOST_RETURNED", 2)
    build, built = Compiler.build, []

    def noted_build(compiler, source):
        built.append(weakref.ref(program := build(compiler, source)))
        return program

    monkeypatch.setattr(Compiler, "build", noted_build)
    return built


@pytest.fixture
def x(tmp_path):
    return xp.asarray(A, device=new_device(CLXP_FUSION="always", CLXP_CACHE_DIR=str(tmp_path)))


@pytest.mark.parametrize("has_disk_cache", [True, False])
def test_programs_are_released_and_come_back_without_a_compile(builds, tmp_path, has_disk_cache):
    if not has_disk_cache:
        (tmp_path / "kernels").touch()
    device = new_device(CLXP_FUSION="always", CLXP_CACHE_DIR=str(tmp_path / "kernels"))
    x = xp.asarray(A, device=device)
    for turn in range(3):
        with xp.profile() as p:
            for use in USES:
                use(x)
                assert sum(reference() is not None for reference in builds) <= 4
        assert p.compiles == 0 if turn else p.compiles >= len(USES)


def test_no_plan_keeps_the_kernels_of_a_released_program(builds, monkeypatch, x):
    make, made = cl.Kernel, []
    monkeypatch.setattr(
        programs,
        "cl",
        mock.Mock(
            wraps=cl,
            Error=cl.Error,
            program_info=cl.program_info,
            CompilerWarning=cl.CompilerWarning,
        ),
    )
    programs.cl.Kernel = lambda *a: made.append(make(*a)) or made[-1]
    for use in USES[::-1]:
        use(x)
    made.append(object())
    *counts, unused = map(sys.getrefcount, made)
    assert [count > unused for count in counts] == [False] * (len(counts) - 2) + [True] * 2


def test_the_program_used_longest_ago_goes_first(builds, x):
    for number in (0, 1, 0, 2, 0):
        USES[number](x)
    assert [reference() is not None for reference in builds] == [True, False, True]


def test_a_working_set_stays_while_new_programs_pass(builds, monkeypatch, x):
    monkeypatch.setattr(programs, "_MOST_RETURNED", 3)
    for use in USES + USES[:3]:
        use(x)
    check(-x, -A), check(~x, ~A), check(x - 1, A - 1)
    builds.clear()
    for use in USES[:3]:
        use(x)
    assert not builds


def test_queued_launches_outlive_their_programs(builds, x):
    big = xp.asarray(np.arange(1 << 20, dtype="int32"), device=x.device)
    for _ in range(5):
        for update, number in zip(
            (iadd, imul, isub, ixor, ior, irshift), (1, 3, 2, 5, 8, 1), strict=True
        ):
            assert update(big, number).events
    want = np.arange(1 << 20, dtype="int32")
    for _ in range(5):
        want = (((want + 1) * 3 - 2) ^ 5 | 8) >> 1
    check(big, want)
    assert len(builds) > 6
