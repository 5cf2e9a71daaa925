"""Where a quantile lies among sorted values, by each of NumPy's methods.

The formulas use operators alone. So they run on the host where all slices have the same count, and
on the device where NaN makes the counts differ.
"""

from __future__ import annotations

from typing import Any, Final

#: Hyndman and Fan's alpha and beta, which are equal in all of these but the first.
_PLOTTING_POSITIONS: Final = {
    "interpolated_inverted_cdf": (0.0, 1.0),
    "hazen": (1 / 2, 1 / 2),
    "weibull": (0.0, 0.0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
METHODS: Final = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", *_PLOTTING_POSITIONS),
    *("linear", "lower", "higher", "midpoint", "nearest"),
)


def _position(method: str, count: Any, q: Any) -> Any:
    if method in _PLOTTING_POSITIONS:
        alpha, beta = _PLOTTING_POSITIONS[method]
        return count * q + (alpha + q * (1 - alpha - beta)) - 1
    if method in ("inverted_cdf", "averaged_inverted_cdf"):
        return count * q - 1
    if method == "closest_observation":
        return count * q - 1 - 0.5
    return (count - 1) * q


def locate(method: str, count: Any, q: Any) -> tuple[Any, Any | None]:
    """Return an index, not yet clipped, and the share that the next value has in the quantile.

    The share is None for the methods that pick one value.
    """
    position = _position(method, count, q)
    index = position // 1
    fraction = position - index
    match method:
        case "lower":
            return index, None
        case "higher" | "inverted_cdf":
            return index + (fraction > 0), None
        case "nearest":
            return index + ((fraction > 0.5) | ((fraction == 0.5) & (index % 2 == 1))), None
        case "closest_observation":
            return index + ((fraction > 0) | (index % 2 == 0)), None
        case "midpoint":
            return index, (fraction > 0) * 0.5
        case "averaged_inverted_cdf":
            return index, (fraction > 0) * 0.5 + 0.5
    return index, fraction
