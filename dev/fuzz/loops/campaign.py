"""Many seeds, handed one at a time to several processes."""

import argparse
import faulthandler
import multiprocessing
import os
import sys
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from itertools import islice
from typing import Final

import clxp
from dev.fuzz.loops.shrink import shrink
from dev.fuzz.loops.source import load, script
from dev.fuzz.loops.trial import Trials
from dev.fuzz.loops.writer import write_program

_MOST_FAILURES: Final = 5
_trials = cache(Trials)


def _style() -> str:
    return os.environ.get("CLXP_KERNEL_STYLE") or "auto"


def check_seed(seed: int, options: argparse.Namespace) -> Counter[str]:
    """Return what ran. A failure is printed as a script."""
    trials = _trials(tuple(options.fusion), _style())
    source = write_program(seed, options.dtypes)
    trials.counts.clear()
    failure = trials.check(load(source))
    counts = trials.counts + Counter(programs=1, failed=int(failure is not None))
    if failure is not None:
        print(f"Seed {seed} fails with CLXP_FUSION={failure.mode}.", file=sys.stderr, flush=True)
        source, failure = shrink(trials, source, failure, options.shrink_seconds)
        reason = f"{type(failure.error).__name__}: {failure.error}".replace("\n", "\n# ")
        head = f"# Seed {seed}, with CLXP_FUSION={failure.mode}\n# {reason}"
        print(f"{head}\n{script(source, trials.modes, trials.style)}", flush=True)
    return counts


def show(options: argparse.Namespace) -> int:
    print(script(write_program(options.seed, options.dtypes), options.fusion, _style()))
    return 0


def run(options: argparse.Namespace) -> int:
    start, counts = time.time(), Counter[str]()
    seeds = iter(range(options.seed, options.seed + options.programs))
    running: dict[Future[Counter[str]], int] = {}
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(options.workers, context, faulthandler.enable) as pool:
        try:
            while True:
                if time.time() - start < options.seconds and counts["failed"] < _MOST_FAILURES:
                    for seed in islice(seeds, options.workers - len(running)):
                        running[pool.submit(check_seed, seed, options)] = seed
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    counts += future.result()
                    del running[future]
        except BrokenProcessPool:
            print(f"A worker died in one of the seeds {sorted(running.values())}.", file=sys.stderr)
            counts["failed"] += 1
    print(
        f"{clxp.default_device()}, kernel style {_style()}, fusion {' and '.join(options.fusion)}: "
        f"{counts['programs']:,} programs with loops, {counts['compiles']:,} compiles and "
        f"{counts['launches']:,} launches, in {time.time() - start:.0f} s. "
        f"{counts['failed']} failed.",
        file=sys.stderr,
    )
    return int(counts["failed"] > 0)
