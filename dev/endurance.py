"""Check that long loops hold memory and compiles flat: `python -m dev.endurance`.

Caches fill and kernels are compiled at first, so each loop's first half is its warm-up. In the
second half it may compile nothing, and its memory may not pass the first half's peak by more than
a small allowance. The exit status is 1 if a loop grows, or ends with other values than NumPy's.
"""

from __future__ import annotations

import argparse
import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import Any, Final, NamedTuple

import numpy as np
import psutil

import clxp as xp

#: Takes NumPy or clxp, and yields its state after each step.
Loop = Callable[[Any], Iterator[Any]]

_SIZE: Final = 1000
_SAMPLES: Final = 20
_MIB: Final = 1 << 20


def _start(ns: Any, size: int = _SIZE) -> Any:
    return ns.asarray(np.linspace(1, 2, size, dtype=np.float32))


def update(ns: Any) -> Iterator[Any]:
    x, v = _start(ns), _start(ns)
    while True:
        v -= 0.01 * x
        x += 0.01 * v
        yield x


def shapes(ns: Any) -> Iterator[Any]:
    # No shape comes twice, and both halves have every range of sizes.
    sides = [(rows, columns) for rows in range(1, 401) for columns in range(1, 401)]
    total = ns.asarray(np.float32(0))
    for number in np.random.default_rng(0).permutation(len(sides)):
        x = ns.asarray(np.ones(sides[number], np.float32))
        total = total + float(ns.max(ns.sum(x * 2 + x[0], axis=1)))
        yield total


def rebinding(ns: Any) -> Iterator[Any]:
    x, y = _start(ns), _start(ns)
    while True:
        x, y = 0.5 * (x + y), ns.sqrt(x * y) + 0.001
        yield x


def changing_scalars(ns: Any) -> Iterator[Any]:
    x = _start(ns)
    for step in count(1):
        x = x * (1 - 1 / (step + 1)) + step % 7
        yield x


def slices(ns: Any) -> Iterator[Any]:
    u = _start(ns) ** 2
    while True:
        u[1:-1] += 0.25 * (u[2:] - 2 * u[1:-1] + u[:-2])
        yield u


def write_only(ns: Any) -> Iterator[Any]:
    table, row = ns.reshape(_start(ns), (100, -1)), _start(ns, _SIZE // 100)
    for step in count():
        table[step % 100] = row
        table[step % 97, step % 7] = step
        yield table


def running_total(ns: Any) -> Iterator[Any]:
    x, total = _start(ns), ns.asarray(np.float32(0))
    for step in count():
        total = 0.5 * total + ns.sum(x[step % 100 :])
        yield total


def conjugate_gradients(ns: Any) -> Iterator[Any]:
    diagonal, b = _start(ns) ** 2, _start(ns)
    x = b * 0
    while True:
        # It starts again before the residual vanishes.
        x = x * 0.5
        p = r = b - diagonal * x
        old = ns.sum(r * r)
        for _ in range(10):
            q = diagonal * p
            alpha = old / ns.sum(p * q)
            x, r = x + alpha * p, r - alpha * q
            new = ns.sum(r * r)
            p, old = r + new / old * p, new
            yield x


def row_normalisation(ns: Any) -> Iterator[Any]:
    x = ns.reshape(_start(ns), (10, -1))
    while True:
        x = x - ns.mean(x, axis=1, keepdims=True)
        x = x / ns.sqrt(ns.mean(x * x, axis=1, keepdims=True))
        yield x


LOOPS: Final[dict[str, Loop]] = {
    loop.__name__: loop
    for loop in (
        *(update, shapes, rebinding, changing_scalars, slices, write_only, running_total),
        *(conjugate_gradients, row_normalisation),
    )
}
_FULL_STEPS: Final = {"update": 1_000_000, "shapes": 10_000}
_OTHER_STEPS: Final = 50_000


class Figures(NamedTuple):
    """The peaks of one half of a loop."""

    host_bytes: int
    #: Blocks of Python's allocator, which show a leak long before the process grows.
    python_blocks: int
    device_bytes: int
    #: Those and the pool's idle blocks.
    pool_bytes: int
    #: The kernels that the device has met, compiled or not. A warm disk cache hides compiles.
    kernels: int
    compiles: int


def _allowance(first: Figures) -> Figures:
    """Return how far the second half may pass the first."""
    # Samples catch a bounded cache more or less full, and the pool keeps blocks of each size class.
    return Figures(16 * _MIB, first.python_blocks // 25, _MIB, _MIB + first.pool_bytes // 4, 0, 0)


def measure(loop: Loop, steps: int, read_every: int = 0) -> tuple[Figures, Figures, bool]:
    """Return the figures of both halves, and whether the loop ends with NumPy's values."""
    process, pool = psutil.Process(), xp.memory_pool()
    programs = xp.default_device()._backend.programs
    states, halves, done, known = loop(xp), [], 0, len(programs)
    gc.collect()
    gc.freeze()  # The collection before each sample then passes over what the process had already.
    with xp.profile() as p:
        for half in range(2):
            samples = []
            for sample in range(1, _SAMPLES + 1):
                end = steps * (half * _SAMPLES + sample) // (2 * _SAMPLES)
                for state in islice(states, end - done):
                    done += 1
                    if read_every and done % read_every == 0:
                        xp.asnumpy(state)
                gc.collect()
                host = process.memory_info().rss, sys.getallocatedblocks()
                device = pool.used_bytes, pool.held_bytes
                samples.append((*host, *device, len(programs) - known, p.compiles))
            halves.append(Figures(*map(max, zip(*samples, strict=True))))
    gc.unfreeze()
    wanted = next(islice(loop(np), steps - 1, None))
    return halves[0], halves[1], np.allclose(xp.asnumpy(state), wanted, rtol=1e-3, atol=1e-3)


def grown(first: Figures, second: Figures) -> list[str]:
    """Name the figures that did not stay flat."""
    rows = zip(Figures._fields, first, second, _allowance(first), strict=True)
    return [name for name, before, after, allowed in rows if after > before + allowed]


def _passes(name: str, steps: int, read_every: int) -> bool:
    start = time.perf_counter()
    a, b, right = measure(LOOPS[name], steps, read_every)
    problems = [f"{figure} grew" for figure in grown(a, b)] + ["wrong values"] * (not right)
    print(
        f"{name}, {steps:,} steps, {time.perf_counter() - start:.0f} s: "
        f"{', '.join(problems) or 'flat'}\n"
        f"  host {a.host_bytes / _MIB:.1f} -> {b.host_bytes / _MIB:.1f} MiB, "
        f"Python blocks {a.python_blocks:,} -> {b.python_blocks:,}, "
        f"device {a.device_bytes / _MIB:.2f} -> {b.device_bytes / _MIB:.2f} MiB, "
        f"pool {a.pool_bytes / _MIB:.2f} -> {b.pool_bytes / _MIB:.2f} MiB, "
        f"new kernels {a.kernels} -> {b.kernels}, compiles {a.compiles} -> {b.compiles}",
        flush=True,
    )
    return not problems


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m dev.endurance", description=__doc__)
    parser.add_argument(
        "--steps", type=int, help="default: 1,000,000 for update, 10,000 for shapes, else 50,000"
    )
    parser.add_argument("--only", nargs="+", choices=LOOPS, default=list(LOOPS))
    parser.add_argument(
        "--read-every", type=int, default=0, metavar="N", help="read the state every N steps"
    )
    options = parser.parse_args(arguments)
    if options.steps is not None and options.steps < 2:
        parser.error("--steps must be at least 2")
    print(f"First half -> second half, on {xp.default_device()}", flush=True)
    results = [
        _passes(name, options.steps or _FULL_STEPS.get(name, _OTHER_STEPS), options.read_every)
        for name in options.only
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
