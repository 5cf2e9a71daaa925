"""Signals, and NumPy's transforms of them."""

import numpy as np

import clxp as xp

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]


def signal(rng, name, shape, real_dtype):
    """Return noise of the kind that the function `name` takes."""
    if name in ("rfft", "rfftn", "ihfft"):
        return rng.standard_normal(shape, real_dtype)
    pairs = rng.standard_normal((*shape, 2), real_dtype)
    return pairs.view(np.result_type(real_dtype, 1j))[..., 0]


def check_transform(name, a, x, **options):
    """Require NumPy's shape and dtype for `a`, its values within rounding, and `x` unchanged."""
    __tracebackhide__ = True
    want = getattr(np.fft, name)(a, **options)
    y = getattr(xp.fft, name)(x, **options)
    assert (y.shape, y.dtype, y.device) == (want.shape, want.dtype, x.device)
    bound = 10 * np.finfo(want.dtype).eps * np.abs(want).max(initial=0)
    assert np.abs(xp.asnumpy(y) - want).max(initial=0) <= bound, (name, a.shape, options)
    np.testing.assert_array_equal(xp.asnumpy(x), a)
