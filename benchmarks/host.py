"""Time the host's work per node, per launch and per element: `python -m benchmarks.host`."""

import argparse
import os
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat, starmap
from statistics import median
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
import pyopencl as cl

import clxp
from clxp._compiled import PROBLEM
from clxp._core.evaluate import evaluate
from clxp._runtime.lock import LOCK

#: Does some work, and returns the seconds per unit of it.
Sample = Callable[[], float]

CALLS = 2000
LAUNCHES = 64
SIDE = 100


def _add(x: Any) -> None:
    for _ in repeat(None, CALLS):
        x + x


def _scale(x: Any) -> None:
    for _ in repeat(None, CALLS):
        x * 2.0


def _slice(x: Any) -> None:
    for _ in repeat(None, CALLS):
        x[1:5]


def _per_call(calls: Callable[[Any], None], x: Any) -> float:
    """Each result is dropped at once, so the time includes freeing it, and nothing is launched."""
    start = perf_counter()
    calls(x)
    return (perf_counter() - start) / CALLS


def _chain(matrix: Any, vector: Any) -> Any:
    """Return reductions that each need the last, and so take a launch each.

    No two have the same shape, so the chain is not cut as a loop and runs as one schedule.
    """
    for rows in range(2, LAUNCHES + 2):
        vector = clxp.sum(matrix[:rows] * vector[:1], axis=1)
    return vector


def _per_launch(matrix: Any, vector: Any) -> float:
    """Time the queueing of the chain, without the building of its nodes or the wait for it."""
    result = _chain(matrix, vector)
    with LOCK:
        node = result._storage.aliased().node
        start = perf_counter()
        evaluate(node)
        seconds = perf_counter() - start
    result.finish()
    return seconds / LAUNCHES


def _per_empty_launch(queue: cl.CommandQueue, kernel: cl.Kernel) -> float:
    launches = starmap(cl.enqueue_nd_range_kernel, repeat((queue, kernel, (1,), (1,)), LAUNCHES))
    start = perf_counter()
    deque(launches, maxlen=0)
    seconds = perf_counter() - start
    queue.finish()
    return seconds / LAUNCHES


def _per_step(asarray: Callable[[Any], Any]) -> float:
    """The time ends when the last element is on the host."""
    a = asarray(np.linspace(1, 2, SIDE * SIDE, dtype=np.float32).reshape(SIDE, SIDE))
    start = perf_counter()
    for i in range(1, SIDE):
        for j in range(1, SIDE):
            a[i, j] = (a[i, j - 1] + a[i - 1, j]) / 2
    float(a[-1, -1])
    return (perf_counter() - start) / (SIDE - 1) ** 2


def _medians(own: Sample, other: Sample, seconds: float) -> tuple[float, float]:
    """Warm both sides up, and then sample them in turn."""
    with clxp.profile():  # a profiled run waits for its builds
        own(), other(), own()
    deadline, pairs = perf_counter() + seconds, [(own(), other())]
    while perf_counter() < deadline:
        pairs.append((own(), other()))
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def _launch_medians(default: clxp.Device, seconds: float) -> tuple[float, float]:
    queue = cl.CommandQueue(default.queue.context, default.queue.device)
    # A device reads its settings when it opens, and a new queue makes a new device.
    with patch.dict(os.environ, CLXP_FUSION="always"):
        device = clxp.Device(queue)
    matrix = clxp.asarray(np.full((LAUNCHES + 1, 8), 1 / 8, np.float32), device=device)
    vector = clxp.asarray(np.ones(8, np.float32), device=device)
    _per_launch(matrix, vector)
    result = _chain(matrix, vector)
    with clxp.profile() as counted:
        result.finish()
    if counted.kernels != LAUNCHES:
        raise RuntimeError(f"the chain's evaluation has {counted.kernels} launches, not {LAUNCHES}")
    with warnings.catch_warnings():
        # Intel's compiler writes a log even when it succeeds.
        warnings.simplefilter("ignore", cl.CompilerWarning)
        program = cl.Program(queue.context, "kernel void empty(int n) {}").build()
    empty = cl.Kernel(program, "empty")
    empty.set_arg(0, np.int32(0))
    own, floor = partial(_per_launch, matrix, vector), partial(_per_empty_launch, queue, empty)
    return _medians(own, floor, seconds)


def _print_row(name: str, beside: str, own: float, other: float) -> None:
    print(f"{name:<20}{own * 1e6:>9.3f}  {beside:<7}{other * 1e6:>9.3f}{own / other:>8.2f}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.host", description=__doc__)
    parser.add_argument("--seconds", type=float, default=2.5, help="time to sample for, in all")
    seconds = parser.parse_args(argv).seconds
    host = np.ones(8, np.float32)
    x = clxp.asarray(host, copy=True).finish()
    print(f"device: {x.device.name} ({x.device.platform})")
    print("core: compiled" if PROBLEM is None else f"core: not compiled, as {PROBLEM}")
    print(f"{'median':<20}{'clxp, us':>9}  {'beside':<7}{'us':>9}{'ratio':>8}")
    for name, calls in ("x + x", _add), ("x * 2.0", _scale), ("x[1:5]", _slice):
        sides = partial(_per_call, calls, x), partial(_per_call, calls, host)
        _print_row(f"node: {name}", "numpy", *_medians(*sides, seconds / 10))
    _print_row("replayed launch", "driver", *_launch_medians(x.device, seconds * 0.2))
    loops = partial(_per_step, clxp.asarray), partial(_per_step, np.asarray)
    _print_row("element loop step", "numpy", *_medians(*loops, seconds / 2))


if __name__ == "__main__":
    main()
