"""SciPy's windows by name. They are coefficients, so the host computes them, in float64."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from inspect import Parameter, signature
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.operands import Values, on_host

Window: TypeAlias = str | tuple[Any, ...] | Values
_Values: TypeAlias = NDArray[Any]


def _offsets(n: int) -> _Values:
    """Return each sample's distance from the middle."""
    return abs(np.arange(n) - (n - 1) / 2)


def _spread(n: int) -> _Values:
    """Return those distances, scaled to be one at the ends."""
    return _offsets(n) / ((n - 1) / 2)


def _cosines(n: int, weights: Sequence[float]) -> _Values:
    angles = np.pi * _spread(n)
    return sum([weight * np.cos(k * angles) for k, weight in enumerate(weights)], np.zeros(n))


def _of_cosines(*weights: float) -> Callable[[int], _Values]:
    return lambda n: _cosines(n, weights)


def _barthann(n: int) -> _Values:
    return 0.62 - 0.24 * _spread(n) + 0.38 * np.cos(np.pi * _spread(n))


def _bohman(n: int) -> _Values:
    t = _spread(n)
    return np.where(t < 1, (1 - t) * np.cos(np.pi * t) + np.sin(np.pi * t) / np.pi, 0)


def _chebyshev(n: int, attenuation: float) -> _Values:
    """Transform the spectrum whose side lobes are all `attenuation` decibels down."""
    reach, angles = np.cosh(np.arccosh(10 ** (abs(attenuation) / 20)) / (n - 1)), np.arange(n) / n
    spectrum = np.cos((n - 1) * np.arccos(reach * np.cos(np.pi * angles) + 0j)).real
    window = np.fft.fft(spectrum * np.exp(1j * np.pi * (n - 1) * angles)).real
    return window / window.max()  # type: ignore[no-any-return]


def _exponential(n: int, center: float | None = None, tau: float = 1.0) -> _Values:
    return np.exp(-(_offsets(n) if center is None else np.abs(np.arange(n) - center)) / tau)


def _parzen(n: int) -> _Values:
    t = _offsets(n) / (n / 2)
    return np.where(_offsets(n) <= (n - 1) / 4, 1 - 6 * t**2 + 6 * t**3, 2 * (1 - t) ** 3)


def _taylor(n: int, nbar: int = 4, sll: float = 30, norm: bool = True) -> _Values:
    a, ks = np.arccosh(10 ** (sll / 20)) / np.pi, np.arange(1, nbar)
    zeros = nbar**2 * (a**2 + (ks - 0.5) ** 2) / (a**2 + (nbar - 0.5) ** 2)
    weights = [
        (-1) ** (k + 1) * np.prod(1 - k**2 / zeros) / np.prod(1 - k**2 / ks[ks != k] ** 2)
        for k in range(1, nbar)
    ]
    window: _Values = 1 + np.dot(weights, np.cos(2 * np.pi / n * np.outer(ks, _offsets(n))))
    return window / (1 + sum(weights)) if norm else window


def _tukey(n: int, alpha: float = 0.5) -> _Values:
    if alpha <= 0:
        return np.ones(n)
    rise: _Values = np.minimum((1 - _spread(n)) / min(alpha, 1), 1)
    return 0.5 - 0.5 * np.cos(np.pi * rise)


#: Symmetric windows of at least two samples, each under all of its names.
_SHAPES: Final[dict[str, Callable[..., _Values]]] = {
    "barthann,brthan,bth": _barthann,
    "bartlett,bart,brt": lambda n: 1 - _spread(n),
    "blackman,black,blk": _of_cosines(0.42, 0.5, 0.08),
    "blackmanharris,blackharr,bkh": _of_cosines(0.35875, 0.48829, 0.14128, 0.01168),
    "bohman,bman,bmn": _bohman,
    "boxcar,box,ones,rect,rectangular": _of_cosines(1),
    "chebwin,cheb": _chebyshev,
    "cosine,halfcosine": lambda n: np.cos(np.pi / n * _offsets(n)),
    "exponential,poisson": _exponential,
    "flattop,flat,flt": _of_cosines(0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368),
    "gaussian,gauss,gss": lambda n, std: np.exp(-0.5 * (_offsets(n) / std) ** 2),
    "general_cosine,general cosine": _cosines,
    "general_gaussian,general gaussian,general_gauss,general gauss,ggs": (
        lambda n, p, sig: np.exp(-0.5 * np.abs(_offsets(n) / sig) ** (2 * p))
    ),
    "general_hamming,general hamming": lambda n, alpha: _cosines(n, (alpha, 1 - alpha)),
    "hamming,hamm,ham": _of_cosines(0.54, 0.46),
    "hann,han": _of_cosines(0.5, 0.5),
    "kaiser,ksr": np.kaiser,
    "lanczos,sinc": lambda n: np.sinc(_spread(n)),
    "nuttall,nutl,nut": _of_cosines(0.3635819, 0.4891775, 0.1365995, 0.0106411),
    "parzen,parz,par": _parzen,
    "taylor,taylorwin": _taylor,
    "triang,triangle,tri": lambda n: 1 - _offsets(n) / ((n + n % 2) / 2),
    "tukey,tuk": _tukey,
}
_BY_NAME: Final = {name: shape for names, shape in _SHAPES.items() for name in names.split(",")}


def hashable(window: Any) -> tuple[Any, ...]:
    """Return a name and its parameters. A number is the parameter of Kaiser's window."""
    if isinstance(window, str):
        return (window,)
    if isinstance(window, tuple) and window and isinstance(window[0], str):
        parameters = [own if np.isscalar(own) else on_host(own).tolist() for own in window]
        return tuple([tuple(own) if isinstance(own, list) else own for own in parameters])
    try:
        return "kaiser", float(window)
    except TypeError:
        raise ValueError(
            f"window must be a name, a tuple that starts with one, or an array, got {window!r}"
        ) from None


@lru_cache(maxsize=16)
def named_window(window: tuple[Any, ...], n: int, periodic: bool) -> _Values:
    """Return `n` samples of a `hashable` window. The end of its name can override `periodic`."""
    name, *parameters = window
    if name.endswith(("_periodic", "_symmetric")):
        name, _, kind = name.rpartition("_")
        periodic = kind == "periodic"
    if name not in _BY_NAME:
        raise ValueError(
            f"clxp has no window named {name!r}; pass its samples as an array, such as "
            "scipy.signal.get_window gives"
        )
    shape = _BY_NAME[name]
    _, *wanted = signature(shape).parameters.values()
    lacks = not parameters and any(own.default is Parameter.empty for own in wanted)
    if lacks or (parameters and not wanted):
        names = ", ".join([own.name for own in wanted]) or "no parameters"
        raise ValueError(f"the window {name!r} takes {names}, got {window!r}")
    if shape is _exponential and not periodic and parameters and parameters[0] is not None:
        raise ValueError("a symmetric exponential window takes None as its center")
    return np.ones(n) if n <= 1 else shape(n + periodic, *parameters)[:n]
