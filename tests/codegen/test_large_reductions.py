"""GPU kernels that are compiled for the length of a row: the bits are those of any other."""

import numpy as np
import pytest

import clxp as xp
from clxp._codegen.tiling import gpu_group_size
from tests.conftest import new_device
from tests.planner.test_rows import launches, layer_norm, softmax, two_axes, z_scores
from tests.support import FLOAT, check

GROUP = gpu_group_size(xp.default_device()._backend)


@pytest.fixture
def devices(monkeypatch, device_with):
    """One to which all work is large, and one that fuses nothing."""
    monkeypatch.setattr("clxp._codegen.reduce._GPU_LARGE", 0)
    fusing = new_device(CLXP_FUSION="always", CLXP_KERNEL_STYLE="gpu")
    return [fusing, device_with(CLXP_FUSION="never", CLXP_KERNEL_STYLE="gpu")]


def differences(x):
    return x[:, None, :] - x[None, 1:20, :]


def distances(xp, x):
    return xp.sqrt(xp.sum(differences(x) ** 2, axis=2))


def nearest(xp, x):
    return xp.argmin(xp.sum(differences(x) ** 2, axis=2), axis=1)


def density(xp, x):
    return xp.sum(xp.exp(-xp.mean(xp.abs(differences(x)), axis=2)), axis=0)


def two_nests(xp, x):
    return xp.max(xp.var(differences(x), axis=2) - xp.argmax(differences(x), axis=2))


def longest(xp, x):
    return xp.max(xp.sqrt(xp.sum(x * x, axis=1)))


def nest_per_result(xp, x):
    return xp.min(x[:, None] * x[0, :, None], axis=2) + xp.max(x[..., None] * x[:9].T, axis=2)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (softmax, (34, 17)),
        (softmax, (16 * xp.default_device().queue.device.max_compute_units, 32 * GROUP + 8)),
        (z_scores, (70, 1024)),
        (layer_norm, (6, 5)),
        (two_axes, (18, 300)),
    ],
)
def test_rows_stay_in_registers(function, shape, devices, rng):
    host = rng.standard_normal(shape, "float32")
    assert "#define HELD 0" not in xp.explain(function(xp, xp.asarray(host, device=devices[0])))
    assert launches(function, host, devices) == 1


def test_rows_that_fill_the_registers_are_read_again(devices, rng):
    host = rng.standard_normal((2, 125 * GROUP // 4), "float32")

    def three(xp, x):
        a, b, c = x + 1, x * 2, xp.abs(x)
        return (a + b + c) / xp.sum(a * a + b * b + c, axis=1, keepdims=True)

    assert "#define HELD 0" in xp.explain(three(xp, xp.asarray(host, device=devices[0])))
    assert launches(three, host, devices) == 1


def test_the_last_pass_updates_an_array_in_place(devices, rng):
    host = rng.integers(-99, 99, (600, 300))
    x, y = (xp.asarray(a, device=devices[0]) for a in (host, host[::-1].copy()))
    with xp.profile() as p:
        y -= xp.min(x, axis=1, keepdims=True)
        y.finish()
    assert p.kernels == 1
    check(y, host[::-1] - host.min(1, keepdims=True))


@pytest.mark.parametrize(
    ("function", "terms", "dtype"),
    [
        (distances, 3, "float32"),
        (distances, 64, "float32"),
        (nearest, 16, "float32"),
        (nearest, 21, FLOAT),
        (density, 12, "float32"),
        (two_nests, 9, "float32"),
        (longest, 4, "float32"),
    ],
)
def test_short_reductions_nest(function, terms, dtype, devices, rng):
    host = rng.standard_normal((40, terms), dtype)
    assert launches(function, host, devices) == 1
    # The same kernel, on rows that cannot be loaded four terms at a time.
    shifted = rng.standard_normal((40, terms + 1), dtype)
    assert launches(lambda xp, x: function(xp, x[:, 1:]), shifted, devices) == 1


@pytest.mark.parametrize(
    "function",
    [
        nest_per_result,
        lambda xp, x: nearest(xp, x[:, ::2]),
        lambda xp, x: nearest(xp, x - xp.mean(x, axis=0)),
        lambda xp, x: xp.cumulative_sum(distances(xp, x), axis=1),
        lambda xp, x: softmax(xp, -distances(xp, x)),
        lambda xp, x: xp.sum(xp.sum(x[:, None] * x[:3], axis=2)[:, None] * x[:5, :3], axis=2)[:, 0],
    ],
)
def test_nests_beside_other_reductions(function, devices, rng):
    launches(function, rng.standard_normal((40, 10), "float32"), devices)


def test_a_nested_value_that_an_array_holds_is_stored_on_the_way(devices, rng):
    host = rng.integers(-99, 99, (40, 8))
    squares = xp.sum(differences(xp.asarray(host, device=devices[0])) ** 2, axis=2)
    want = np.sum(differences(host) ** 2, axis=2)
    with xp.profile() as p:
        check(xp.argmin(squares, axis=1), want.argmin(1))
        check(squares, want)
    assert p.kernels == 1


def test_a_nest_reads_all_its_terms_before_they_are_overwritten(devices, rng):
    host = rng.integers(-99, 99, (3000, 16))
    x = xp.asarray(host, device=devices[0])
    x[...] = xp.sum(x[:, None] * x[:16], axis=2)
    check(x, host @ host[:16].T)


@pytest.mark.parametrize(
    ("function", "dtype"),
    [(lambda xp, x: xp.argmax(x, axis=1), "uint8"), (lambda xp, x: xp.var(x, axis=0), "float32")],
)
def test_light_terms_are_loaded_a_block_at_a_time(function, dtype, devices, rng):
    for shape in [(63, 31), (1021, 50), (5, 64)]:
        host = rng.integers(0, 250, shape).astype(dtype)
        fused, alone = (function(xp, xp.asarray(host, device=device)) for device in devices)
        assert "#define UNROLL 32" in xp.explain(fused)
        check(fused, xp.asnumpy(alone))
        np.testing.assert_allclose(xp.asnumpy(fused), function(np, host), rtol=1e-5)
