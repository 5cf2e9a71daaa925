import json
from dataclasses import replace

import numpy as np
import pytest

import clxp
from benchmarks.cli import main
from benchmarks.workloads import SMALLEST_SIZE, WORKLOADS

QUICK = ["--size", str(SMALLEST_SIZE), "--seconds", "0", "--peers", "numpy"]


@pytest.fixture
def run_as_add(monkeypatch):
    """Run the command with another function in place of the `add` workload."""

    def run(function):
        monkeypatch.setitem(WORKLOADS, "add", replace(WORKLOADS["add"], run=function))
        return main(["add", *QUICK])

    return run


def test_a_run_prints_a_table_and_writes_json(tmp_path, capsys):
    path = tmp_path / "results.json"
    assert main(["add", "rmse", "--json", str(path), *QUICK]) == 0
    assert "geometric mean" in capsys.readouterr().out
    record = json.loads(path.read_text())
    assert record["device"]["name"] == clxp.default_device().name
    assert set(record["workloads"]) == {"add", "rmse"}
    add = record["workloads"]["add"]
    assert add["bytes_moved"] == 3 * 4 * SMALLEST_SIZE
    assert add["libraries"]["clxp"]["kernels"] == 1
    assert record["geometric_means"]["single"]["numpy"] == pytest.approx(add["ratios"]["numpy"])


def test_a_wrong_result_fails_the_run(run_as_add, capsys):
    assert run_as_add(lambda xp, x, y: x + y if xp is np else x - y) == 1
    assert "add on clxp disagrees" in capsys.readouterr().out


def test_a_missing_function_is_listed(run_as_add, capsys):
    assert run_as_add(lambda xp, x, y: xp.no_such_function(x)) == 0
    assert "add is not available: clxp has no no_such_function" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda xp, x, y: x.no_such_attribute, AttributeError),
        (lambda xp, x, y: xp.sin(), TypeError),
    ],
)
def test_other_errors_are_not_swallowed(run_as_add, function, error):
    with pytest.raises(error):
        run_as_add(function)


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["fusde"])
    assert "no workload or group named fusde" in capsys.readouterr().err
