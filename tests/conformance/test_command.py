import json
import re
from xml.etree import ElementTree

import pytest

import clxp
from conformance import cli


def main(arguments):
    return cli.main(["--suites", "array-api", *arguments])


def rows(output):
    """Return the table's numbers by chapter."""
    found = re.findall(r"^\| (\w+) +\|([\d |]+)$", output, re.MULTILINE)
    return {chapter: [int(n) for n in re.findall(r"\d+", cells)] for chapter, cells in found}


def test_a_clean_run_is_set_up_as_asked_and_writes_nothing(fake_suite, monkeypatch, capfd):
    platform = clxp.default_device().platform
    folder = fake_suite(
        test_constants=f"""
            def test_setup(pytestconfig):
                assert not os.environ["HYPOTHESIS_STORAGE_DIRECTORY"].startswith(os.getcwd())
                assert os.environ["ARRAY_API_TESTS_MODULE"] == "clxp"
                assert os.environ["ARRAY_API_TESTS_VERSION"] == "2025.12"
                assert os.environ["CLXP_DEVICE"] == {platform!r}
                assert "int8" not in os.environ["ARRAY_API_TESTS_SKIP_DTYPES"]
                option = pytestconfig.option
                assert (option.max_examples, option.hypothesis_seed) == (3, "7")
                assert option.disable_deadline
                assert option.skips_file == option.xfails_file == os.devnull

            def test_unwanted(): assert False
        """,
        test_fft="def test_fft(): assert False",
    )
    monkeypatch.setenv("ARRAY_API_TESTS_SKIP_DTYPES", "int8")
    monkeypatch.chdir(folder)
    before = sorted(folder.rglob("*"))
    options = ["--suite", ".", "--device", platform, "--max-examples", "3", "--seed", "7"]
    status = main([*options, "--chapters", "constants", "--", "-k", "not unwanted"])
    output, progress = capfd.readouterr()
    assert status == 0, progress
    assert rows(output) == {
        "constants": [1, 0, 0, 0, 0],
        "fft": [0, 0, 0, 0, 1],
        "total": [1, 0, 0, 0, 1],
    }
    assert "NOT at the pinned commit" in output
    assert "[100%]" in progress
    assert sorted(folder.rglob("*")) == before


def test_workers_report_every_outcome_to_the_table_and_the_files(fake_suite, tmp_path, capfd):
    folder = fake_suite(
        test_set_functions="""
            def test_passes(): assert "PYTEST_XDIST_WORKER" in os.environ
            def test_fails(): raise ValueError("wrong \\0 value")
            def test_skips(): pytest.skip("flaky")
            def test_xfails(): pytest.xfail("known")

            @pytest.fixture
            def broken():
                yield
                raise OSError

            def test_fails_in_teardown(broken): pass
        """,
        test_sorting_functions="raise ImportError",
        test_linalg="def test_matmul(): assert False",
    )
    json_path, junit_path = tmp_path / "results.json", tmp_path / "results.xml"
    options = ["--json", str(json_path), "--junit", str(junit_path), "--workers", "2"]
    options += ["--without", "linear_algebra", "--", "-p", "xdist.plugin"]
    assert main(["--suite", str(folder), *options]) == 1

    output = capfd.readouterr().out
    expected = {"sets": [1, 2, 1, 1, 0], "sorting": [0, 1, 0, 0, 0]}
    expected["linear_algebra"] = [0, 0, 0, 0, 1]
    assert rows(output) == expected | {"total": [1, 3, 1, 1, 1]}
    assert "- 1: flaky" in output
    assert "- array_api_tests/test_set_functions.py::test_fails\n" in output

    record = json.loads(json_path.read_text())
    suite = record["suites"]["array-api"]
    assert {name: [*n.values()][:5] for name, n in suite["chapters"].items()} == expected
    assert suite["problem"] == "3 failed"
    assert record["device"]["name"] == clxp.default_device().name

    junit = ElementTree.parse(junit_path).getroot()
    counts = [[s.get(key) for key in ("name", "tests", "failures", "skipped")] for s in junit]
    assert counts == [
        ["sets", "5", "2", "2"],
        ["sorting", "1", "1", "0"],
        ["linear_algebra", "1", "0", "1"],
    ]
    assert junit.find("*/testcase/skipped[@message='left out']") is not None


def test_a_crash_is_blamed_on_its_test(fake_suite, capfd):
    source = """
        def test_before(): pass
        def test_crashes(): os._exit(0)
        def test_after(): pass
    """
    assert main(["--suite", str(fake_suite(test_constants=source))]) == 1
    output = capfd.readouterr().out
    assert rows(output)["total"] == [1, 1, 0, 0, 0, 1]
    assert "::test_crashes" in output


def test_without_a_checkout_it_points_to_the_docs(tmp_path, capfd):
    assert main(["--suite", str(tmp_path)]) == 2
    assert "docs/contributing/conformance.md" in capfd.readouterr().err


def test_an_unknown_device_stops_the_run(fake_suite, capfd):
    assert main(["--suite", str(fake_suite()), "--device", "no such device"]) == 2
    assert "no device matches" in capfd.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        ["--max-examples", "0"],
        ["--workers", "0"],
        ["--without", "x"],
        ["--json", "no/such.json"],
        ["--suites", "pandas"],
        ["--modules", "pandas.tests"],
        ["--modules", "scipy.fft"],
    ],
)
def test_bad_options_are_refused(arguments, capfd):
    with pytest.raises(SystemExit):
        main(arguments)
    assert arguments[0] in capfd.readouterr().err.splitlines()[-1]


def test_an_accepted_failure_is_reported_and_excuses_no_other(fake_suite, capfd):
    folder = fake_suite(test_constants="def test_e(): assert False\ndef test_pi(): pass")
    assert main(["--suite", str(folder), "--accept", "test_e"]) == 0
    assert rows(capfd.readouterr().out)["total"][:2] == [1, 1]
    assert main(["--suite", str(folder), "--accept", "test_pi"]) == 1
