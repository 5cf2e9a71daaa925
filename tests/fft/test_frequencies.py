import numpy as np
import pytest

import clxp as xp
from tests.support import FLOAT, FLOATS, check, check_ulps


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("dtype", [None, *FLOATS], ids=str)
def test_frequencies(auto, name, dtype):
    for n in (1, 2, 7, 10):
        want = getattr(np.fft, name)(n, 0.3).astype(FLOAT if dtype is None else dtype)
        got = getattr(xp.fft, name)(n, d=0.3, dtype=dtype, device=auto)
        check_ulps(got, want, 1)
        assert got.device == auto


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 0, -1, (0, 2), ()], ids=str)
def test_shifts(auto, name, axes):
    a = np.arange(60, dtype=np.float32).reshape(3, 4, 5)
    want = a if axes == () else getattr(np.fft, name)(a, axes)
    check(getattr(xp.fft, name)(xp.asarray(a, device=auto), axes=axes), want)


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_nothing_to_shift(auto, shape):
    check(xp.fft.fftshift(xp.ones(shape, device=auto)), np.ones(shape, FLOAT))


@pytest.mark.parametrize(
    "n, options, error, message",
    [
        (0, {}, ValueError, "at least one point"),
        (4.0, {}, TypeError, "n must be an integer"),
        (4, {"d": 0}, ZeroDivisionError, "must not be zero"),
        (4, {"d": 1j}, TypeError, "d must be a real number"),
        (4, {"dtype": xp.int32}, TypeError, "real floating"),
    ],
)
def test_bad_input(n, options, error, message):
    with pytest.raises(error, match=message):
        xp.fft.fftfreq(n, **options)
