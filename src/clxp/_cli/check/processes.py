"""Running each family in a process of its own, where a driver's crash or hang ends that alone."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Final

_WORKER: Final = "import sys; from clxp._cli.check.worker import main; main(*sys.argv[1:])"
_POLL_SECONDS: Final = 0.05
# A process that is stuck inside a kernel-mode driver outlasts even its killing.
_DYING_SECONDS: Final = 5
_LAST_LINES: Final = 12


@dataclass
class Outcome:
    name: str
    seconds: float
    device: str = ""
    description: list[tuple[str, str]] = field(default_factory=list)
    cases: int = 0
    #: The launches and the host's calls, which are known only if the last case was reached.
    counts: tuple[int, int] | None = None
    #: Each is the name of a case, and what went wrong in it.
    failures: list[tuple[str, str]] = field(default_factory=list)


def _ending(status: int) -> str:
    with suppress(ValueError):
        return f"the process crashed with {signal.Signals(-status).name}"
    return f"the process ended with status {status if status < 256 else hex(status)}"


class _Worker:
    def __init__(self, name: str, folder: Path, environment: Mapping[str, str]) -> None:
        self._name = name
        self._notes, self._output = folder / f"{name}.notes", folder / f"{name}.output"
        self._notes.touch()
        command = [
            sys.executable,
            "-P",
            "-X",
            "faulthandler",
            "-c",
            _WORKER,
            name,
            str(self._notes),
        ]
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment
            )
        self._start = monotonic()

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_DYING_SECONDS)

    def outcome(self, limit: float) -> Outcome | None:
        """Return None while the process runs and has time left."""
        status, seconds = self._process.poll(), monotonic() - self._start
        if status is None:
            if seconds < limit:
                return None
            self.kill()
        outcome, case = Outcome(self._name, seconds), "opening the device"
        # What follows the last line's end is nothing, or a note that was cut short.
        for kind, content in map(json.loads, self._notes.read_bytes().split(b"\n")[:-1]):
            if kind == "begin":
                case, outcome.cases = content, outcome.cases + 1
            elif kind == "wrong":
                outcome.failures.append((case, content))
            elif kind == "end":
                case, outcome.counts = "after the last case", content
            else:
                setattr(outcome, kind, content)
        if status != 0 or outcome.counts is None:
            ending = f"no end within {limit:g} s" if status is None else _ending(status)
            outcome.failures.append((case, "\n".join([ending, *self._last_words()])))
        return outcome

    def _last_words(self) -> list[str]:
        """Return the end of the output, and the newest frames of Python's report of a crash."""
        before, _, crash = self._output.read_text("utf-8", "replace").partition(
            "Fatal Python error"
        )
        frames = crash.partition("Current thread")[2].splitlines()[1:4]
        return [line for line in [*before.splitlines()[-_LAST_LINES:], *frames] if line.strip()]


def run_apart(
    names: Sequence[str], jobs: int, limit: float, device: str | None
) -> Generator[Outcome, None, None]:
    """Yield the outcomes as they come, from `jobs` processes at once with `limit` seconds each.

    Meanwhile SIGTERM acts as Ctrl-C does.
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    environment["PYTHONIOENCODING"] = "utf-8"
    if device is not None:
        environment["CLXP_DEVICE"] = device
    waiting, running = list(names), list[_Worker]()
    with TemporaryDirectory(prefix="clxp-check-", ignore_cleanup_errors=True) as folder:
        # Only this process ends a worker that hangs, so it must not be ended first.
        on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            while waiting or running:
                while waiting and len(running) < jobs:
                    running.append(_Worker(waiting.pop(0), Path(folder), environment))
                sleep(_POLL_SECONDS)
                for worker in running.copy():
                    if outcome := worker.outcome(limit):
                        running.remove(worker)
                        yield outcome
        finally:
            for worker in running:
                worker.kill()
            signal.signal(signal.SIGTERM, on_terminate)
