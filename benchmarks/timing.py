"""Time a call that waits for its own result."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import clxp
from clxp._runtime.workers import finish_builds

_MIN_REPEATS = 3
_MAX_REPEATS = 1000
_QUIET_RUNS = 3
_QUIET_SECONDS = 0.05  # a small expression takes some tens of runs to get hot
_MAX_WARM_UP_RUNS = 150
_ENOUGH_SECONDS = 1.0  # runs that take this long together need not be as many as the above


@dataclass(frozen=True)
class Timing:
    seconds: float  # the median
    fastest: float
    slowest: float
    repeats: int


def time_repeats(
    call: Callable[[], Any], budget: float, warm_seconds: float = inf
) -> tuple[Timing, Any]:
    """Repeat `call` for about `budget` seconds. Return the timing and the last result.

    A slow call is repeated less, unless it took far longer than its last warm-up run,
    `warm_seconds`: a late compile must not pass for the time of a run.
    """
    times: list[float] = []
    began = perf_counter()
    while True:
        start = perf_counter()
        result = call()
        end = perf_counter()
        times.append(end - start)
        is_slow = end - began >= _ENOUGH_SECONDS and max(times) < 2 * warm_seconds
        enough = is_slow or len(times) >= _MIN_REPEATS
        if enough and (end - began >= budget or len(times) == _MAX_REPEATS):
            return Timing(median(times), min(times), max(times), len(times)), result
        del result  # off the clock, and in time for the next run to reuse its memory


def time_kernels(call: Callable[[], object]) -> float:
    """Return the seconds that clxp's kernels take on the device: the median of traced runs."""
    totals = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        for _ in range(_MIN_REPEATS):
            with clxp.profile(trace=path):
                call()
            events = json.loads(path.read_text())["traceEvents"]
            totals.append(sum(event["dur"] for event in events if event["ph"] == "X") / 1e6)
    return float(median(totals))


def warm_up_clxp(call: Callable[[], object]) -> tuple[int, int, float]:
    """Repeat `call` until clxp stops compiling: it specialises an expression once it is hot.

    Return the last run's kernel launches, peak bytes and seconds.
    """
    # A profiled run waits for its own builds, so only those of earlier work can be under way.
    finish_builds()
    quiet_runs, quiet_since = 0, perf_counter()
    for run in range(_MAX_WARM_UP_RUNS):
        start = perf_counter()
        with clxp.profile() as profile:
            call()
        quiet_runs += 1
        if profile.compiles or run == 0:  # the first run also imports, and loads binaries
            quiet_runs, quiet_since = 0, perf_counter()
        elif perf_counter() - quiet_since >= (
            _QUIET_SECONDS if quiet_runs >= _QUIET_RUNS else _ENOUGH_SECONDS
        ):
            break
    return profile.kernels, profile.peak_bytes, perf_counter() - start
