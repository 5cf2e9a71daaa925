"""The file through which pytest's process reports.

It grows a line at a time, so that it still tells what happened after a driver crashes the process.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from conformance.results import Outcome, Result


def append(journal: Path, results: Iterable[Result]) -> None:
    lines = "".join(json.dumps(asdict(result)) + "\n" for result in results)
    # One unbuffered write, since several workers share the file.
    with journal.open("ab", buffering=0) as file:
        file.write(lines.encode())


def read(journal: Path) -> list[Result]:
    """Return the last word on each test."""
    latest: dict[str, Result] = {}
    for line in journal.read_text(encoding="utf-8").splitlines():
        fields = json.loads(line)
        latest[fields["id"]] = Result(**fields | {"outcome": Outcome(fields["outcome"])})
    return list(latest.values())
