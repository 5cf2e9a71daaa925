"""The inputs of programs."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Host: TypeAlias = NDArray[Any]


@cache
def _special_values(dtype: np.dtype[Any]) -> Host:
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([low, low + 1, 0, 1, high // 2 + 1, high - 1, high], dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 1 / info.eps, info.max]
    return np.array([*sizes, *np.negative(sizes), np.inf, -np.inf, np.nan], dtype)


def data(seed: int, shape: tuple[int, ...], name: str) -> Host:
    """Return random values. With every third seed, some are zeros, limits, infinities or NaN."""
    rng, dtype = np.random.default_rng(seed), np.dtype(name)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "c":
        return data(seed, (*shape, 2), f"f{dtype.itemsize // 2}").view(dtype)[..., 0]
    values = np.asarray(rng.uniform(0 if dtype.kind == "u" else -9, 9, shape))
    # Whole numbers tie, cancel and divide evenly.
    values = np.asarray(values.round() if seed % 2 else values, dtype)
    if seed % 3 == 0:
        special = rng.choice(_special_values(dtype), shape)
        values = np.where(rng.random(shape) < 0.15, special, values)
    return values


def places(seed: int, count: int, length: int) -> Host:
    """Return indices into an axis of `length` elements. Some are negative, and some repeat."""
    return np.random.default_rng(seed).integers(-length, length, count)
