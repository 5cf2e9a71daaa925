"""The programs, variants, sizes, transfers and start-up, and the inputs that they share."""

import json
from dataclasses import replace
from math import erf, exp, log, sqrt

import numpy as np
import pytest

import clxp
from benchmarks import startup
from benchmarks.applications import APPLICATIONS
from benchmarks.cases import prepare
from benchmarks.cli import main
from benchmarks.libraries import NumPy
from benchmarks.measure import Uploads, measure
from benchmarks.more_applications import MORE_APPLICATIONS
from benchmarks.numpy_functions import NUMPY_FUNCTIONS
from benchmarks.programs import PROGRAMS
from benchmarks.threads import SLAB
from benchmarks.variants import VARIANTS
from benchmarks.workloads import SMALLEST_SIZE, WORKLOADS

ALL = WORKLOADS | PROGRAMS | VARIANTS | APPLICATIONS | MORE_APPLICATIONS


def recorded(tmp_path, *arguments, status=0):
    path = tmp_path / "results.json"
    common = ["--size", str(SMALLEST_SIZE), "--seconds", "0", "--peers", "numpy"]
    assert main([*arguments, "--json", str(path), *common]) == status
    return json.loads(path.read_text())


@pytest.mark.parametrize("name", [*PROGRAMS, *VARIANTS, *APPLICATIONS, *MORE_APPLICATIONS])
def test_the_inputs_own_precision_meets_the_reference_and_leaves_them_unchanged(name):
    case = prepare(ALL[name], 8 * SMALLEST_SIZE)
    inputs = [x.copy() for x in case.inputs]
    assert case.find_mismatch(np.asarray(case.workload.run(np, *inputs))) is None
    assert all(map(np.array_equal, inputs, case.inputs))


@pytest.mark.parametrize("name", [name for name, workload in ALL.items() if workload.by_rows])
def test_a_reference_made_by_rows_is_the_whole_one(name):
    whole = prepare(replace(ALL[name], by_rows=0), SLAB + 50_000).expected
    np.testing.assert_array_equal(prepare(ALL[name], SLAB + 50_000).expected, whole, strict=True)


def test_black_scholes_gives_the_price_of_a_call():
    def cdf(d):
        return (1 + erf(d / sqrt(2))) / 2

    d1 = log(20 / 22) / 0.3 + (0.02 + 0.045) / 0.3
    price = PROGRAMS["black_scholes"].run(np, *np.array([[20.0], [22.0], [1.0]]))
    assert price == pytest.approx([20 * cdf(d1) - 22 * exp(-0.02) * cdf(d1 - 0.3)], abs=1e-5)


def test_a_program_that_writes_in_place_runs_on_clxp(tmp_path):
    assert recorded(tmp_path, "heat")["workloads"]["heat"]["libraries"]["clxp"]["mismatch"] is None


@pytest.mark.parametrize("name", NUMPY_FUNCTIONS)
def test_the_numpy_group_accepts_numpys_own_results(name):
    case = prepare(NUMPY_FUNCTIONS[name], 8 * SMALLEST_SIZE)
    (outcome,) = measure([NumPy(clxp.default_device())], case, 0, Uploads())
    assert outcome.mismatch is None


def test_only_an_application_is_traced(tmp_path):
    rows = recorded(tmp_path, "add", "attention_medium")["workloads"]
    assert rows["attention_medium"]["libraries"]["clxp"]["kernel_seconds"] > 0
    assert rows["add"]["libraries"]["clxp"]["kernel_seconds"] is None


def test_inputs_are_shared_and_do_not_depend_on_what_was_made_before():
    x, y = WORKLOADS["add"].inputs(SLAB + 5)
    (larger,) = WORKLOADS["sum_all"].inputs(5 * SLAB)
    assert np.array_equal(larger[: x.size], x) and not np.array_equal(x, y)
    assert not np.array_equal(larger[:SLAB], larger[SLAB : 2 * SLAB])
    assert np.shares_memory(larger, WORKLOADS["softmax"].inputs(SLAB)[0])


def test_an_upload_is_reused_for_the_same_view_only():
    class Copying(NumPy):
        upload = staticmethod(np.copy)

    library, uploads, x = Copying(clxp.default_device()), Uploads(), np.arange(4).reshape(2, 2)
    assert uploads.get(library, x) is uploads.get(library, x[:])
    for view in (x.T, x[0], x[1], x.view(np.float64)):
        np.testing.assert_array_equal(uploads.get(library, view), view, strict=True)


def test_sizes_stop_at_the_size_of_the_run(tmp_path):
    rows = recorded(tmp_path, "sizes", "--skip", "gaussian_1e3")["workloads"]
    assert {name: row["size"] for name, row in rows.items()} == {
        "add_1e3": 1000,
        "sum_all_1e3": 1000,
    }


def test_transfers_copy_on_every_run(tmp_path):
    with clxp.profile() as p:
        rows = recorded(tmp_path, "to_numpy", "from_numpy")["workloads"]
    runs = rows["to_numpy"]["libraries"]["clxp"]["timing"]["repeats"]
    assert p.bytes_to_host >= runs * 4 * SMALLEST_SIZE
    assert rows["from_numpy"]["libraries"]["clxp"]["peak_bytes"] >= 4 * SMALLEST_SIZE


def test_startup_is_measured_in_a_new_process(tmp_path):
    seconds = recorded(tmp_path, "startup")["startup_seconds"]
    assert seconds["import_clxp"] > 0 and seconds["first_result"] > seconds["open_device"] > 0


def test_a_failed_startup_fails_the_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(startup, "_CHILD", "raise SystemExit('no driver')")
    assert recorded(tmp_path, "startup", status=1)["startup_seconds"] is None
    assert "startup (no driver)" in capsys.readouterr().err
