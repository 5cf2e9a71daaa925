"""Values, dtypes, warnings and errors are SciPy's."""

import inspect

import numpy as np
import pytest
import scipy.signal

import clxp as xp
from clxp.signal._windows import _BY_NAME, hashable, named_window
from tests.calls import agree, lines
from tests.signal.calls import DRAWS, MODES, Resident, like_scipy
from tests.support import COMPLEX, FLOAT, sample

pytestmark = pytest.mark.usefixtures("few_compiles")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("draw", DRAWS)
def test_random_calls(draw, seed):
    for repeat in range(4):
        draw(np.random.default_rng([seed, repeat]))


def test_signatures():
    def listed(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    for name in xp.signal.__all__:
        assert listed(getattr(xp.signal, name)) == listed(getattr(scipy.signal, name))


CORNERS = """
"medfilt", 2.0 | "medfilt", e | "medfilt", m, [3] | "medfilt", flags
"convolve", v, m | "convolve", v, v, "all" | "convolve", v, v, method="fast" | "convolve", 2, 3.5
"convolve", m, m.host.T, "valid" | "convolve", v, e | "convolve", e, v, "same" | "correlate", 1j, 1j
"convolve", flags, flags | "convolve", flags.host[0], flags.host[1]
"convolve", hole, v, method="fft" | "convolve", rows, m, "same" | "convolve", rows, m
"convolve2d", rows, m | "convolve2d", m, rows | "convolve2d", v, v | "convolve2d", flags, flags
"convolve2d", m, m, boundary="edge" | "convolve2d", m, m, fillvalue=[1, 2]
"convolve2d", m, m, fillvalue=[] | "convolve2d", m, m, fillvalue=np.nan
"convolve2d", m, m, fillvalue=Resident(np.int8(2)) | "fftconvolve", v, e | "fftconvolve", v, m
"fftconvolve", m, m, axes=[] | "fftconvolve", m, m, axes=2 | "fftconvolve", m, m, axes=[0, -2]
"fftconvolve", m, m, axes=0.5 | "fftconvolve", m, m.host.T, axes=0 | "fftconvolve", hole, v
"fftconvolve", flags, flags | "fftconvolve", [2], [3] | "lfilter", 1, 2, v
"lfilter", [1], [1, 2], [1, 2] | "lfilter", [], 1, v | "lfilter", m, 1, v | "lfilter", 1, [0, 1], v
"lfilter", 1, [1, 2], v, 1 | "lfilter", 1, [1, 2], 1.0 | "lfilter", v, 1, e
"lfilter", 1, [1, 2], m, zi=[1] | "lfilter", 1, [1, 2], v, zi=[1, 2] | "lfilter", 1, [1, 2], rows
"lfilter", 1, [1, 2], e | "lfilter", v, 2, [1], zi=v.host[1:] | "lfilter", 2, 1, v, zi=e
"sosfilt", sos[0], v | "sosfilt", 2 * sos, v | "sosfilt", sos[:, 1:], v | "sosfilt", sos[None], v
"sosfilt", sos, v, 1 | "sosfilt", sos, v, zi=[1, 2] | "sosfilt", sos, e | "sosfilt", sos, rows
"sosfilt", [1] * 6, [1] | "sosfiltfilt", sos, v | "sosfiltfilt", sos, v, padtype="wrap"
"sosfiltfilt", [1, 0, 0, 1, -1, 0], v, padlen=2 | "sosfiltfilt", [1, 1, 0, 1, 0, 0], [1] * 9
"resample_poly", v, 0, 1 | "resample_poly", v, 1.5, 1 | "resample_poly", v, 2.0, 1, 1
"resample_poly", v, 2, 1, window=m | "resample_poly", v, 2, 1, padtype="none"
"resample_poly", e, 2, 3 | "resample_poly", v, 2, 1, padtype="mean", cval=1
"resample_poly", v, 2, 1, window="kaiser" | "resample_poly", v, 2, 1, window=("hann", 1)
"resample_poly", rows, 2, 1, 1 | "welch", v | "welch", e | "welch", v, nperseg=0
"welch", v, window=m | "welch", v, window=[1] * 99 | "welch", v, nperseg=2, scaling="power"
"welch", v, nperseg=2, average="max" | "welch", v, 0, nperseg=2
"welch", v, nperseg=2, detrend="cubic" | "welch", v, window=[1, 2], nperseg=3
"welch", v, window="no" | "welch", v, window=[1, 2j], return_onesided=False
"welch", v, window=[1, 2j] | "welch", v, axis=1 | "spectrogram", v, detrend=False
"spectrogram", rows, nperseg=2 | "spectrogram", v, mode="power"
"spectrogram", z, nperseg=3, mode="phase", detrend=None | "spectrogram", v, window=[1, 2j]
"spectrogram", z, nperseg=3, mode="angle", detrend=None, return_onesided=False
"""


@pytest.mark.parametrize("line", lines(CORNERS))
def test_corners(rng, line):
    shapes = {"v": 5, "m": (2, 3), "e": 0, "rows": (0, 3)}
    names = {name: Resident(sample(rng, shape, FLOAT)) for name, shape in shapes.items()}
    names["z"], names["flags"] = Resident(sample(rng, 9, COMPLEX)), Resident(np.eye(2, dtype=bool))
    names["hole"] = Resident(np.array([1, np.nan, 2], FLOAT))
    names["sos"] = scipy.signal.butter(4, 0.3, output="sos")
    eval(f"like_scipy({line})", globals() | names)


@pytest.mark.parametrize(
    ("name", "shapes", "dtype", "options"),
    [
        ("fftconvolve", [(20_000,), (33,)], FLOAT, {}),
        ("fftconvolve", [(9, 1), (20_000, 2)], COMPLEX, {"axes": 0}),
        ("convolve", [(9000,), (4000,)], "int16", {}),
        ("convolve", [(9000,), (4000,)], "int64", {}),
        ("convolve", [(200, 210), (40, 31)], "float32", {}),
        ("correlate", [(12, 9, 40), (3, 4, 9)], "uint8", {"method": "direct"}),
        ("correlate", [(3, 3000), (2, 1100)], "float32", {"method": "direct"}),
        ("correlate2d", [(40, 41), (38, 40)], "int32", {}),
    ],
)
def test_each_method_of_convolution(rng, name, shapes, dtype, options):
    a, b = (Resident(sample(rng, shape, dtype)) for shape in shapes)
    if a.host.dtype == "int16":
        # SciPy's transforms would leave the overflow to a cast of floats.
        want = np.convolve(a.host, b.host)
        np.testing.assert_array_equal(xp.asnumpy(xp.signal.convolve(a.device, b.device)), want)
        return
    for mode in MODES:
        like_scipy(name, a, b, mode, **options)


def test_a_nan_spoils_its_own_line_of_a_long_fftconvolve(rng):
    x = sample(rng, (2, 20_000), FLOAT)
    x[1, 777] = np.nan
    like_scipy("fftconvolve", Resident(x), Resident(sample(rng, (1, 9), FLOAT)), axes=1)


def test_windows():
    parameters = {"cheb": [60], "ga": [2.5], "gss": [2], "general_cosine": [[0.5, 0.3, 0.2]]}
    parameters |= {"general_ga": [1.5, 3], "ggs": [1, 2], "general_h": [0.7], "k": [6]}
    windows = [("tukey", 0), ("tukey", 0.3), ("tukey", 2), ("taylor", 6, 45, False), 4.0]
    windows += [("exponential_periodic", 2, 3), "hann_symmetric"]
    for name in _BY_NAME:
        starts = [
            own for start, own in parameters.items() if name.replace(" ", "_").startswith(start)
        ]
        windows.append((name, *(starts[0] if starts else ())))
    for window in windows:
        for n, periodic in np.ndindex(12, 2):
            want = scipy.signal.get_window(window, n + 1, bool(periodic))
            got = named_window(hashable(window), n + 1, bool(periodic))
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-12, err_msg=f"{window} {n + 1}")


@pytest.mark.parametrize("place", [np.asarray, xp.asarray])
def test_parameters_of_windows_may_be_arrays(place):
    for name, value in (("gaussian", 2.5), ("general_cosine", [0.5, 0.25])):
        got = named_window(hashable((name, place(value))), 9, True)
        np.testing.assert_allclose(got, scipy.signal.get_window((name, value), 9), atol=1e-12)


def test_a_rate_on_the_device_moves_no_window_implicitly(rng, device_with):
    device, wave = device_with(CLXP_IMPLICIT_TRANSFER="raise"), sample(rng, 600, "f4")
    x, fs = xp.asarray(wave, device=device), xp.asarray(8, device=device)
    agree(xp.signal.welch(x, fs), scipy.signal.welch(wave, 8))


def test_a_cval_on_the_device_stays_there(rng):
    x, cval = Resident(sample(rng, 50, FLOAT)), Resident(np.array(2, FLOAT))
    like_scipy("resample_poly", x, 3, 2, 0, "hamming", "constant", cval)
    with xp.profile() as profile:
        xp.signal.resample_poly(x.device, 3, 2, cval=cval.device).finish()
    assert profile.bytes_to_host == 0


def test_another_window_is_asked_for_as_an_array():
    with pytest.raises(ValueError, match="pass its samples as an array"):
        xp.signal.welch(xp.ones(300), window=("dpss", 3))


@pytest.mark.parametrize(("amplitude", "fs"), [(1e18, 1e6), (1e-24, 1e-20)])
def test_welch_keeps_a_power_that_fits_its_dtype(amplitude, fs):
    wave = (amplitude * np.sin(np.arange(1000))).astype("f4")
    agree(xp.signal.welch(xp.asarray(wave), fs)[1], scipy.signal.welch(wave, fs)[1])
