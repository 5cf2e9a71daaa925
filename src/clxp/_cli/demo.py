"""`clxp demo`: a few computations, each one function that runs with NumPy and with clxp."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

import clxp

_Result = TypeVar("_Result")

_REPEATS = 3
# As a share of the largest result. The two libraries round math functions differently, and add in
# different orders.
_TOLERANCE = 1e-4


def _great_circle(xp: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    """Return the distances in kilometres between pairs of places given in radians."""
    across = xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    return 12742.0 * xp.asin(xp.sqrt(xp.sin((lat2 - lat1) / 2) ** 2 + across))


def _softmax(xp: Any, scores: Any) -> Any:
    """Turn each row of scores into probabilities."""
    weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return weights / xp.sum(weights, axis=1, keepdims=True)


def _gravity(xp: Any, x: Any, y: Any, z: Any, mass: Any) -> Any:
    """Return each body's acceleration along x from the pull of all the others."""
    dx, dy, dz = (c[None, :] - c[:, None] for c in (x, y, z))
    r2 = dx * dx + dy * dy + dz * dz + 1e-3
    return xp.sum(mass * dx / (r2 * xp.sqrt(r2)), axis=1)


def _heat_step(xp: Any, u: Any) -> Any:
    """Return the interior of a temperature grid after one step of diffusion."""
    centre = u[1:-1, 1:-1]
    return centre + 0.2 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * centre)


# Title, function, and the shapes of its inputs.
_COMPUTATIONS: list[tuple[str, Callable[..., Any], list[tuple[int, ...]]]] = [
    ("great circles, 4M pairs", _great_circle, [(4_000_000,)] * 4),
    ("softmax, 2048 x 2048", _softmax, [(2048, 2048)]),
    ("gravity, 3000 bodies", _gravity, [(3000,)] * 4),
    ("heat step, 2048 x 2048", _heat_step, [(2048, 2048)]),
]


def run_demo() -> int:
    """Print a table of times. Return the exit status: 1 if clxp and NumPy disagree, else 0."""
    device = clxp.default_device()
    print(f"clxp {clxp.__version__} on {device.name} ({device.platform}), float32\n")
    _print_row("", "NumPy", "clxp", "speed-up", "first call", "results")
    agreements = [_compare(*computation) for computation in _COMPUTATIONS]
    print(f"\nTimes are the best of {_REPEATS} runs, with the inputs already on the device.")
    print("clxp's first call also compiles kernels, or loads them from the disk cache.")
    return 0 if all(agreements) else 1


def _compare(title: str, function: Callable[..., Any], shapes: list[tuple[int, ...]]) -> bool:
    """Run `function` with both libraries, print its row, and return whether they agree."""
    rng = np.random.default_rng(0)
    on_host = [rng.random(shape, dtype=np.float32) for shape in shapes]
    on_device = [clxp.asarray(x) for x in on_host]
    for x in on_device:
        x.finish()

    def with_numpy() -> Any:
        return function(np, *on_host)

    def with_clxp() -> Any:
        result = function(clxp, *on_device)
        result.finish()  # without this, only the building of the expression would be timed
        return result

    first_call = _timed(with_clxp)[0]
    clxp_time, result = _best_of_repeats(with_clxp)
    numpy_time, expected = _best_of_repeats(with_numpy)
    agree = result.shape == expected.shape and np.allclose(
        clxp.asnumpy(result), expected, rtol=0, atol=_TOLERANCE * np.abs(expected).max()
    )
    _print_row(
        title,
        f"{numpy_time * 1e3:.2f} ms",
        f"{clxp_time * 1e3:.2f} ms",
        f"{numpy_time / clxp_time:.1f}x",
        f"{first_call * 1e3:.0f} ms",
        "agree" if agree else "DIFFER",
    )
    return bool(agree)


def _timed(call: Callable[[], _Result]) -> tuple[float, _Result]:
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def _best_of_repeats(call: Callable[[], _Result]) -> tuple[float, _Result]:
    """Return the shortest time and the last result. Earlier results are freed as they come."""
    earlier = [_timed(call)[0] for _ in range(_REPEATS - 1)]
    seconds, result = _timed(call)
    return min(seconds, *earlier), result


def _print_row(title: str, *cells: str) -> None:
    print(title.ljust(24) + "".join(cell.rjust(11) for cell in cells), flush=True)
