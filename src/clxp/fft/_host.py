"""Transforms by NumPy's pocketfft, on the memory of a CPU device."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp._kernels.fft.plan import Kind

Norm: TypeAlias = Literal["backward", "ortho", "forward"]

_OPPOSITE: Final[dict[Norm, Norm]] = {
    "backward": "forward",
    "ortho": "ortho",
    "forward": "backward",
}
#: A part is worth a thread, and NumPy's temporaries for it stay in the cache.
_PART_ELEMENTS: Final = 1 << 16
#: NumPy plans anew at each call, so a part has this many lines unless threads would idle.
_PART_LINES: Final = 32


def _transform_part(
    a: NDArray[Any], out: NDArray[Any], kind: Kind, inverse: bool, n: int, axis: int, norm: Norm
) -> None:
    with np.errstate(all="ignore"):
        if kind == "complex":
            (np.fft.ifft if inverse else np.fft.fft)(a, n, axis, norm, out)
        elif kind == "from_real":
            (np.fft.ihfft if inverse else np.fft.rfft)(a, n, axis, norm, out)
        elif inverse:
            np.fft.irfft(a, n, axis, norm, out)
        else:
            # NumPy's hfft ignores `out`.
            np.fft.irfft(a.conj(), n, axis, _OPPOSITE[norm], out)


def transform_on_host(
    a: NDArray[Any],
    out: NDArray[Any],
    kind: Kind,
    inverse: bool,
    n: int,
    axis: int,
    norm: Norm,
    threads: int,
) -> None:
    """Transform `a` along `axis` into `out`, sharing the lines among up to `threads` threads."""
    lines = out.size // out.shape[axis]
    parts = min(lines * n // _PART_ELEMENTS, lines, max(threads, lines // _PART_LINES))
    if parts < 2:
        _transform_part(a, out, kind, inverse, n, axis, norm)
        return
    others = [other for other in range(out.ndim) if other != axis]
    cut = max(others, key=lambda other: (min(out.shape[other], parts), out.strides[other]))
    parts = min(parts, out.shape[cut])

    def work(part: NDArray[Any], own: NDArray[Any]) -> None:
        _transform_part(part, own, kind, inverse, n, axis, norm)

    with ThreadPoolExecutor(min(threads, parts)) as pool:
        list(pool.map(work, np.array_split(a, parts, cut), np.array_split(out, parts, cut)))
