import getpass
import io
import re
import textwrap
from pathlib import Path

import numpy as np
import psutil
import pytest

import clxp
from clxp._cli import main
from clxp._cli.check import processes
from clxp._cli.check.families import run_family
from clxp._cli.check.report import anonymous
from clxp._cli.check.trial import Trial
from tests.process import run_python


@pytest.fixture
def with_faults(monkeypatch):
    """Run a script in each process, with the table of families, before its job."""

    def install(script):
        table = "from clxp._cli.check.families import FAMILIES, Family\n"
        start = f"{table}{textwrap.dedent(script)}\n{processes._WORKER}"
        monkeypatch.setattr(processes, "_WORKER", start)

    return install


def test_a_family_passes_and_the_report_describes_the_device(capsys):
    assert main(["check", "records"]) == 0
    report, progress = capsys.readouterr()
    assert re.search(r"^records +ok +5 +[1-9]\d* +0 ", report, re.MULTILINE)
    assert report.endswith("All 5 cases passed.\n") and "1/1 records" in progress
    for fact in (clxp.__version__, np.__version__, clxp.default_device().name, "local_bytes="):
        assert fact in " ".join(report.split())


def test_a_wrong_value_a_crash_and_a_hang_fail_their_own_families(
    with_faults, monkeypatch, tmp_path, capsys
):
    hanging = tmp_path / "hanging"
    with_faults(f"""
        import os, pathlib, time, clxp, numpy
        four = numpy.arange(4)

        def wrong(t):
            t.like_numpy("off by one", lambda xp, a: a if xp is clxp else a ^ (a == 2), four)
            with t.case("an error"):
                raise OSError(os.path.expanduser("~/file"))

        def crash(t):
            with t.case("fatal"):
                os.write(2, b"last words of the driver\\n")
                os.abort()

        def hang(t):
            with t.case("endless"):
                pathlib.Path({str(hanging)!r}).touch()
                time.sleep(280)

        FAMILIES.update(math=Family(wrong), sorts=Family(crash), scans=Family(hang))
        FAMILIES.update(masks=Family(lambda t: t.like_numpy("right", lambda xp, a: a, four)))
    """)
    # The clock stands still but for one leap, so no result depends on the machine's speed.
    monkeypatch.setattr(processes, "monotonic", lambda: 99 * hanging.exists())
    assert main(["check", "--jobs=1", "--timeout=50", "math", "sorts", "scans", "masks"]) == 1
    report = capsys.readouterr().out
    assert "math: off by one: int64[4]\n  1 of 4 elements differ\n    [2] is 2, not 3" in report
    assert re.search(r"math: an error\n  OSError at .*: ~.file", report)
    assert re.search(r"sorts: fatal\n  the process .*\n  last words of the driver", report)
    assert "scans: endless\n  no end within 50 s" in report
    assert re.search(r"^masks +ok", report, re.MULTILINE)
    assert report.endswith("FAILED: math, scans, sorts.\n")


def test_a_device_that_cannot_be_opened_fails_the_check(capsys):
    assert main(["check", "--device", "no such device"]) == 1
    report = capsys.readouterr().out
    assert "no device matches 'no such device'" in report and "Traceback" not in report


def test_a_device_that_is_passed_over_fails_the_check_unless_another_is_named(
    with_faults, monkeypatch, capsys
):
    with_faults("""
        from clxp._runtime import discovery
        listed = discovery.candidates()
        broken = discovery.Candidate(listed[0].hardware)
        broken.name, broken.problem = "Radeon", "a trivial kernel gave a wrong result"
        discovery.candidates = lambda: (broken, *listed)
    """)
    monkeypatch.delenv("CLXP_DEVICE", raising=False)
    assert main(["check", "transfers"]) == 1
    report = capsys.readouterr().out
    assert "not used: Radeon" in report and re.search(r"^transfers +ok", report, re.MULTILINE)
    assert report.endswith("FAILED: device.\n")
    assert main(["check", "--device=0", "transfers"]) == 0


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_an_interrupted_check_reports_what_it_has_and_leaves_nothing(ending, tmp_path):
    worker = f"""
import os, pathlib, signal, time
from clxp._cli.check.families import FAMILIES, Family

def hang(t):
    pathlib.Path({str(tmp_path / "pid")!r}).write_text(str(os.getpid()))
    os.kill(os.getppid(), signal.{ending})
    time.sleep(280)

first, second = [name for name in FAMILIES if name in ("masks", "scans")]
FAMILIES.update({{first: Family(lambda t: None), second: Family(hang)}})
{processes._WORKER}
"""
    script = """
        import signal, sys
        from clxp._cli import main
        from clxp._cli.check import processes
        signal.signal(signal.SIGINT, signal.default_int_handler)
        processes._WORKER = sys.argv[1]
        sys.exit(main(["check", "--jobs=1", "masks", "scans"]))
    """
    process = run_python(script, worker, TMPDIR=tmp_path)
    assert process.returncode == 1 and "Traceback" not in process.stderr
    assert re.search(r"^(masks|scans) +ok.*\n\nINTERRUPTED before: \w+\.$", process.stdout, re.M)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))
    assert list(tmp_path.glob("clxp-check-*")) == []


@pytest.mark.parametrize(
    ("arguments", "closed", "status"),
    [
        (["check", "--device=nothing"], "stdout", 1),
        (["check", "transfers"], "stderr", 1),
        (["check", "transfers"], "stdout", 0),
        (["cache"], "stdout", 0),
    ],
)
def test_a_closed_pipe_turns_no_failure_into_a_pass(arguments, closed, status):
    script = f"""
        import os, sys
        from clxp._cli import main
        reading, writing = os.pipe()
        os.close(reading)
        os.dup2(writing, sys.{closed}.fileno())
        os._exit(main(sys.argv[1:]))
    """
    assert run_python(script, *arguments, PYTHONUNBUFFERED="").returncode == status


def test_the_report_is_printed_whatever_the_terminal_can_show(with_faults, monkeypatch):
    with_faults("import sys; sys.exit('Intel\\u00ae \\u663e')")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["check"]) == 1
    assert b"Intel\xae \\u663e" in terminal.buffer.getvalue()


def test_an_unknown_family_is_refused_with_the_list(capsys):
    assert main(["check", "sort"]) == 1
    assert "sorts" in capsys.readouterr().err


def test_a_family_of_linalg_reaches_kernels_in_this_process():
    notes = []
    run_family("cholesky", lambda *note: notes.append(note))
    assert [note for note in notes if note[0] == "wrong"] == []
    kind, (launches, _) = notes[-1]
    assert kind == "end" and launches > 0


@pytest.mark.parametrize(
    ("got", "want", "is_right"),
    [
        (1 + 3 * 2.0**-23, 1, True),
        (1 + 4 * 2.0**-23, 1, False),
        (0.0, -0.0, False),
        (0.0, 1e-40, True),
        (np.nan, np.nan, True),
        (np.nan, 1, False),
        (1, np.nan, False),
        (np.inf, 1e39, True),
        (3e38, np.inf, False),
    ],
)
def test_ulps_are_counted_for_each_element(got, want, is_right):
    notes = []
    trial = Trial(lambda kind, _: notes.append(kind))
    with trial.case(""):
        trial.each_within(np.float32([got]), np.float64([want]), 3, "")
    assert notes == ["begin"] + ["wrong"] * (not is_right)


def test_the_report_names_no_user():
    name = getpass.getuser()
    text = f"{Path.home() / 'a'} {clxp.__file__} /var/tmp/pytest-of-{name}/b"
    assert anonymous(text).replace("\\", "/") == "~/a clxp/__init__.py /var/tmp/pytest-of-<user>/b"
