"""A run as JSON or as JUnit XML."""

import json
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, Final
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import clxp
from conformance.consumers import Consumer
from conformance.results import Outcome, Result, Results, count
from conformance.run import Plan
from conformance.suite import API_VERSION, Suite

_JUNIT_TAGS: Final = {
    Outcome.FAILED: "failure",
    Outcome.NOT_RUN: "error",
    Outcome.SKIPPED: "skipped",
    Outcome.XFAILED: "skipped",
    Outcome.LEFT_OUT: "skipped",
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
    root = Element("testsuites", name="clxp conformance")
    for results in runs.values():
        root.extend([_test_suite(name, tests) for name, tests in results.by_chapter().items()])
    indent(root)
    ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def _test_suite(chapter: str, tests: list[Result]) -> Element:
    suite = Element("testsuite", name=chapter, tests=str(len(tests)))
    for test in tests:
        case = SubElement(
            suite, "testcase", classname=chapter, name=test.id, time=f"{test.seconds:.3f}"
        )
        if tag := _JUNIT_TAGS.get(test.outcome):
            remark = SubElement(case, tag, message=test.outcome.replace("_", " "))
            remark.text = _ILLEGAL_IN_XML.sub("?", test.detail)
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    suite.set("time", f"{sum(test.seconds for test in tests):.3f}")
    return suite
