"""A run as text, which is also Markdown."""

import shlex
from collections import Counter
from typing import Final

import clxp
from conformance.consumers import Consumer
from conformance.results import Outcome, Result, Results, count
from conformance.run import Plan
from conformance.suite import API_VERSION, Suite

_HEADINGS: Final = {
    Outcome.PASSED: "Passed",
    Outcome.FAILED: "Failed",
    Outcome.SKIPPED: "Suite's skips",
    Outcome.XFAILED: "Suite's xfails",
    Outcome.LEFT_OUT: "Left out",
    Outcome.NOT_RUN: "Not run",
}


def format_plan(plan: Plan, device: clxp.Device) -> str:
    """Say what holds for every suite of the run."""
    lines = [
        f"clxp {clxp.__version__} on {device.name} ({device.platform}, {device.driver_version})"
    ]
    remarks = {
        "Settings": [f"{name}={value}" for name, value in plan.settings.items()],
        "Not tested, since the device lacks them": plan.skipped_dtypes,
        "Arguments for pytest": plan.pytest_arguments,
    }
    lines += [f"{label}: {shlex.join(words)}" for label, words in remarks.items() if words]
    return "\n".join(lines)


def format_suite(plan: Plan, suite: Suite | Consumer) -> str:
    if isinstance(suite, Consumer):
        return suite.describe()
    options = f"Version {API_VERSION}, up to {plan.max_examples} examples a test, seed {plan.seed}"
    return f"{suite.describe()}\n{options}"


def format_results(suite: Suite | Consumer, results: Results) -> str:
    verdict = results.problem() or "no failures"
    parts = [
        _table("Module" if isinstance(suite, Consumer) else "Chapter", results),
        _reasons("The suite skipped", results, Outcome.SKIPPED),
        _reasons("The suite expected to fail", results, Outcome.XFAILED),
        _bullets("Failed", [test.id for test in results.tests if test.outcome == Outcome.FAILED]),
        f"Result: {verdict}, in {results.seconds:.0f} s.",
    ]
    return "\n\n".join(filter(None, parts))


def _table(heading: str, results: Results) -> str:
    columns = list(Outcome)
    if not count(results.tests)[Outcome.NOT_RUN]:
        columns.remove(Outcome.NOT_RUN)

    def row(label: str, tests: list[Result]) -> list[str]:
        counted = count(tests)
        return [label, *(str(counted[outcome]) for outcome in columns)]

    rows = [
        [heading, *(_HEADINGS[outcome] for outcome in columns)],
        *(row(chapter, tests) for chapter, tests in results.by_chapter().items()),
        row("total", results.tests),
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    padded = ([label.ljust(first), *map(str.rjust, cells, widths)] for label, *cells in rows)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def _reasons(title: str, results: Results, outcome: Outcome) -> str:
    reasons = Counter(test.detail for test in results.tests if test.outcome == outcome)
    return _bullets(title, [f"{n}: {why or 'no reason given'}" for why, n in reasons.most_common()])


def _bullets(title: str, items: list[str]) -> str:
    return "\n".join([f"{title}:", "", *(f"- {item}" for item in items)]) if items else ""
