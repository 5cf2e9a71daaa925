"""The command line: many seeds, over several processes."""

import argparse
import gc
import multiprocessing
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import clxp
from dev.fuzz.loops import campaign, writer
from dev.fuzz.shrink import shrink
from dev.fuzz.trial import Trials

_MOST_FAILURES = 5


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m dev.fuzz",
        description="Run random programs on clxp's default device, and compare each with NumPy "
        "and across fusion modes. A failure is printed as a short script.",
    )
    add = parser.add_argument
    add("--programs", type=int, default=10_000, help="how many to run (default: %(default)s)")
    add("--seed", type=int, default=0, help="of the first program (default: %(default)s)")
    add("--workers", type=int, default=1, help="processes (default: %(default)s)")
    add("--seconds", type=float, default=float("inf"), help="stop early after this long")
    add("--dtypes", nargs="+", metavar="DTYPE", help="of the inputs (default: all)")
    add(
        "--compile-every",
        type=int,
        default=100,
        metavar="N",
        help="also run each N-th program with CLXP_FUSION=always, which takes seconds; "
        "0 for none (default: %(default)s)",
    )
    add = parser.add_argument_group("programs with loops").add_argument
    add("--loops", action="store_true", help="run programs that repeat a step over several fields")
    add(
        "--fusion",
        nargs="+",
        choices=["always", "auto"],
        default=["always"],
        help="the modes to compare with NumPy and with CLXP_FUSION=never (default: always)",
    )
    add(
        "--shrink-seconds",
        type=float,
        default=60,
        metavar="S",
        help="how long to shrink each failure (default: %(default)s)",
    )
    add("--show", action="store_true", help="print the program of --seed, and run nothing")
    return parser


def _work(options: argparse.Namespace, worker: int, deadline: float) -> Counter[str]:
    gc.set_threshold(100_000)  # The caches of plans make each full collection slow.
    trials, counts = Trials(options.dtypes), Counter[str]()
    for turn, number in enumerate(range(worker, options.programs, options.workers)):
        if time.time() > deadline or counts["failed"] == _MOST_FAILURES:
            break
        seed, every = options.seed + number, options.compile_every
        thorough = bool(every) and turn % every == every - 1
        large = thorough and (turn // every + worker) % 4 == 0
        failure = trials.run(seed, thorough=thorough, large=large)
        counts.update(programs=1, compiled=thorough, failed=int(failure is not None))
        if failure is not None:
            print(f"# Seed {seed}\n{shrink(trials, failure).script()}", flush=True)
    return counts


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options, device = parser.parse_args(arguments), clxp.default_device()
    names = [name for name, value in vars(clxp).items() if isinstance(value, type(clxp.bool))]
    if options.loops:
        names = list(writer.DTYPES)
    elif options.show:
        parser.error("--show needs --loops")
    options.dtypes = options.dtypes or sorted(names)
    if "cl_khr_fp64" not in device.queue.device.extensions:
        parser.error("NumPy promotes to float64, so the device must have it")
    if unknown := set(options.dtypes) - set(names):
        parser.error(f"no dtype {', '.join(sorted(unknown))}; the dtypes are {', '.join(names)}")
    if min(options.programs, options.workers) < 1 or options.compile_every < 0:
        parser.error("--programs and --workers must be positive, and --compile-every not negative")
    if options.loops:
        return campaign.show(options) if options.show else campaign.run(options)
    start = time.time()
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        shares = range(options.workers), repeat(start + options.seconds)
        counts = sum(pool.map(_work, repeat(options), *shares), Counter[str]())
    print(
        f"{device}: {counts['programs']:,} programs, {counts['compiled']:,} of them also fully "
        f"compiled, in {time.time() - start:.0f} s. {counts['failed']} failed.",
        file=sys.stderr,
    )
    return int(counts["failed"] > 0)
