import getpass
import re
import textwrap
from pathlib import Path

import numpy as np
import pytest

import clxp
from clxp._cli import main
from clxp._cli.check import processes
from clxp._cli.check.families import run_family
from clxp._cli.check.report import anonymous
from clxp._cli.check.trial import Trial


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
