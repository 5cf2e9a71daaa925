"""Kernels on devices that allow less, and on indices that need more."""

import dataclasses

import numpy as np
import pytest

import clxp as xp
from clxp._codegen.program import inverse
from tests.conftest import new_device
from tests.support import check


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def weak_device(request):
    device = new_device(CLXP_FUSION="always", CLXP_KERNEL_STYLE=request.param)
    backend = device._backend
    backend.limits = dataclasses.replace(backend.limits, group_size=64, argument_bytes=256)
    return device


def test_more_operands_than_fit_in_the_arguments(weak_device, rng):
    hosts = rng.integers(-99, 99, (40, 300), dtype="int32")
    arrays = [xp.asarray(host, device=weak_device) for host in hosts]
    with xp.profile() as p:
        check(sum(arrays), hosts.sum(0, dtype="int32"))
    assert 1 < p.kernels < 5


def test_a_layout_too_large_for_the_arguments(weak_device, rng):
    a = rng.integers(-99, 99, (2, 3) * 4)
    b = rng.integers(-99, 99, (3, 2) * 4)
    x, y = xp.asarray(a, device=weak_device), xp.asarray(b, device=weak_device)
    y = xp.permute_dims(y, tuple(range(8))[::-1])
    check(x * y, a * b.T)
    check(xp.sum(x * y, axis=(0, 3, 5)), (a * b.T).sum((0, 3, 5)))


@pytest.mark.parametrize("style", ["cpu", "gpu"])
def test_positions_past_32_bits(device_with, style):
    device = device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE=style)
    sparse = xp.arange(2**32 + 7, dtype="bool", device=device)[:: 2**30]
    check(xp.logical_not(sparse), np.array([True, False, False, False, False]))
    count = xp.arange(2**17, device=device)
    corners = (count[:, None] * 2**17 + count)[:: 2**17 - 1, :: 2**17 - 1]
    check(xp.sum(corners), np.int64(2 * (2**34 - 1)))


def test_no_double_reaches_a_device_without_float64():
    device = new_device(CLXP_DISABLE_FLOAT64="1", CLXP_FUSION="auto")
    x = xp.linspace(0, 1j, 50, device=device)
    xp.std(xp.log(x) / xp.arange(50, device=device)).finish()
    for program in device._backend.programs.values():
        assert "double" not in program.source


def test_a_full_cache_of_programs_keeps_those_that_ran(cold_device, monkeypatch):
    monkeypatch.setattr("clxp._codegen.program._MOST_PROGRAMS", 8)
    x = xp.asarray([1, 2], device=cold_device)
    (x + x).finish()
    monkeypatch.setattr(cold_device._backend.compiler, "build", None)
    for length in range(2, 14):
        check(sum([x] * length), np.array([1, 2]) * length)
    assert len(cold_device._backend.programs) <= 8


def test_an_inverse_divides_every_narrow_index_exactly(rng):
    powers = [2**k + d for k in range(1, 30) for d in (-1, 0, 1)]
    for divisor in [*powers, *rng.integers(1, 2**30, 200).tolist()]:
        factor = int(np.int32(inverse(divisor)).view("uint32"))
        last = (2**31 - 1) // divisor * divisor
        for index in (0, divisor - 1, divisor, last - 1, last, 2**31 - 1):
            assert 2 * index * factor >> 32 >> (divisor - 1).bit_length() == index // divisor
