"""`clxp check`, from its options to its exit status. This process never calls a driver."""

from __future__ import annotations

import sys
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from typing import Final

from clxp._cli.check.families import FAMILIES
from clxp._cli.check.processes import Outcome, run_apart
from clxp._cli.check.report import report, summary
from clxp._cli.check.worker import DEVICE
from clxp._runtime.workers import cores

# Each process takes a context on the device, and some hundreds of MB on both sides.
_MOST_JOBS: Final = 8


def _gather(running: Generator[Outcome, None, None], total: int, device: str) -> list[Outcome]:
    """Print progress. Return all outcomes, or after Ctrl-C those that have come."""
    outcomes = []
    print(f"Checking {device}", file=sys.stderr)
    with suppress(KeyboardInterrupt), closing(running):
        for outcome in running:
            # clxp passes over a device that fails to open, and another one proves nothing of it.
            if outcome.device not in ("", device):
                outcome.failures.append(
                    ("opening the device", f"it ran on {outcome.device} instead")
                )
            outcomes.append(outcome)
            print(f"{len(outcomes):>2}/{total} {summary(outcome).rstrip()}", file=sys.stderr)
    print(file=sys.stderr)
    return outcomes


def run_check(chosen: Sequence[str], device: str | None, jobs: int | None, limit: float) -> int:
    """Print progress and the report. Return the exit status: 0 if all ran and passed, else 1."""
    if unknown := [name for name in chosen if name not in FAMILIES]:
        raise ValueError(
            f"no family is named {unknown[0]!r}; there are: {', '.join(sorted(FAMILIES))}"
        )
    if not limit > 0 or (jobs is not None and jobs < 1):
        raise ValueError("--jobs and --timeout must be positive")
    names = [name for name in FAMILIES if name in chosen or not chosen]
    (opened,) = run_apart([DEVICE], 1, limit, device)
    outcomes = []
    if opened.description:
        running = run_apart(names, jobs or min(cores(), _MOST_JOBS), limit, device)
        outcomes = _gather(running, len(names), opened.device)
    unfinished = sorted({*names} - {outcome.name for outcome in outcomes})
    print(report(opened, sorted(outcomes, key=lambda outcome: outcome.name), unfinished))
    return int(bool(unfinished) or any(outcome.failures for outcome in (opened, *outcomes)))
