"""Convolution, filters and spectra, as in `scipy.signal`. Filter design stays SciPy's."""

from clxp import _publishing
from clxp.signal._convolution import convolve, convolve2d, correlate, correlate2d, fftconvolve
from clxp.signal._filters import lfilter, sosfilt, sosfiltfilt
from clxp.signal._median import medfilt
from clxp.signal._resampling import resample_poly
from clxp.signal._spectra import spectrogram, welch

__all__ = [
    "convolve",
    "convolve2d",
    "correlate",
    "correlate2d",
    "fftconvolve",
    "lfilter",
    "medfilt",
    "resample_poly",
    "sosfilt",
    "sosfiltfilt",
    "spectrogram",
    "welch",
]

_publishing.publish(__name__, globals())
