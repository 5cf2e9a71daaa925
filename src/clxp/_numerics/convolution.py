"""Convolution and correlation of vectors: directly, or by Fourier transforms."""

from __future__ import annotations

from typing import Final, Literal, TypeAlias

from clxp import _dtypes, fft
from clxp._codegen.tiling import ceil_div, power_of_two_above
from clxp._conversion.operands import Values, require_numeric, together
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, view_of
from clxp._core.calls import launched
from clxp._core.replay import replayed
from clxp._core.results import assembled, cast
from clxp._layout import Layout, dense
from clxp._linear_algebra.products import matmul
from clxp._linear_algebra.vectors import conjugate
from clxp._manipulation.views import reshape
from clxp._numerics.convolution_kernels import parts_of, plan_collection, plan_sums
from clxp._statistics import reductions

__all__ = ["convolve", "correlate"]

Mode: TypeAlias = Literal["valid", "same", "full", 0, 1, 2]
_MODES: Final = ("valid", "same", "full")

# Transforms pay above this many taps and outputs, and this many products in all.
_DIRECT_TAPS: Final = {"cpu": 256, "gpu": 512}
_DIRECT_WORK: Final = {"cpu": 1 << 25, "gpu": 1 << 30}
# So few outputs would leave most of a tile idle.
_FEW_OUTPUTS: Final = 16
# A GPU transforms a block of this many reals in one pass over memory.
_ONE_PASS_REALS: Final = 1 << 13


def sliding_sums(signal: Array, taps: Array, start: int, outputs: int) -> Array:
    """Return the sums of `signal[r, start + m + k] * taps[r, k]` over `r` and `k`.

    Samples that do not exist are left out. With several rows, all of them must exist.
    """
    dtype, parts = signal.dtype, parts_of(pool_of(signal).backend, outputs, taps.shape[1])
    wanted = dtype, dense((outputs,) if parts == 1 else (parts, outputs))
    (sums,) = launched(
        "convolve", plan_sums, (signal, taps), [wanted], dtype, start, outputs, parts
    )
    return sums if parts == 1 else reductions.sum(sums, axis=0, dtype=dtype)


def _directly(signal: Array, taps: Array, start: int, outputs: int) -> Array:
    """Return the sums of `signal[start + m + k] * taps[k]` over `k`."""
    _, (step,), offset = signal._layout
    if outputs <= _FEW_OUTPUTS and not start and outputs + taps.size - 1 <= signal.size:
        return matmul(view_of(signal, Layout((outputs, taps.size), (step, step), offset)), taps)
    return sliding_sums(signal[None], taps[None], start, outputs)


def _spectra(x: Array, points: int) -> Array:
    return (fft.fft if x.dtype.kind == "c" else fft.rfft)(x, points)


def block_length(x: Array, taps: int) -> int:
    """Return the points of a transform: several times the taps, which each block has to repeat."""
    one_pass = _ONE_PASS_REALS >> (x.dtype.kind == "c")
    if 2 * taps <= one_pass and pool_of(x).backend.style == "gpu":
        return one_pass // 2 if 8 * taps <= one_pass else one_pass
    return power_of_two_above(6 * taps)


def fast_length(least: int) -> int:
    """Return a number of points, at most a fifth above `least`, whose transform is fast."""
    return min(odd * power_of_two_above(ceil_div(least, odd)) for odd in (1, 3, 5, 9, 15))


def _among_zeros(length: int, vectors: list[tuple[int, Array]]) -> Array:
    """Return a vector that has each of `vectors` from its place on. They are in order."""
    pieces: list[tuple[Layout, Array | int]] = []
    end = 0
    for place, x in vectors:
        pieces += (Layout((place - end,), (1,), end), 0), (Layout(x.shape, (1,), place), x)
        end = place + x.size
    pieces.append((Layout((length - end,), (1,), end), 0))
    return assembled(x.dtype, dense((length,)), pool_of(x), pieces)


def _by_transforms(a: Array, v: Array, first: int, outputs: int) -> Array:
    overlap, points = v.size - 1, block_length(v, v.size)
    # One transform may wrap around, as long as that reaches only outputs before the first.
    whole = max(a.size + overlap - first, first + outputs)
    if whole <= 2 * points:
        points = fast_length(whole)
        product = _spectra(a[None], points) * _spectra(v, points)
        used = slice(first, first + outputs)
    else:
        # Rows that start at multiples of four elements can be read by wide loads.
        step, lead = (points - overlap) // 4 * 4, overlap - first
        count = ceil_div(outputs, step)
        # The taps are a last row, clear of the others, which saves the launches of a transform.
        last = count - 1 + ceil_div(points, step)
        line = _among_zeros(last * step + points, [(lead, a), (last * step, v)])
        spectra = _spectra(view_of(line, Layout((last + 1, points), (step, 1))), points)
        product, used = spectra[:count] * spectra[last], slice(overlap, overlap + step)
    blocks = (fft.ifft if a.dtype.kind == "c" else fft.irfft)(product, points)
    peaks = reductions.max(abs(blocks), axis=1)
    operands, wanted = (
        (a[None], v[None, ::-1], blocks[:, used], peaks),
        [(a.dtype, dense((outputs,)))],
    )
    options = a.dtype, first - overlap, outputs
    return launched("convolve", plan_collection, operands, wanted, *options)[0]


def _convolution(
    a: Array, v: Array, mode: str, correlates: bool, may_transform: bool = True
) -> Array:
    pool = common_pool((a, v))
    dtype = _dtypes.common((a.dtype, v.dtype), pool.has_float64)
    counter = _dtypes.uint32 if min(a.size, v.size) < 2**32 else _dtypes.uint64
    computed = counter if dtype.kind == "b" else _dtypes.computed_in(dtype)
    a, v = cast(a, computed), cast(conjugate(v)[::-1] if correlates else v, computed)
    # Of two middles, NumPy's correlation takes the later one if `v` is the longer vector.
    later = correlates and v.size > a.size
    if v.size > a.size:
        a, v = v, a
    overlap, style = v.size - 1, pool.backend.style
    first, outputs = {
        "valid": (overlap, a.size - overlap),
        "same": ((overlap + later) // 2, a.size),
        "full": (0, a.size + overlap),
    }[mode]
    is_long = min(v.size, outputs) > _DIRECT_TAPS[style] and v.size * outputs > _DIRECT_WORK[style]
    if is_long and may_transform and dtype.kind in _dtypes.FLOATING:
        return cast(_by_transforms(a, v, first, outputs), dtype)
    return cast(_directly(a, v[::-1], first - overlap, outputs), dtype)


def convolve_directly(a: Array, v: Array, mode: str) -> Array:
    """Return `convolve` of vectors that are not empty, without any transform."""
    return _convolution(a, v, mode, correlates=False, may_transform=False)


def _checked(function: str, a: Values, v: Values, mode: Mode) -> Array:
    if isinstance(mode, bool) or not isinstance(mode, str | int):
        raise TypeError(f"{function}: mode must be a string, got {type(mode).__name__}")
    if mode not in (*_MODES, 0, 1, 2):
        raise ValueError(f"{function}: mode must be 'valid', 'same' or 'full', got {mode!r}")
    x, y = (require_numeric(function, operand) for operand in together(a, v))
    if x.ndim > 1 or y.ndim > 1 or not x.size or not y.size:
        raise ValueError(
            f"{function} needs vectors that are not empty, got shapes {x.shape} and {y.shape}"
        )
    vectors = tuple([own if own.ndim else reshape(own, (1,)) for own in (x, y)])
    name = mode if isinstance(mode, str) else _MODES[mode]
    return replayed(_convolution, vectors, name, function == "correlate")


def convolve(a: Values, v: Values, mode: Mode = "full") -> Array:
    """Return the convolution of two vectors: all of it, its middle, or where they fully overlap.

    Long floating vectors go through Fourier transforms. Stretches of outputs that are not finite,
    or too faint for those to resolve, are then added up directly.
    """
    return _checked("convolve", a, v, mode)


def correlate(a: Values, v: Values, mode: Mode = "valid") -> Array:
    """Return the sum of `a[n + k] * conj(v[n])` over `n` for each lag `k`, as `convolve` would."""
    return _checked("correlate", a, v, mode)
