import dataclasses
import math

import numpy as np
import pytest

import clxp as xp
from clxp.fft import _plan, _tables
from tests.conftest import new_device
from tests.fft.oracle import ONE_AXIS, check_transform, signal
from tests.support import COMPLEXES


def check_noise(rng, device, name, shape, **options):
    a = signal(rng, name, shape, np.float32)
    check_transform(name, a, xp.asarray(a, device=device), **options)


@pytest.mark.parametrize("name", ONE_AXIS)
@pytest.mark.parametrize("n", [1155, 2048, 2 * 541, 2 * 31 * 29 * 7])
def test_several_passes(rng, small_device, name, n):
    check_noise(rng, small_device, name, (2, n), n=n)
    check_noise(rng, small_device, name, (2, n // 3, 3), n=n, axis=1)


@pytest.mark.parametrize(
    "name, shape, axis, n",
    [
        ("ifft", (70, 6), 1, 7),  # one stage, and the group moves the tile together
        ("ihfft", (3, 60, 5), 1, 60),  # unfolded across lines
        ("hfft", (2, 30, 9), 1, 74),  # Bluestein's weights, and pairs written apart
    ],
)
def test_specialised_within_small_limits(rng, small_device, specialised, name, shape, axis, n):
    check_noise(rng, small_device, name, shape, n=n, axis=axis)


def test_a_tile_too_large_for_local_memory_goes_in_parts(rng, specialised):
    device = new_device(CLXP_KERNEL_STYLE="gpu")
    device._backend.limits = dataclasses.replace(device._backend.limits, local_bytes=16384)
    check_noise(rng, device, "fft", (2, 3000))


def test_positions_of_64_bits(rng, kernels, monkeypatch):
    monkeypatch.setattr("clxp.fft._launch.INT_REACH", 0)
    monkeypatch.setattr(kernels._backend, "plans", {})
    check_noise(rng, kernels, "rfft", (2, 2 * 541, 3), axis=1)


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize("group_size, local_bytes", [(64, 16384), (256, 32768), (1024, 49152)])
def test_plans_keep_to_the_limits(kernels, dtype, group_size, local_bytes):
    limits = kernels._backend.limits
    limits = dataclasses.replace(limits, group_size=group_size, local_bytes=local_bytes)
    for n in [*range(1, 70), *range(70, 12_000, 350), *[2**k for k in range(7, 31)], 31**4]:
        for kind, inner in [("complex", 1), ("complex", 5), ("from_real", 1), ("from_real", 5)]:
            own = dtype if kind == "complex" else np.finfo(dtype).dtype
            lines = (9, n, inner), (n * inner, inner, 1)
            problem = _plan.Problem(kind, False, n, 1.0, own, *lines, True, False, True)
            for launch in _plan.plan(limits, problem):
                macros = launch.macros
                assert launch.group_size <= group_size
                if launch.name == "fft_specialised":
                    nbytes = macros["TILE_LINES"] * macros["PITCH"] * dtype.itemsize
                    assert nbytes >> macros["IN_PARTS"] <= local_bytes
                    assert not (macros["IN_PARTS"] and macros["STAGES_OUTPUT"])


def test_small_work_of_any_length_shares_one_program(rng, kernels):
    check_noise(rng, kernels, "fft", (3,))
    with xp.profile() as p:
        for name in ONE_AXIS:
            for n in (16, 45, 74, 6000):
                check_noise(rng, kernels, name, (n, 2), axis=0)
    assert p.compiles == 0


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_rows_take_one_launch_and_no_transfer(rng, kernels, name):
    x = xp.asarray(signal(rng, name, (4, 256), np.float32), device=kernels)
    getattr(xp.fft, name)(x, n=256).finish()
    with xp.profile() as p:
        getattr(xp.fft, name)(x, n=256).finish()
    assert (p.kernels, p.host_calls, p.bytes_to_device, p.bytes_to_host) == (1, 0, 0, 0)


def test_tables_are_kept_within_a_bound(rng, kernels, monkeypatch):
    cache = _tables.TableCache.of(kernels._backend)
    monkeypatch.setattr(cache, "most_bytes", 10_000)
    for n in (401, 409, 419, 3001, 401):
        check_noise(rng, kernels, "fft", (n,))
        assert 0 < cache.nbytes <= 10_000


def test_roots_are_exact_at_quarter_turns():
    assert _tables.all_roots(12)[::3].tolist() == [1, -1j, -1, 1j]
    assert _tables.all_roots(12)[1].real == pytest.approx(math.sqrt(3) / 2, abs=2e-16)
