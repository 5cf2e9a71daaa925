"""What became of each test, and whether that makes a successful run."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from conformance.chapters import CHAPTERS, chapter_of


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    XFAILED = "xfailed"
    LEFT_OUT = "left_out"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Result:
    """One test, or a file that could not be collected. `detail` is a traceback or a reason."""

    id: str
    outcome: Outcome
    detail: str = ""
    seconds: float = 0.0

    @property
    def chapter(self) -> str:
        return chapter_of(self.id)

    def is_named(self, name: str) -> bool:
        """Tell whether the id ends in `name` after a `::`, with or without its parameters."""
        return any(f"::{id}".endswith(f"::{name}") for id in (self.id, self.id.partition("[")[0]))


@dataclass(frozen=True)
class Results:
    """One suite's run."""

    tests: list[Result]
    pytest_status: int
    seconds: float

    def by_chapter(self) -> dict[str, list[Result]]:
        """Return the tests of each chapter that has any."""
        chapters: dict[str, list[Result]] = {chapter: [] for chapter in CHAPTERS}
        for test in self.tests:
            chapters.setdefault(test.chapter, []).append(test)
        return {chapter: tests for chapter, tests in chapters.items() if tests}

    def problem(self, accepted: Collection[str] = ()) -> str | None:
        """Say why the run is no success, if it is none. The tests in `accepted` may fail."""
        total = count(self.tests)
        failed = [test for test in self.tests if test.outcome is Outcome.FAILED]
        if unexpected := [test for test in failed if not any(map(test.is_named, accepted))]:
            return f"{len(unexpected)} failed"
        if not total[Outcome.PASSED] + total[Outcome.XFAILED]:
            return "no test ran"
        if total[Outcome.NOT_RUN]:
            return f"{total[Outcome.NOT_RUN]} did not run"
        if self.pytest_status not in (0, 1 if failed else 0):
            return f"pytest exited with status {self.pytest_status}"
        return None


def count(tests: Iterable[Result]) -> dict[Outcome, int]:
    """Return how often each outcome occurs, zeros included."""
    counted = Counter(test.outcome for test in tests)
    return {outcome: counted[outcome] for outcome in Outcome}
