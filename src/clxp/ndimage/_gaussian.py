"""Gaussian filters and their derivatives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from numbers import Integral
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp._dtypes import DType
from clxp._layout import as_axis, as_index
from clxp.ndimage._arguments import (
    Axes,
    Destination,
    Modes,
    Output,
    axes_of,
    image_of,
    mode_of,
    narrow_real_of,
    per_axis,
)
from clxp.ndimage._linear import over_axes
from clxp.ndimage._separable import Pass, filtered

_LEAST_SIGMA: Final = 1e-15


@lru_cache(64, typed=True)
def _weights(sigma: Any, order: int, radius: int) -> NDArray[Any]:
    """Return the weights of a correlation with a derivative of the sampled Gaussian."""
    x, variance = np.arange(radius, -radius - 1, -1), sigma * sigma
    bell = np.exp(-0.5 / variance * x**2)
    # Each derivative is the bell times a polynomial, which has these coefficients.
    coefficients, powers = np.eye(order + 1)[0], np.arange(order + 1)
    for _ in range(order):
        coefficients = np.roll(coefficients * powers, -1) + np.roll(coefficients, 1) * (
            1 / -float(variance)
        )
    weights: NDArray[Any] = (x[:, None] ** powers).dot(coefficients) * (bell / bell.sum())
    return weights


def _pass(truncate: float, axis: int, sigma: Any, order: Any, mode: object, radius: Any) -> Pass:
    sigma = narrow_real_of(sigma, "sigma")
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, Integral) or int(radius) < 0:
        raise ValueError(f"Radius must be a nonnegative integer, got {radius}")
    if order < 0:
        raise ValueError(f"order must be non-negative, got {order}")
    weights = _weights(sigma, as_index(order, "order"), int(radius))
    return Pass(axis, -int(radius), weights.size, mode_of(mode), weights, varies=True)


def gaussian_filter1d(
    input: Values,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """Convolve along `axis` with a Gaussian, or with its derivative of some `order`.

    It is cut off at `radius`, by default `truncate` times `sigma`.
    """
    x = image_of(input, output)
    passes = [_pass(truncate, as_axis(axis, x.ndim), sigma, order, mode, radius)]
    return Destination(output, x).filter(x, partial(filtered, passes), cval)


def gaussian_filter(
    input: Values,
    sigma: float | Sequence[float],
    order: int | Sequence[int] = 0,
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | Sequence[int | None] | None = None,
    axes: Axes = None,
) -> Array:
    """Apply `gaussian_filter1d` along each of `axes` whose `sigma` is positive."""
    x = image_of(input, output)
    out, along = Destination(output, x), axes_of(axes, x.ndim)
    named = {"sigma": sigma, "order": order, "mode": mode, "radius": radius}
    rows = zip(
        along, *[per_axis(own, len(along), name) for name, own in named.items()], strict=True
    )
    passes = [_pass(truncate, *row) for row in rows if row[1] > _LEAST_SIGMA]
    return out.filter(x, partial(filtered, passes), cval)


def _derivatives(
    order: int,
    input: Values,
    sigma: Any,
    output: Output,
    mode: Modes,
    cval: complex,
    axes: Axes,
    options: dict[str, Any],
) -> Array:
    x = image_of(input, output)
    along = axes_of(axes, x.ndim)
    # SciPy's gradient smooths along all axes, and its Laplacian along the chosen ones.
    if order == 2 and len(along) < x.ndim:
        sigmas = dict(zip(along, per_axis(sigma, len(along), "sigma"), strict=True))
        sigma = [sigmas.get(axis, 0) for axis in range(x.ndim)]

    def derivative(axis: int, dtype: DType, own: str) -> Array:
        orders = [order * (other == axis) for other in range(x.ndim)]
        return gaussian_filter(x, sigma, orders, dtype, own, cval, **options)

    return over_axes(x, derivative, output, mode, along, is_magnitude=order == 1)


def gaussian_laplace(
    input: Values,
    sigma: float | Sequence[float],
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """Return the sum of the second Gaussian derivatives. `kwargs` go to `gaussian_filter`."""
    return _derivatives(2, input, sigma, output, mode, cval, axes, kwargs)


def gaussian_gradient_magnitude(
    input: Values,
    sigma: float | Sequence[float],
    output: Output = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """Return the length of the first Gaussian derivatives. `kwargs` go to `gaussian_filter`."""
    return _derivatives(1, input, sigma, output, mode, cval, axes, kwargs)
