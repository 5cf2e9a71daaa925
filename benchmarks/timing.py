"""Time a call that waits for its own result."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter

import clxp

_MIN_REPEATS = 3
_MAX_REPEATS = 1000
_QUIET_RUNS = 3
_MAX_WARM_UP_RUNS = 50


@dataclass(frozen=True)
class Timing:
    seconds: float  # the median
    fastest: float
    slowest: float
    repeats: int


def time_repeats(call: Callable[[], object], budget: float) -> Timing:
    """Repeat `call` for about `budget` seconds."""
    times: list[float] = []
    deadline = perf_counter() + budget
    while len(times) < _MIN_REPEATS or (len(times) < _MAX_REPEATS and perf_counter() < deadline):
        start = perf_counter()
        result = call()
        times.append(perf_counter() - start)
        del result  # off the clock, and in time for the next run to reuse its memory
    return Timing(median(times), min(times), max(times), len(times))


def warm_up_clxp(call: Callable[[], object]) -> None:
    """Repeat `call` until clxp stops compiling: it specialises an expression once it is hot."""
    quiet_runs = 0
    for _ in range(_MAX_WARM_UP_RUNS):
        with clxp.profile() as profile:
            call()
        quiet_runs = 0 if profile.compiles else quiet_runs + 1
        if quiet_runs == _QUIET_RUNS:
            return
