import json
from dataclasses import replace

import numpy as np
import pytest

import clxp
from benchmarks.cli import main
from benchmarks.libraries import PEERS, Library
from benchmarks.pipelines import PIPELINES, rows_at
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


def test_pipelines_have_a_million_rows_on_every_device():
    assert {rows_at(PIPELINES["pca"].default_size(kind)) for kind in ("cpu", "gpu")} == {10**6}


def test_a_mean_leaves_out_welch_and_what_a_peer_cannot_run(monkeypatch, tmp_path, capsys):
    class Lacking(Library):
        name, xp, version = "cupy", None, "0"

    monkeypatch.setitem(PEERS, "cupy", lambda kind: Lacking())
    for name in ("ttest", "welch"):
        stand_in = {"run": lambda xp, x, y: xp.add(x, y), "generate": WORKLOADS["add"].generate}
        monkeypatch.setitem(PIPELINES, name, replace(PIPELINES[name], **stand_in))
    path = tmp_path / "results.json"
    assert main(["ttest", "welch", "--json", str(path), *QUICK, "cupy"]) == 0
    record = json.loads(path.read_text())
    ratio = record["workloads"]["ttest"]["ratios"]["numpy"]
    assert record["geometric_means"]["pipelines"] == {"numpy": pytest.approx(ratio), "cupy": None}
    assert "cupy not runnable (AttributeError" in capsys.readouterr().err


def test_a_saved_reference_is_the_one_that_judges(tmp_path):
    arguments = ["add", "--references", str(tmp_path), *QUICK]
    assert main(arguments) == 0
    (saved,) = tmp_path.iterdir()
    assert main(arguments) == 0
    np.save(saved, np.load(saved) + 1)
    assert main(arguments) == 1


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["fusde"])
    assert "no workload or group named fusde" in capsys.readouterr().err
