"""The pyopencl column, and the groups that go beyond the standard."""

import json
from dataclasses import replace

import numpy as np
import pytest

import clxp
from benchmarks.accuracy import Match, find_mismatch
from benchmarks.cases import prepare
from benchmarks.cli import main
from benchmarks.extensions import EXTENSIONS
from benchmarks.libraries import NumPy, PyOpenCL
from benchmarks.measure import Uploads, measure
from benchmarks.workloads import SMALLEST_SIZE, WORKLOADS

QUICK = ["--size", str(SMALLEST_SIZE), "--seconds", "0", "--peers", "numpy"]

pytestmark = pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")


@pytest.fixture(scope="module")
def peer():
    return PyOpenCL(clxp.default_device())


def case_of(name):
    return prepare((WORKLOADS | EXTENSIONS)[name], SMALLEST_SIZE)


def outcome(library, name):
    return measure([library], case_of(name), 0, Uploads())[0]


def recorded(tmp_path, name):
    path = tmp_path / "results.json"
    assert main([name, "--json", str(path), *QUICK]) == 0
    return json.loads(path.read_text())["workloads"]


@pytest.mark.parametrize("name", ["rmse", "gather", "add_kernel", "uniform"])
def test_pyopencl_agrees_with_numpy(peer, name):
    assert outcome(peer, name).mismatch is None


@pytest.mark.parametrize(
    ("name", "lack"),
    [
        ("add_transposed", "strided operands"),
        ("jacobi", "strided operands"),
        ("nearest_centre", "argmin"),
        ("gravity", "broadcasting"),
        ("softmax", "axes"),
        ("matrix_vector", "matrix product"),
        ("fft_long", "fft"),
    ],
)
def test_pyopencl_refuses_what_it_lacks(peer, name, lack):
    assert outcome(peer, name).startswith("it has no") and lack in outcome(peer, name)


@pytest.mark.parametrize("name", ["gaussian_kernel", "rmse_kernel"])
def test_a_kernel_runs_beside_its_built_in_counterpart(tmp_path, capsys, name):
    row = recorded(tmp_path, name)[name]
    assert list(row["libraries"]) == ["clxp"]
    ratio = row["libraries"]["clxp"]["timing"]["seconds"] / row["built_in"]["timing"]["seconds"]
    assert row["kernel_over_built_in"] == pytest.approx(ratio)
    (line,) = [line for line in capsys.readouterr().out.splitlines() if name in line]
    assert "not runnable" in line and line.endswith(f" {ratio:.2f}x")


def test_a_kernel_is_judged_by_its_counterpart(monkeypatch):
    wrong = replace(EXTENSIONS["add_kernel"], run=lambda kernels, x, y: x - y)
    monkeypatch.setitem(EXTENSIONS, "add_kernel", wrong)
    assert main(["add_kernel", *QUICK]) == 1


def test_the_random_group_compares_generators(tmp_path):
    rows = recorded(tmp_path, "random")
    assert set(rows) == {"uniform", "standard_normal"}
    for row in rows.values():
        assert row["bytes_moved"] == 4 * SMALLEST_SIZE
        assert [library["mismatch"] for library in row["libraries"].values()] == [None, None]


def test_every_generator_of_a_library_is_tried():
    class Twofold(NumPy):
        def new_generators(self):
            return generators

    generators = [np.random.default_rng(1), np.random.default_rng(1)]
    outcome(Twofold(clxp.default_device()), "uniform")
    assert np.random.default_rng(1).random() not in [g.random() for g in generators]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda x: x + 0.05, "mean of x is"),
        (lambda x: x * 1.05, "x^2"),
        (np.sign, "x^4"),
        (lambda x: np.repeat(x[::2], 2), "next sample"),
        (lambda x: np.append(x[1:], np.float32("nan")), "nan"),
        (lambda x: x.astype(np.float64), "dtype"),
    ],
)
def test_moments_tell_distributions_apart(rng, spoil, complaint):
    sample, reference = rng.standard_normal((2, 100_000), dtype=np.float32)
    assert find_mismatch(Match.MOMENTS, sample, reference, []) is None
    assert complaint in find_mismatch(Match.MOMENTS, spoil(sample), reference, [])
