"""Reductions that share a kernel: fewer launches, and the bits that each has alone."""

import numpy as np
import pytest

import clxp as xp
from clxp._codegen.tiling import gpu_group_size
from tests.support import FLOAT, check


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp, x):
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred**2, axis=-1, keepdims=True) + 1e-3) * x[0]


def z_scores(xp, x):
    return (x - xp.mean(x, axis=-1, keepdims=True)) / xp.std(x, axis=-1, keepdims=True)


def log_sum_exp(xp, x):
    peak = xp.max(x, axis=-1)
    return xp.log(xp.sum(xp.exp(x - peak[..., None]), axis=-1)) + peak


def mixed_states(xp, x):
    return xp.argmax(x, axis=-1) + xp.min(x, axis=-1) * xp.any(x > 2, axis=-1)


def two_axes(xp, x):
    x = xp.reshape(x, (-1, 2, x.shape[-1]))[:, ::-1]
    return x / xp.sum(xp.abs(x), axis=(1, 2), keepdims=True)


def standardise(xp, x):
    return (x - xp.mean(x, axis=0)) / xp.std(x, axis=0)


@pytest.fixture(params=["cpu", "gpu"])
def devices(request, device_with):
    """One that fuses all it can, and one that fuses nothing."""
    style = request.param
    return [device_with(CLXP_FUSION=f, CLXP_KERNEL_STYLE=style) for f in ("always", "never")]


def launches(function, host, devices):
    fused, alone = (xp.asarray(host, device=device) for device in devices)
    with xp.profile() as p:
        result = function(xp, fused).finish()
    check(result, xp.asnumpy(function(xp, alone)))
    np.testing.assert_allclose(result, function(np, host.astype("float64")), rtol=1e-3, atol=1e-4)
    return p.kernels


@pytest.mark.parametrize(
    "function", [softmax, layer_norm, z_scores, log_sum_exp, mixed_states, two_axes]
)
def test_passes_over_a_row_take_one_kernel(function, devices, rng):
    longest = 4 * gpu_group_size(devices[0]._backend) + 1
    for shape in [(2, 3), (6, 5), (34, 17), (530, 65), (18, longest)]:
        assert launches(function, rng.standard_normal(shape, "float32"), devices) == 1


def test_sums_in_two_precisions_keep_their_orders(devices, rng):
    def function(xp, x):
        return xp.sum(x, axis=1, dtype=FLOAT) * xp.count_nonzero(x, axis=1) + xp.sum(x, axis=1)

    for shape in [(40, 100), (40, 1500)]:
        launches(function, rng.standard_normal(shape, "float32"), devices)


def test_rows_that_are_split_keep_their_order(devices, rng):
    assert launches(softmax, rng.standard_normal((2, 100_003), "float32"), devices) > 1


def test_siblings_share_a_pass_over_columns(devices, rng):
    assert launches(standardise, rng.standard_normal((20_001, 19), "float32"), devices) == 3


def test_values_that_an_array_holds_are_stored_on_the_way(devices, rng):
    host = rng.integers(-99, 99, (40, 70))
    x = xp.asarray(host, device=devices[0])
    total = xp.sum(x, axis=1)
    raised = x - xp.min(x, axis=1, keepdims=True)
    with xp.profile() as p:
        check(xp.max(raised, axis=1) + total, np.ptp(host, axis=1) + host.sum(1))
        check(total, host.sum(1))
        check(raised, host - host.min(1, keepdims=True))
    assert p.kernels == 1


def test_a_row_is_normalised_in_place(devices, rng):
    host = rng.integers(-99, 99, (600, 300))
    x = xp.asarray(host, device=devices[0])
    with xp.profile() as p:
        x -= xp.max(x, axis=1, keepdims=True)
    assert p.peak_bytes < x.nbytes // 100
    check(x, host := host - host.max(1, keepdims=True))
    x[1:] = x[:-1] - xp.min(x[:-1], axis=1, keepdims=True)
    check(x[1:], host[:-1] - host[:-1].min(1, keepdims=True))


def test_records_that_reductions_choose(device_with, rng):
    device = device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE="gpu")
    host = rng.integers(-99, 99, (40, 70))
    table = np.arange(140, dtype="int32").view([("u", "i4"), ("v", "i4")])

    def chosen(xp, x, table):
        a = xp.where(xp.sum(x, axis=0) > 0, table, table[::-1])
        b = xp.where(xp.max(x, axis=0) > 95, table, table[::-1])
        return xp.where(x > 0, a, b)

    x, records = (xp.asarray(a, device=device) for a in (host, table))
    check(chosen(xp, x, records), chosen(np, host, table))


def test_scans_are_not_siblings(devices, rng):
    x = xp.asarray(rng.integers(-99, 99, (40, 70)), device=devices[0])
    plan = xp.explain(xp.sum(xp.cumulative_sum(x, axis=1) * xp.cumulative_sum(-x, axis=1)))
    assert plan.count("/* Kernel") == 3 and "together" not in plan
