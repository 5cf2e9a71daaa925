"""Filters given by a difference equation: as one ratio of polynomials, or in sections."""

from __future__ import annotations

from typing import Any, Final, Literal, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._codegen.tiling import ceil_div
from clxp._conversion.operands import Values, cast, on_host
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import launched
from clxp._core.replay import replayed
from clxp._core.results import constant, copy_of
from clxp._dtypes import DType
from clxp._layout import as_axis, as_index, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, flip, moveaxis, reshape, sliced
from clxp._numerics.convolution import convolve
from clxp._numerics.recurrences import plan_division
from clxp.signal._direct import correlated
from clxp.signal._extension import extended
from clxp.signal._operands import (
    Coefficients,
    coefficients_of,
    common_dtype,
    placed,
    resized,
    signal_of,
)
from clxp.signal._recursion import MOST_ORDER, MOST_SECTIONS, filtered

#: The extension for each `padtype` of `sosfiltfilt`.
_PADTYPES: Final = {"odd": "antireflect", "even": "reflect", "constant": "edge", None: "edge"}


def _signal(
    function: str, values: Values, axis: SupportsIndex, *others: object
) -> tuple[Array, int]:
    x = signal_of(function, values, *others)
    if not x.ndim:
        raise ValueError(f"{function}: x must be at least 1-D")
    return x, as_axis(axis, x.ndim)


def _working_dtype(function: str, x: Array, *others: Coefficients | None) -> DType:
    dtype = common_dtype(x, *[own.dtype for own in others if own is not None])
    if dtype.kind not in _dtypes.FLOATING or dtype == _dtypes.float16:
        raise NotImplementedError(
            f"{function}: input type '{dtype}' is not supported; give floating coefficients"
        )
    return dtype


def _polynomial(name: str, values: Values, x: Array) -> Coefficients:
    own = coefficients_of("lfilter", values, x)
    if own.ndim > 1 or not own.size:
        raise ValueError(f"Parameter {name} is not a non-empty 1d array: its shape is {own.shape}")
    return own if own.ndim else own[None]


def _over(values: Coefficients, first: Coefficients, dtype: DType, x: Array) -> Array:
    """Return `values / first` on the device."""
    if isinstance(values, Array) or isinstance(first, Array):
        return placed(values, dtype, x) / placed(first, dtype, x)
    return placed(values.astype(dtype) / first.astype(dtype), dtype, x)


def _convolved(x: Array, b: Array, axis: int, tail: int) -> Array:
    """Return the convolution along `axis`, as far as `tail` samples beyond the end of `x`."""
    x, length = cast(x, b.dtype), x.shape[axis]
    if x.size == length:
        line = convolve(reshape(x, -1), b)[: length + tail]
        return reshape(line, resized(x.shape, axis, -1))
    widths = [(b.size - 1, tail) if own == axis else (0, 0) for own in range(x.ndim)]
    return correlated(x, reshape(b[::-1], resized((1,) * x.ndim, axis, -1)), widths)


def _feed_forward(x: Array, b: Array, axis: int, zi: Array | None) -> list[Array]:
    if zi is None:
        return [replayed(_convolved, (x, b), axis, 0)]
    whole, length = replayed(_convolved, (x, b), axis, b.size - 1), x.shape[axis]
    if lacking := zi.shape[axis] - (b.size - 1):
        whole = extended(whole, axis, 0, lacking, "constant")
    head = sliced(whole, axis, 0, zi.shape[axis])
    head += zi
    return [sliced(whole, axis, 0, length), copy_of(sliced(whole, axis, length))]


def _divided(x: Array, a: Array, axis: int) -> list[Array]:
    """Return the output and the last states of `1 / a`: a quotient and its remainder."""
    lines = moveaxis(extended(x, axis, 0, a.size - 1, "constant"), axis, -1)
    rows, one = reshape(lines, (-1, lines.shape[-1])), constant(1, x.dtype, dense(()), pool_of(x))
    wanted = [(x.dtype, dense(lines.shape))]
    (both,) = launched("lfilter", plan_division, (rows, a, one), wanted, x.dtype)
    both, length = moveaxis(both, -1, axis), x.shape[axis]
    return [sliced(both, axis, 0, length), sliced(both, axis, length)]


def _one_section(
    b: NDArray[Any], a: NDArray[Any], x: Array, axis: int, zi: Array | None, dtype: DType
) -> list[Array]:
    order = max(b.size, a.size) - 1
    section = np.zeros((1, 2 * order + 1), dtype)
    section[0, : b.size], section[0, order + 1 : order + a.size] = b, a[1:]
    section[0, order + 1 :] *= -1
    if a[0] != 1:
        with np.errstate(all="ignore"):
            section /= dtype.type(a[0])
    y, *ends = filtered(section, x, axis, None if zi is None else zi[None], zi is not None)
    return [y, *[own[0] for own in ends]]


def _long_filter(
    b: Coefficients, a: Coefficients, x: Array, axis: int, zi: Array | None, dtype: DType
) -> list[Array]:
    """Apply the numerator and the denominator in turn, for an order too high for registers."""
    u, *ends = _feed_forward(x, _over(b, a[:1], dtype, x), axis, zi)
    if a.size - 1 > MOST_ORDER:
        y, *fed_back = _divided(u, _over(a, a[:1], dtype, x), axis)
    else:
        rest = constant(0, dtype, dense(resized(x.shape, axis, a.size - 1)), pool_of(x))
        a = on_host(a)
        y, *fed_back = _one_section(a[:1], a, u, axis, None if zi is None else rest, dtype)
    for zf, own in zip(ends, fed_back, strict=False):
        head = sliced(zf, axis, 0, a.size - 1)
        head += own
    return [y, *ends]


@overload
def lfilter(
    b: Values, a: Values, x: Values, axis: SupportsIndex = -1, zi: None = None
) -> Array: ...
@overload
def lfilter(
    b: Values, a: Values, x: Values, axis: SupportsIndex, zi: Values
) -> tuple[Array, Array]: ...
@overload
def lfilter(
    b: Values, a: Values, x: Values, axis: SupportsIndex = -1, *, zi: Values
) -> tuple[Array, Array]: ...
def lfilter(
    b: Values, a: Values, x: Values, axis: SupportsIndex = -1, zi: Values | None = None
) -> Array | tuple[Array, Array]:
    """Filter `x` along an axis with the numerator `b` and the denominator `a`.

    With the first states `zi`, return the last states as well. Prefer `sosfilt` for a high order:
    the coefficients of one long polynomial hold its roots poorly.
    """
    x, axis = _signal("lfilter", x, axis, b, a, zi)
    b, a = _polynomial("b", b, x), _polynomial("a", a, x)
    order, initial = max(b.size, a.size) - 1, None
    given = None if zi is None else coefficients_of("lfilter", zi, x)
    dtype = _working_dtype("lfilter", x, b, a, given)
    if given is not None:
        shape = resized(x.shape, axis, order)
        fits = given.ndim == x.ndim and given.shape[axis] == order
        if not fits or any(n not in (1, own) for n, own in zip(given.shape, shape, strict=True)):
            raise ValueError(f"Unexpected shape for zi: expected {shape}, found {given.shape}")
        initial = broadcast_to(placed(given, dtype, x), shape)
    if a.size == 1:
        if not x.size:
            raise ValueError(f"lfilter cannot convolve an empty x, got shape {x.shape}")
        found = _feed_forward(x, _over(b, a, dtype, x), axis, initial)
    else:
        if a.size - 1 <= MOST_ORDER and isinstance(a, Array):
            a = on_host(a)
        if a[0] == 0:
            raise ValueError("lfilter: the coefficient a[0] must not be zero")
        if not x.size:
            found = [copy_of(own, dtype) for own in (x, initial) if own is not None]
        elif order <= MOST_ORDER:
            found = _one_section(on_host(b), on_host(a), x, axis, initial, dtype)
        else:
            found = _long_filter(b, a, x, axis, initial, dtype)
    return found[0] if zi is None else (found[0], found[1])


def _sections(function: str, values: Values, x: Array) -> NDArray[Any]:
    sos = coefficients_of(function, values, x)
    if sos.ndim > 2 or sos.shape[-1:] != (6,) or not sos.size:
        raise ValueError(f"{function}: sos array must be shape (n_sections, 6), got {sos.shape}")
    sos = on_host(sos).reshape(-1, 6)
    if not (sos[:, 3] == 1).all():
        raise ValueError(f"{function}: sos[:, 3] should be all ones")
    return sos


def _cascade(
    sos: NDArray[Any], x: Array, axis: int, zi: Array | None, dtype: DType, gives_states: bool
) -> list[Array]:
    if not x.size:
        return [copy_of(own, dtype) for own in (x, zi) if own is not None]
    sections = sos.take((0, 1, 2, 4, 5), axis=1).astype(dtype, copy=False)
    sections[:, 3:] *= -1
    ends, step = [], ceil_div(len(sos), ceil_div(len(sos), MOST_SECTIONS))
    for first in range(0, len(sos), step):
        own = slice(first, first + step)
        x, *end = filtered(sections[own], x, axis, None if zi is None else zi[own], gives_states)
        ends += end
    return [x, concat(ends)] if len(ends) > 1 else [x, *ends]


@overload
def sosfilt(sos: Values, x: Values, axis: SupportsIndex = -1, zi: None = None) -> Array: ...
@overload
def sosfilt(sos: Values, x: Values, axis: SupportsIndex, zi: Values) -> tuple[Array, Array]: ...
@overload
def sosfilt(
    sos: Values, x: Values, axis: SupportsIndex = -1, *, zi: Values
) -> tuple[Array, Array]: ...
def sosfilt(
    sos: Values, x: Values, axis: SupportsIndex = -1, zi: Values | None = None
) -> Array | tuple[Array, Array]:
    """Filter `x` along an axis with second-order sections, each a row `b0, b1, b2, 1, a1, a2`.

    With the first states `zi`, return the last states as well.
    """
    x, axis = _signal("sosfilt", x, axis, sos, zi)
    sos, initial = _sections("sosfilt", sos, x), None
    given = None if zi is None else coefficients_of("sosfilt", zi, x)
    dtype = _working_dtype("sosfilt", x, sos, given)
    if given is not None:
        if given.shape != (shape := (len(sos), *resized(x.shape, axis, 2))):
            raise ValueError(f"Invalid zi shape: expected {shape}, found {given.shape}")
        initial = placed(given, dtype, x)
    if not x.shape[axis]:
        raise ValueError(f"sosfilt needs samples along axis {axis}, got shape {x.shape}")
    found = _cascade(sos, x, axis, initial, dtype, zi is not None)
    return found[0] if zi is None else (found[0], found[1])


def _steady_states(sos: NDArray[Any]) -> NDArray[Any]:
    """Return the states of each section after an input that has always been one."""
    states, level = [], 1.0
    for b0, b1, b2, _, a1, a2 in sos.tolist():
        if not 1 + a1 + a2:
            raise np.linalg.LinAlgError("sosfiltfilt: a pole at 1 leaves no steady state")
        gain = (b0 + b1 + b2) / (1 + a1 + a2)
        states.append((level * (b1 + b2 - (a1 + a2) * gain), level * (b2 - a2 * gain)))
        level *= gain
    return np.array(states)


def sosfiltfilt(
    sos: Values,
    x: Values,
    axis: SupportsIndex = -1,
    padtype: Literal["odd", "even", "constant"] | None = "odd",
    padlen: SupportsIndex | None = None,
) -> Array:
    """Apply `sosfilt` forwards and then backwards, which shifts no phase.

    Each pass starts in the steady state of its first sample, `padlen` samples beyond an end.
    """
    x, axis = _signal("sosfiltfilt", x, axis, sos)
    sos, length = _sections("sosfiltfilt", sos, x), x.shape[axis]
    if padtype not in _PADTYPES:
        raise ValueError(f"padtype must be 'even', 'odd', 'constant' or None, got {padtype!r}")
    if padlen is None:
        padlen = 3 * (2 * len(sos) + 1 - (sos[:, 2::3] == 0).sum(axis=0).min())
    edge = 0 if padtype is None else max(as_index(padlen, "padlen"), 0)
    if length <= edge:
        raise ValueError(f"the length of x must be greater than padlen, which is {edge}")
    steady = _steady_states(sos)
    dtype = _working_dtype("sosfiltfilt", x, sos if sos.dtype.kind in _dtypes.FLOATING else steady)
    states = placed(steady.reshape(-1, *resized((1,) * x.ndim, axis, 2)), dtype, x)
    x = cast(x, dtype) if x.dtype.kind == "b" else x  # An odd extension leaves the bools.
    y = replayed(extended, (x,), axis, edge, edge, _PADTYPES[padtype]) if edge else x
    for _ in range(2):
        initial = states * cast(sliced(y, axis, 0, 1), dtype)
        y = flip(_cascade(sos, y, axis, initial, dtype, gives_states=False)[0], axis)
    return sliced(y, axis, edge, edge + length)
