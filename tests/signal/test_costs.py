"""Launches, compiles and transfers."""

import numpy as np
import pytest
import scipy.signal

import clxp as xp
from tests.calls import lines
from tests.support import FLOAT, sample

#: Each call, and the most launches that it may take in either style, on the smallest device.
CALLS = """
convolve(line, taps): 1 | correlate2d(image, small, "same") > 0: 1 | convolve2d(image, large): 2
lfilter(taps, 1, image): 2 | lfilter(*ba, line): 9 | sosfilt(sos, image): 1
sosfiltfilt(sos, image): 6 | resample_poly(line, 3, 2, window=taps): 2 | fftconvolve(line, taps): 13
welch(line, window=taps)[1]: 7 | spectrogram(line, window=taps)[2]: 5
"""


@pytest.mark.parametrize("line", lines(CALLS))
def test_new_coefficients_compile_nothing_and_download_nothing(rng, device_with, line):
    call, most = line.split(": ")
    device = device_with(CLXP_IMPLICIT_TRANSFER="raise", CLXP_FUSION="always")
    shapes = {"line": 70_000, "image": (90, 100)}
    names = {name: xp.asarray(sample(rng, n, FLOAT), device=device) for name, n in shapes.items()}
    for cutoff in (0.2, 0.3):
        names |= {"small": sample(rng, (3, 3), FLOAT), "large": sample(rng, (9, 9), FLOAT)}
        names |= {"taps": sample(rng, 32, FLOAT), "ba": scipy.signal.butter(4, cutoff)}
        names["sos"] = scipy.signal.butter(4, cutoff, output="sos")
        with xp.profile() as profile:
            out = eval(call, vars(xp.signal) | names)
            out.finish()
    assert (profile.compiles, profile.bytes_to_host) == (0, 0)
    assert 0 < profile.kernels <= int(most)


ON_THE_DEVICE = """
lfilter(taps, [2, 1], x) | lfilter(1, taps, x) | resample_poly(x, 2, 3, 0, taps) | medfilt(x)
convolve(x, taps, method="fft") | welch(x, window=taps)[1] | spectrogram(x, window=taps)[2]
"""


@pytest.mark.parametrize("line", lines(ON_THE_DEVICE))
def test_long_coefficients_stay_on_the_device(rng, few_compiles, line):
    names = {"x": xp.asarray(sample(rng, 500, FLOAT)), "taps": xp.asarray(np.ones(200, FLOAT))}
    with xp.profile() as profile:
        eval(line, vars(xp.signal) | names).finish()
    assert profile.bytes_to_host <= 8


def test_a_signal_from_the_host_is_an_implicit_transfer(device_with):
    with xp.use_device(device_with(CLXP_IMPLICIT_TRANSFER="raise", CLXP_FUSION="always")):
        for pair in ((np.ones(99), xp.ones(3)), ([1, 2], np.ones(99))):
            with pytest.raises(TypeError, match="an upload"):
                xp.signal.convolve(*pair)
