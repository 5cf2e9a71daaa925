"""`clxp check`, from its options to its exit status. This process never calls a driver."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Final

from clxp._cli.check.families import FAMILIES
from clxp._cli.check.processes import Outcome, run_apart
from clxp._cli.check.report import report, summary
from clxp._cli.check.worker import DEVICE
from clxp._runtime.workers import cores

# Each process takes a context on the device, and some hundreds of MB on both sides.
_MOST_JOBS: Final = 8


def run_check(chosen: Sequence[str], device: str | None, jobs: int | None, limit: float) -> int:
    """Print progress and the report. Return the exit status: 0 if all ran and passed, else 1."""
    if unknown := [name for name in chosen if name not in FAMILIES]:
        raise ValueError(
            f"no family is named {unknown[0]!r}; there are: {', '.join(sorted(FAMILIES))}"
        )
    if not limit > 0 or (jobs is not None and jobs < 1):
        raise ValueError("--jobs and --timeout must be positive")
    names = [name for name in FAMILIES if name in chosen or not chosen]
    (opened,), outcomes = run_apart([DEVICE], 1, limit, device), list[Outcome]()
    if opened.description:
        print(f"Checking {opened.device}", file=sys.stderr)
        with suppress(KeyboardInterrupt):  # What has been found so far is still worth reporting.
            for outcome in run_apart(names, jobs or min(cores(), _MOST_JOBS), limit, device):
                # clxp passes over a device that fails to open, and another proves nothing of it.
                if outcome.device not in ("", opened.device):
                    outcome.failures.append(
                        ("opening the device", f"it ran on {outcome.device} instead")
                    )
                outcomes.append(outcome)
                progress = f"{len(outcomes):>2}/{len(names)} {summary(outcome).rstrip()}"
                print(progress, file=sys.stderr)
        print(file=sys.stderr)
    unfinished = sorted({*names} - {outcome.name for outcome in outcomes})
    print(report(opened, sorted(outcomes, key=lambda outcome: outcome.name), unfinished))
    return int(bool(unfinished) or any(outcome.failures for outcome in (opened, *outcomes)))
