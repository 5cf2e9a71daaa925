import textwrap

import pytest

OPTIONS = """
def pytest_addoption(parser):
    parser.addoption("--max-examples", type=int)
    parser.addoption("--disable-deadline", action="store_true")
    parser.addoption("--hypothesis-seed")
    parser.addoption("--skips-file")
    parser.addoption("--xfails-file")
"""


@pytest.fixture
def fake_suite(tmp_path, monkeypatch):
    """Return a function that makes a checkout with the real one's shape and the given modules."""
    # Loading the installed plugins would take most of each run's time.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def make(**modules):
        folder = tmp_path / "suite"
        (folder / "array-api/spec/2025.12/API_specification").mkdir(parents=True)
        (folder / "array-api/src/array_api_stubs/_2025_12").mkdir(parents=True)
        (folder / "array_api_tests").mkdir()
        (folder / "conftest.py").write_text(OPTIONS)
        (folder / "pytest.ini").write_text("[pytest]\n")
        (folder / "requirements.txt").write_text("pytest\nhypothesis>=6\n")
        for name, source in modules.items():
            text = "import os, pytest\n" + textwrap.dedent(source)
            (folder / "array_api_tests" / f"{name}.py").write_text(text)
        return folder

    return make
