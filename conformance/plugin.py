"""The pytest plugin that leaves out chapters and keeps the journal."""

from collections.abc import Callable
from pathlib import Path

import pytest

from conformance import journal
from conformance.chapters import chapter_of
from conformance.results import Outcome, Result


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--conformance-journal", type=Path, help="the file to report to")
    parser.addoption("--conformance-chapters", help="those to run, with commas (default: all)")


def pytest_configure(config: pytest.Config) -> None:
    # pytest-xdist passes its workers' reports on to the main process.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Recorder(config.getoption("--conformance-journal")))


# Last, so that a test which `-k` drops does not count as left out.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    left_out = []
    if (chapters := config.getoption("--conformance-chapters")) is not None:
        wanted = chapters.split(",")
        left_out = keep_only(config, items, lambda item: chapter_of(item.nodeid) in wanted)

    # Every worker collects the same tests, and one that replaces a crashed worker does so late.
    if getattr(config, "workerinput", {}).get("workerid", "gw0") == "gw0":
        path = config.getoption("--conformance-journal")
        journal.append(path, (Result(item.nodeid, Outcome.NOT_RUN) for item in items))
        journal.append(path, (Result(item.nodeid, Outcome.LEFT_OUT) for item in left_out))


def keep_only(
    config: pytest.Config, items: list[pytest.Item], wanted: Callable[[pytest.Item], bool]
) -> list[pytest.Item]:
    """Deselect the items that are not wanted, and return them."""
    dropped = [item for item in items if not wanted(item)]
    items[:] = filter(wanted, items)
    config.hook.pytest_deselected(items=dropped)
    return dropped


class Recorder:
    """Writes down each test when it starts and when it ends."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._failed: set[str] = set()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._record(report, 0.0)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # This stands only if no report follows.
        unfinished = Result(nodeid, Outcome.FAILED, "pytest ended during this test")
        journal.append(self._path, [unfinished])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self._record(report, report.duration)

    def _record(self, report: pytest.CollectReport | pytest.TestReport, seconds: float) -> None:
        # A test's first failure says more than one in the teardown that follows.
        if report.nodeid not in self._failed:
            journal.append(self._path, [Result(report.nodeid, *_verdict(report), seconds)])
        if report.failed:
            self._failed.add(report.nodeid)


def _verdict(report: pytest.CollectReport | pytest.TestReport) -> tuple[Outcome, str]:
    if report.failed:
        return Outcome.FAILED, report.longreprtext
    if report.passed:
        return Outcome.PASSED, ""
    if hasattr(report, "wasxfail"):
        return Outcome.XFAILED, report.wasxfail
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return Outcome.SKIPPED, reason.removeprefix("Skipped: ")
