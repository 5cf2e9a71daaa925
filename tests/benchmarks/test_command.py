import json
from dataclasses import replace

import numpy as np
import pytest

import clxp
from benchmarks.cli import main
from benchmarks.libraries import PEERS, Clxp, Library, NumPy
from benchmarks.measure import why_unavailable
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


def test_an_error_of_clxp_fails_the_run(run_as_add, capsys):
    assert run_as_add(lambda xp, x, y: x + y if xp is np else xp.no_such_function(x)) == 1
    assert "! add fails on clxp: AttributeError" in capsys.readouterr().out


def test_a_workload_that_the_device_cannot_hold_is_listed(device_with):
    library = Clxp(device_with(CLXP_DISABLE_FLOAT64="1"))
    assert why_unavailable(library, WORKLOADS["matmul_f64"]) == "the device has no float64"
    assert why_unavailable(library, WORKLOADS["add"]) is None


def test_a_pipeline_whose_library_is_missing_is_listed(monkeypatch, capsys):
    monkeypatch.setattr("benchmarks.pipelines._MODULES", ["no_such_library"])
    assert main(["pca", *QUICK]) == 0
    assert "pca is not available: No module named 'no_such_library'" in capsys.readouterr().out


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
    assert record["geometric_means"]["pipelines"] == {
        "numpy": pytest.approx(ratio),
        "cupy": None,
        "best": None,
    }
    assert "cupy not runnable (AttributeError" in capsys.readouterr().err


def test_a_saved_reference_is_the_one_that_judges(tmp_path):
    arguments = ["add", "--references", str(tmp_path), *QUICK]
    assert main(arguments) == 0
    (saved,) = tmp_path.iterdir()
    assert main(arguments) == 0
    np.save(saved, np.load(saved) + 1)
    assert main(arguments) == 1


@pytest.mark.parametrize(("download", "status"), [(np.asarray, 0), (np.negative, 1), (None, 0)])
def test_a_peer_judges_unless_it_fails(monkeypatch, download, status):
    judge = type("Judge", (NumPy,), {"name": "torch", "download": staticmethod(download)})
    monkeypatch.setitem(PEERS, "torch", judge)
    assert main(["rmse", *QUICK, "torch", "--judge", "torch"]) == status


def test_an_unknown_name_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["fusde"])
    assert "no workload or group named fusde" in capsys.readouterr().err


@pytest.mark.parametrize(
    "step", ["__init__", "compile_ahead", "upload", "wait", "download", "release_memory"]
)
def test_a_failing_peer_does_not_end_the_run(monkeypatch, tmp_path, step):
    def fail(*arguments):
        raise RuntimeError("the device is lost")

    monkeypatch.setitem(PEERS, "torch", type("Failing", (NumPy,), {"name": "torch", step: fail}))
    monkeypatch.setitem(PEERS, "cupy", type("Working", (NumPy,), {"name": "cupy"}))
    path = tmp_path / "results.json"
    assert main(["add", "--json", str(path), *QUICK, "torch", "cupy"]) == 0
    record = json.loads(path.read_text())
    ratios = record["workloads"]["add"]["ratios"]
    assert bool(ratios.get("torch")) == (step in ("compile_ahead", "release_memory"))
    assert ratios["best"] == min(ratios["cupy"], ratios.get("torch") or np.inf)
    assert record["geometric_means"]["single"]["best"] == pytest.approx(ratios["best"])


def test_a_failure_of_clxp_at_full_size_fails_the_run_at_its_end(monkeypatch, tmp_path, capsys):
    def run(xp, x, y):
        if xp is clxp and x.size > SMALLEST_SIZE:
            raise MemoryError("too large")
        return x + y

    monkeypatch.setitem(WORKLOADS, "add", replace(WORKLOADS["add"], run=run))
    chart = tmp_path / "speed.svg"
    assert main(["add", "sum_all", *QUICK, "--size", "10000", "--chart", str(chart)]) == 1
    assert "! add fails on clxp: MemoryError: too large" in capsys.readouterr().out
    assert ">fails<" in chart.read_text() and ">sum_all<" in chart.read_text()
