"""A draw has the same values inside a join or under a gather as when it is stored."""

import numpy as np
import pytest

import clxp as xp
from tests.support import check, narrow


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("method", ["random", "standard_normal"])
def test_a_padded_draw_keeps_its_values(device_with, style, dtype, method):
    def draw():
        return getattr(xp.random.default_rng(3), method)(size=40, dtype=narrow(np.dtype(dtype)))

    with xp.use_device(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style)):
        host = xp.asnumpy(draw())
        for width in (1, 2, 4, 12):
            padded = np.pad(host, width)
            check(xp.pad(draw(), width), padded)
            check(xp.cumulative_sum(xp.pad(draw(), width) > 0.5), np.cumsum(padded > 0.5))


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.random(size, dtype="float32"),
        lambda rng, size: rng.standard_normal(size),
        lambda rng, size: rng.integers(0, 3 << 30, size, dtype="uint32"),
    ],
    ids=["random", "normal", "integers"],
)
def test_a_gather_that_starts_like_a_run_keeps_its_values(device_with, style, draw):
    indices = np.array([0, 1, *range(500, 5000, 150)] * 2)
    with xp.use_device(device_with(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style)):
        host = xp.asnumpy(draw(xp.random.default_rng(3), 70_000))
        check(draw(xp.random.default_rng(3), 70_000)[indices], host[indices])


def test_rejection_samplers_give_the_same_bits_in_every_mode_and_style(device_with):
    def draws(**settings):
        rng, x = (
            xp.random.default_rng(3, device=device_with(**settings)),
            np.geomspace(0.1, 99, 999),
        )
        found = rng.gamma(x), rng.poisson(x), rng.binomial(200, x / 100)
        return [xp.asnumpy(own[::-2]) for own in found]

    want = draws(CLXP_FUSION="never")
    for style in ("cpu", "gpu"):
        np.testing.assert_equal(draws(CLXP_FUSION="always", CLXP_KERNEL_STYLE=style), want)


def test_a_mean_of_poisson_counts_stores_none(auto):
    with xp.profile() as p:
        mean = float(xp.mean(xp.random.default_rng(0, device=auto).poisson(4, 2**20)))
    assert mean == pytest.approx(4, abs=0.01)
    assert p.kernels <= 3
    assert p.peak_bytes < 2**16
