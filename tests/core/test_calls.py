"""Routines with several results."""

import numpy as np

import clxp as xp


def test_a_result_does_not_keep_those_that_were_dropped(device_with, rng):
    host = rng.standard_normal((1 << 14, 4)).astype("float32")
    with xp.use_device(device_with(CLXP_FUSION="auto")), xp.profile() as p:
        kept = []
        for _ in range(20):
            kept.append(xp.linalg.qr(xp.asarray(host)).R)
            kept[-1].finish()
    np.testing.assert_allclose(
        abs(xp.asnumpy(kept[-1])), abs(np.linalg.qr(host).R), rtol=1e-4, atol=1e-4
    )
    assert p.peak_bytes < 8 * host.nbytes
