"""Random calls of each function, and their comparison with SciPy."""

import warnings

import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

import clxp as xp
from tests.support import DTYPES, FLOAT, laid_out, narrow, of_kind, sample

MODES = ["full", "same", "valid"]
LEVELS = ["mean", "median", "minimum", "maximum"]
PADTYPES = ["constant", "wrap", "edge", "smooth", "line", "symmetric", "reflect", *LEVELS]
PADTYPES += ["antisymmetric", "antireflect"]


class Resident:
    """An argument that clxp gets as an array on the device."""

    def __init__(self, values, layout="C"):
        self.host, self.device = laid_out(np.asarray(values), layout)

    def __repr__(self):
        return f"<{self.host.dtype} {self.host.shape} {self.host.strides}>"


def _called(module, side, name, arguments, options):
    def taken(value):
        return getattr(value, side) if isinstance(value, Resident) else value

    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        out = getattr(module, name)(
            *map(taken, arguments), **{key: taken(value) for key, value in options.items()}
        )
    return out if isinstance(out, tuple) else (out,), {own.category for own in caught}


def like_scipy(name, *arguments, ulps=256, **options):
    """Require SciPy's results and warnings, or its type of error.

    Outputs are finite in the same places, and there within `ulps` of the largest.
    """
    note = f"{name}{arguments} {options}"
    try:
        wanted, warned = _called(scipy.signal, "host", name, arguments, options)
    except (ValueError, TypeError, IndexError, NotImplementedError) as error:
        with pytest.raises(type(error)):
            _called(xp.signal, "device", name, arguments, options)
            pytest.fail(f"{note} did not raise {error!r}")
        return
    found, categories = _called(xp.signal, "device", name, arguments, options)
    assert categories == warned, note
    # SciPy transforms each operand in its own precision.
    floats = [own.host.dtype for own in arguments if isinstance(own, Resident)]
    for got, want in zip(found, map(np.asarray, wanted), strict=True):
        assert (type(got), got.shape, got.dtype) == (xp.Array, want.shape, narrow(want.dtype)), note
        got = xp.asnumpy(got)
        if want.dtype.kind not in "fc":
            assert_array_equal(got, want, err_msg=note)
            continue
        eps = max(np.finfo(own).eps for own in (got.dtype, *floats) if own.kind in "fc")
        finite = np.isfinite(want)
        assert_array_equal(np.isfinite(got), finite, err_msg=note)
        tolerance = ulps * eps * np.abs(want[finite]).max(initial=0)
        assert_allclose(got[finite], want[finite], rtol=0, atol=tolerance, err_msg=note)


def _one_of(rng, choices):
    return choices[rng.integers(len(choices))]


def _shape(rng, rank, most):
    return tuple(rng.integers(1, most + 1, rank).tolist())


def _signal(rng, shape, dtypes=DTYPES, holes=True):
    values = sample(rng, shape, _one_of(rng, dtypes))
    if values.dtype.kind in "iu" and values.itemsize == 8:
        # SciPy's medians go through float64, and squares must fit float32. Products still wrap.
        values >>= 24
    if holes and values.dtype.kind in "fc" and rng.random() < 0.25:
        values.flat[rng.integers(values.size)] = _one_of(rng, [np.nan, np.inf, -np.inf])
    return Resident(values, _one_of(rng, ["C", "F", "reversed"]))


def _anywhere(rng, values):
    """Return coefficients as NumPy's array, as a list, or on the device."""
    values = np.asarray(values).astype(narrow(np.asarray(values).dtype))
    return _one_of(rng, [values, values.tolist(), Resident(values)])


def _lines(rng, least, most):
    """Return a shape and an axis of it, which has at least `least` samples."""
    shape = list(_shape(rng, rng.integers(1, 4), 4))
    axis = int(rng.integers(-len(shape), len(shape)))
    shape[axis] = int(rng.integers(least, most))
    return shape, axis


def _pair(rng, rank, dtypes=DTYPES, holes=True):
    most = [0, 40, 12, 4][rank]
    a = _signal(rng, _shape(rng, rank, most), dtypes, holes)
    dtypes = _one_of(rng, [dtypes, [a.host.dtype]])
    return a, _signal(rng, _shape(rng, rank, most), dtypes, holes=False)


def convolution(rng):
    method = _one_of(rng, ["direct", "direct", "auto", "fft"])
    # Transforms cannot give wide integers exactly, and SciPy does not round its bools.
    exact = [np.dtype("int8")] if FLOAT == "float64" else []
    dtypes = DTYPES if method == "direct" else [*exact, *of_kind("fc")]
    pair = _pair(rng, rng.integers(1, 4), dtypes, holes=method == "direct")
    like_scipy(_one_of(rng, ["convolve", "correlate"]), *pair, _one_of(rng, MODES), method)


def planar(rng):
    like_scipy(
        _one_of(rng, ["convolve2d", "correlate2d"]),
        *_pair(rng, 2),
        _one_of(rng, MODES),
        _one_of(rng, ["fill", "wrap", "symm"]),
        _one_of(rng, [0, 3, 2.5, [1], 1j]),
    )


def transforms(rng):
    rank = rng.integers(1, 4)
    a, b = _pair(rng, rank, holes=False)
    axes = _one_of(rng, [None, None, -1, rng.permutation(rank)[:2].tolist()])
    if axes is not None:
        shape = np.array([_one_of(rng, [1, n]) for n in a.host.shape])
        shape[axes] = np.array(b.host.shape)[axes]
        b = _signal(rng, tuple(shape), holes=False)
    like_scipy("fftconvolve", a, b, _one_of(rng, MODES), axes)


def medians(rng):
    rank = rng.integers(1, 3)
    x = _signal(rng, _shape(rng, rank, 20), holes=False)
    like_scipy("medfilt", x, _one_of(rng, [None, 1, 5, 4, [3, 1][:rank]]))


def ratio(rng):
    (shape, axis), dtype = _lines(rng, 1, 90), _one_of(rng, of_kind("fc"))
    sizes = _one_of(rng, [(1, 1), (3, 1), (12, 1), (3, 3), (1, 3), (3, 2), (40, 3), (2, 36)])
    b, a = (sample(rng, n, dtype) for n in sizes)
    a[0] = 2 * np.abs(a).sum()
    x, zi = _signal(rng, shape), None
    if rng.random() < 0.5:
        shape = [_one_of(rng, [1, n]) for n in shape]
        shape[axis] = max(sizes) - 1
        zi = Resident(sample(rng, shape, dtype))
        # SciPy pads the shorter polynomial with zeros, through which NaN reaches more states.
        x = _signal(rng, x.host.shape, holes=max(sizes) < 33)
    like_scipy("lfilter", _anywhere(rng, b), _anywhere(rng, a), x, axis, zi)


def _sections(rng):
    sos = scipy.signal.butter(_one_of(rng, [3, 4, 20]), rng.uniform(0.3, 0.7), output="sos")
    return sos.astype(_one_of(rng, of_kind("fc")))


def sections(rng):
    (shape, axis), sos = _lines(rng, 1, 90), _sections(rng)
    x, zi = _signal(rng, shape), None
    if rng.random() < 0.5:
        shape[axis] = 2
        zi = Resident(sample(rng, (len(sos), *shape), sos.dtype))
    like_scipy("sosfilt", _anywhere(rng, sos), x, axis, zi)


def both_ways(rng):
    shape, axis = _lines(rng, 10, 120)
    padding = _one_of(rng, ["odd", "even", "constant", None]), _one_of(rng, [None, None, 0, 9])
    sos = _anywhere(rng, _sections(rng).real.astype(FLOAT))
    like_scipy("sosfiltfilt", sos, _signal(rng, shape), axis, *padding)


def resampling(rng):
    (shape, axis), padtype = _lines(rng, 2, 70), _one_of(rng, [*PADTYPES, *["constant"] * 5])
    up, down = _one_of(rng, [(1, 3), (2, 1), (3, 2), (4, 6), (2, 2), (16, 21)])
    taps = _anywhere(rng, sample(rng, rng.integers(1, 30), _one_of(rng, of_kind("fc"))))
    window = _one_of(rng, [("kaiser", 5.0), "hamming", 3.0, taps])
    is_level = padtype in LEVELS
    x = _signal(rng, shape, of_kind("iuf") if is_level else DTYPES, holes=padtype == "constant")
    cval = _one_of(rng, [None, 2]) if padtype == "constant" else None
    like_scipy("resample_poly", x, up, down, axis, window, padtype, cval)


def spectra(rng):
    (shape, axis), length = _lines(rng, 12, 120), _one_of(rng, [8, 15, 16])
    taper = _anywhere(rng, rng.uniform(0.5, 1, length))
    options = {
        "fs": _one_of(rng, [1.0, 8000]),
        "window": _one_of(rng, ["hann", ("tukey", 0.25), "hamming_symmetric", taper]),
        "nperseg": length,
        "noverlap": _one_of(rng, [None, 0, 7, -3, 15]),
        "nfft": _one_of(rng, [None, None, 15, 32]),
        "detrend": _one_of(rng, ["constant", "linear", False, lambda own: own * 2]),
        "return_onesided": rng.random() < 0.7,
        "scaling": _one_of(rng, ["density", "spectrum"]),
        "axis": axis,
    }
    average = _one_of(rng, ["mean", "median", None, None])
    # SciPy's fit refuses NaN, and a median depends on which bins an infinity turns into NaN.
    x = _signal(rng, shape, holes=options["detrend"] != "linear" and average != "median")
    if average:
        like_scipy("welch", x, average=average, **options)
    else:
        like_scipy("spectrogram", x, mode=_one_of(rng, ["psd", "complex", "magnitude"]), **options)


DRAWS = [convolution, planar, transforms, medians, ratio, sections, both_ways, resampling, spectra]
