"""A run as JSON or as JUnit XML."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, Final

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

import clxp
from conformance.consumers import Consumer
from conformance.results import Outcome, Result, Results, count
from conformance.run import Plan
from conformance.suite import API_VERSION, Suite

_JUNIT_RESULTS: Final = {
    Outcome.FAILED: Failure,
    Outcome.NOT_RUN: Error,
    Outcome.SKIPPED: Skipped,
    Outcome.XFAILED: Skipped,
    Outcome.LEFT_OUT: Skipped,
}
_ILLEGAL_IN_XML: Final = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_json(path: Path, runs: dict[str, Results], plan: Plan, device: clxp.Device) -> None:
    """Write the results of the suites in `runs`, which has them by name."""
    record = {
        "clxp": clxp.__version__,
        "api_version": API_VERSION,
        "device": {
            "name": device.name,
            "platform": device.platform,
            "driver_version": device.driver_version,
        },
        "options": {name: value for name, value in vars(plan).items() if name != "suites"},
        "suites": {s.name: _describe(s, runs[s.name]) for s in plan.suites if s.name in runs},
    }
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def _describe(suite: Suite | Consumer, results: Results) -> dict[str, Any]:
    return {
        "version": suite.version if isinstance(suite, Consumer) else suite.commit,
        "pinned": suite.is_pinned,
        "problem": results.problem(),
        "seconds": results.seconds,
        "total": count(results.tests),
        "chapters": {chapter: count(tests) for chapter, tests in results.by_chapter().items()},
        "tests": [asdict(test) | {"chapter": test.chapter} for test in results.tests],
    }


def write_junit(path: Path, runs: dict[str, Results]) -> None:
    """Write one test suite per chapter. pytest's own file omits left-out tests and crashes."""
    report = JUnitXml("clxp conformance")
    for results in runs.values():
        for chapter, tests in results.by_chapter().items():
            suite = TestSuite(chapter)
            suite.add_testcases([_test_case(chapter, test) for test in tests])
            report.add_testsuite(suite)
    report.write(str(path), pretty=True)


def _test_case(chapter: str, test: Result) -> TestCase:
    case = TestCase(test.id, chapter, round(test.seconds, 3))
    if kind := _JUNIT_RESULTS.get(test.outcome):
        result = kind(test.outcome.replace("_", " "))
        result.text = _ILLEGAL_IN_XML.sub("?", test.detail)
        case.result = [result]
    return case
