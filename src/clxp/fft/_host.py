"""Transforms by NumPy's pocketfft, on the memory of a CPU device."""

from __future__ import annotations

import os
from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Final, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp.fft._plan import Kind

Norm: TypeAlias = Literal["backward", "ortho", "forward"]

_OPPOSITE: Final[dict[Norm, Norm]] = {
    "backward": "forward",
    "ortho": "ortho",
    "forward": "backward",
}
#: The fewest elements that are worth a thread.
_PART_ELEMENTS: Final = 1 << 18
#: More parts would balance better, but NumPy plans anew for each.
_PARTS_PER_THREAD: Final = 2
_CACHED_ELEMENTS: Final = 1 << 16
_CACHED_LINES: Final = 16
#: Its threads start when first needed.
_THREADS: Final = ThreadPoolExecutor(os.cpu_count(), "clxp-fft")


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
    parts = min(lines * n // _PART_ELEMENTS, lines, _PARTS_PER_THREAD * threads)
    # NumPy does an unscaled float32 transform on float64 copies. Here the copies are small, and
    # reused, so they stay in the cache and cost no page faults.
    widens = np.finfo(a.dtype).bits == 32 and norm == ("forward" if inverse else "backward")
    if widens:
        parts = max(parts, min(lines * n // _CACHED_ELEMENTS, lines // _CACHED_LINES))
    if parts < 2:
        _transform_part(a, out, kind, inverse, n, axis, norm)
        return
    others = [other for other in range(out.ndim) if other != axis]
    cut = max(others, key=lambda other: (min(out.shape[other], parts), out.strides[other]))
    parts = min(parts, out.shape[cut])

    waiting = deque(
        zip(np.array_split(a, parts, cut), np.array_split(out, parts, cut), strict=True)
    )

    def work() -> None:
        copies: list[NDArray[Any]] = []
        while True:
            try:
                part, own = waiting.popleft()
            except IndexError:
                return
            if not widens:
                _transform_part(part, own, kind, inverse, n, axis, norm)
                continue
            if not copies or copies[0].shape != part.shape:
                taken = np.float64 if kind == "from_real" else np.complex128
                given = np.float64 if kind == "to_real" else np.complex128
                copies = [np.empty_like(part, taken), np.empty_like(own, given)]
            with np.errstate(all="ignore"):
                copies[0][...] = part
                _transform_part(copies[0], copies[1], kind, inverse, n, axis, norm)
                own[...] = copies[1]

    # The caller works too, so on a busy machine it does not wait for threads to get a turn.
    futures = []
    try:
        # An interpreter that is shutting down starts no threads.
        with suppress(RuntimeError):
            for _ in range(min(threads, parts) - 1):
                futures.append(_THREADS.submit(work))
        work()
    finally:
        # The memory is unmapped next, so no thread may still be at work, whatever happened.
        waiting.clear()
        started = [future for future in futures if not future.cancel()]
        wait(started)
    for future in started:
        future.result()
