import pytest

from conformance.results import Outcome, Result, Results


@pytest.mark.parametrize(
    ("outcomes", "pytest_status", "problem"),
    [
        (["passed", "skipped", "xfailed", "left_out"], 0, None),
        (["passed", "failed"], 1, "1 failed"),
        ([], 5, "no test ran"),
        (["skipped", "left_out"], 0, "no test ran"),
        (["passed", "not_run"], 0, "1 did not run"),
        (["passed"], 3, "pytest exited with status 3"),
    ],
)
def test_what_makes_a_run_fail(outcomes, pytest_status, problem):
    tests = [Result(f"test_{outcome}", Outcome(outcome)) for outcome in outcomes]
    assert Results(tests, pytest_status, 0.0).problem() == problem
