"""The text of a check, fit to paste into a bug report."""

from __future__ import annotations

import getpass
import os
import platform
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Final

import clxp
from clxp._cli.check.processes import Outcome
from clxp._compiled import PROBLEM

#: The variables that steer clxp, pyopencl and the open drivers.
_SETTINGS: Final = ("CLXP_", "PYOPENCL_", "POCL_", "RUSTICL_")
_MOST_LINES: Final = 16
_WIDTH: Final = 100


def anonymous(text: str) -> str:
    """Take the user's name and folders out of `text`."""
    folders = {str(Path(clxp.__file__).parent): "clxp", sys.prefix: "<python>"}
    for folder, name in (folders | {os.path.expanduser("~"): "~"}).items():
        if len(Path(folder).parts) > 1:
            text = re.sub(rf"{re.escape(folder)}(?![\w-])", name, text)
    # Only in a path, since a name such as "root" or "max" is a word too.
    with suppress(KeyError, OSError, ImportError):
        text = re.sub(rf"(?<=[/\\-]){re.escape(getpass.getuser())}(?![^\W_])", "<user>", text)
    return text


def _heading(device: Outcome) -> Iterator[str]:
    settings = [
        f"{name}={'<path>' if '/' in value or os.sep in value else value}"
        for name, value in sorted(os.environ.items())
        if name.startswith(_SETTINGS)
    ]
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pyopencl"))
    for label, text in [
        ("clxp", f"{clxp.__version__}, {'plain Python' if PROBLEM else 'compiled'} core"),
        ("python", f"{platform.python_version()}, {libraries}"),
        ("system", platform.platform()),
        *device.description,
        ("settings", " ".join(settings) or "none"),
    ]:
        indent = f"{label}:".ljust(10)
        yield textwrap.fill(
            anonymous(text), _WIDTH, initial_indent=indent, subsequent_indent=" " * 10
        )


def summary(outcome: Outcome) -> str:
    verdict = "FAILED" if outcome.failures else "ok"
    return f"{outcome.name:<12} {verdict:<7}"


def _row(outcome: Outcome) -> str:
    launches, host_calls = outcome.counts or ("-", "-")
    numbers = f"{outcome.cases:>5} {launches:>9} {host_calls:>11}"
    return f"{summary(outcome)}{numbers} {outcome.seconds:>8.1f}"


def _details(outcome: Outcome) -> Iterator[str]:
    for case, text in outcome.failures:
        lines = anonymous(text).splitlines()
        yield f"\n{outcome.name}: {case}"
        yield from (f"  {line}" for line in lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            yield f"  ({len(lines) - _MOST_LINES} more lines)"


def report(device: Outcome, families: Sequence[Outcome], unfinished: Sequence[str]) -> str:
    lines = [*_heading(device), *_details(device)]
    if not device.description:
        return "\n".join([*lines, "\nFAILED: no device could be opened."])
    lines += [
        "",
        f"{'family':<12} result cases  launches  host calls  seconds",
        *map(_row, families),
    ]
    for outcome in families:
        lines += _details(outcome)
    failed = [outcome.name for outcome in (device, *families) if outcome.failures]
    verdicts = [
        f"{verdict}: {', '.join(names)}."
        for verdict, names in [("FAILED", failed), ("INTERRUPTED before", unfinished)]
        if names
    ]
    cases = sum(outcome.cases for outcome in families)
    return "\n".join([*lines, "", *(verdicts or [f"All {cases} cases passed."])])
