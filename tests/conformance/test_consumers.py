import json
import sys
import textwrap
from xml.etree import ElementTree

import pytest

import clxp
from conformance import cli, consumers
from conformance.consumers import CONSUMERS, find_consumer
from conformance.results import Outcome, Result, Results
from conformance.suite import SetupError

# What the plugins need of each library, and tests in its manner.
FAKES = {
    "sklearn/utils/_array_api.py": "NamespaceAndDevice = lambda *pair: pair",
    "sklearn/test_fit.py": """
        import os, pytest
        from sklearn.utils._array_api import yield_namespace_device_dtype_combinations as cases

        @pytest.mark.parametrize("name, device, dtype", list(cases()))
        def test_fit(name, device, dtype, pytestconfig):
            assert os.environ["SCIPY_ARRAY_API"] == "1"
            assert not pytestconfig.getini("filterwarnings")
            assert not os.path.exists("pytest.ini")

        def test_of_numpy_alone(): assert False
    """,
    "scipy/conftest.py": """
        import pytest

        xp_known_backends, xp_skip_cpu_only_backends = set(), set()

        def _backends_kwargs_from_request(request, skip_or_xfail):
            return {"array_api_strict": "strict's reason"}

        @pytest.fixture
        def xp(request): return request.param
    """,
    "scipy/test_stats.py": """
        import pytest
        from scipy import conftest

        def test_setup(xp, devices, request):
            assert xp.default_device() in devices
            on_gpu = xp.default_device().kind == "gpu"
            assert ("clxp" in conftest.xp_skip_cpu_only_backends) == on_gpu
            assert "clxp" in conftest._backends_kwargs_from_request(request, "skip")

        class TestMean:
            def test_wrong(self, xp): assert False

        @pytest.mark.slow
        def test_slow(xp): assert False

        def test_of_numpy_alone(): assert False
    """,
    # The settings of a project in which the environment lies.
    "pytest.ini": "[pytest]\nfilterwarnings = error",
    "scikit_learn-1.9.1.dist-info/METADATA": "Name: scikit-learn\nVersion: 1.9.1",
    "scipy-0.1.dist-info/METADATA": "Name: scipy\nVersion: 0.1",
}


@pytest.fixture
def fake_libraries(tmp_path, monkeypatch):
    packages = {f"{name}/__init__.py": "" for name in ("sklearn", "sklearn/utils", "scipy")}
    for name, source in (FAKES | packages).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(source))
    for name in CONSUMERS:
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ".", prepend=":")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def test_both_libraries_run_without_a_checkout(fake_libraries, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("ARRAY_API_TESTS_DIR", "absent")
    monkeypatch.setenv("XP_GPU", "1")
    files = ["--json", "results.json", "--junit", "results.xml"]
    assert cli.main(["--modules", "scipy.test_stats", "sklearn.test_fit", *files]) == 1
    output, progress = capfd.readouterr()
    suites = json.loads((tmp_path / "results.json").read_text())["suites"]
    counts = {
        module: (n["passed"], n["failed"])
        for suite in suites.values()
        for module, n in suite["chapters"].items()
    }
    dtypes = 1 + clxp.default_device().has_float64
    assert counts == {"sklearn.test_fit": (dtypes, 0), "scipy.test_stats": (1, 1)}, progress
    assert "| scipy.test_stats |" in output
    assert "The tests of scikit-learn 1.9.1\n" in output
    assert "scipy 0.1, NOT the version" in output
    assert "No success. scipy: 1 failed." in output
    assert [s.get("name") for s in ElementTree.parse("results.xml").getroot()] == list(counts)


def test_all_suites_run_by_default_and_chapters_choose_theirs(fake_suite, monkeypatch):
    started = []

    def run(plan, suite):
        started.append(suite.name)
        return Results([Result("test_any", Outcome.PASSED)], 0, 0.0)

    monkeypatch.setattr(cli, "run", run)
    monkeypatch.setenv("ARRAY_API_TESTS_DIR", str(fake_suite()))
    assert cli.main([]) == cli.main(["--chapters", "sets"]) == 0
    assert started == ["array-api", "sklearn", "scipy", "ndimage", "array-api"]


def test_a_missing_package_stops_the_run(monkeypatch, capfd):
    monkeypatch.setattr(consumers, "find_spec", lambda name: None)
    assert cli.main(["--suites", "sklearn"]) == 2
    assert "needs scikit-learn" in capfd.readouterr().err


def test_a_missing_module_is_named():
    with pytest.raises(SetupError, match=r"has no module scipy\.absent$"):
        find_consumer("scipy", ["scipy.fft", "scipy.absent"])


@pytest.mark.parametrize(
    ("name", "accepted"),
    [("test_x", True), ("TestA::test_x", True), ("test_x[a::b]", True), ("x", False)],
)
def test_the_names_by_which_a_failure_is_accepted(name, accepted):
    assert Result("scipy/test_a.py::TestA::test_x[a::b]", Outcome.FAILED).is_named(name) == accepted
