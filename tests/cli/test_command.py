import clxp
from clxp._cli import main
from tests.process import output_of, run_python


def test_info_lists_every_device_under_a_filter_that_selects_it():
    text = output_of("-m", "clxp", "info")
    filters = [line.split()[1] for line in text.splitlines() if "filter:" in line]
    assert tuple(map(clxp.Device, filters)) == clxp.devices()
    assert f"default device: {clxp.default_device()}" in text


def test_info_says_why_a_driver_is_passed_over(tmp_path):
    process = run_python(
        "-m", "clxp", "info", PYOPENCL_BUILD_OPTIONS="-D probe=+", CLXP_CACHE_DIR=tmp_path
    )
    assert process.returncode == 1
    assert "passed over: " in process.stdout and "could not build" in process.stdout
    assert "no working OpenCL driver" in process.stderr and "Traceback" not in process.stderr


def test_cache_clears_its_own_files_only(tmp_path, monkeypatch, capsys):
    output_of("import clxp\nclxp.default_device()", CLXP_CACHE_DIR=tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    monkeypatch.setenv("CLXP_CACHE_DIR", str(tmp_path))
    assert main(["cache"]) == main(["cache", "clear"]) == main(["cache"]) == 0
    shown, cleared, after = capsys.readouterr().out.splitlines()
    assert ": 1 programs" in shown and "removed 1 programs" in cleared and ": 0 programs" in after
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_demo_agrees_with_numpy(capsys):
    assert main(["demo"]) == 0
    assert clxp.default_device().name in capsys.readouterr().out
