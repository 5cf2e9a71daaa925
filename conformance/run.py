"""Running a suite in a pytest process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from conformance import journal
from conformance.consumers import Consumer
from conformance.results import Results
from conformance.suite import API_VERSION, Suite

# The caller's variables could narrow a run with no trace in its report.
_IGNORED: Final = ("ARRAY_API_TESTS_", "PYTEST_ADDOPTS", "SCIPY_", "SKLEARN_")


@dataclass(frozen=True)
class Plan:
    """All that decides what a run tests. `settings` are environment variables."""

    suites: list[Suite | Consumer]
    chapters: list[str]
    max_examples: int
    seed: int
    workers: int
    on_gpu: bool
    skipped_dtypes: list[str]
    settings: dict[str, str]
    pytest_arguments: list[str]


def run(plan: Plan, suite: Suite | Consumer) -> Results:
    """Run one suite. pytest shows its progress and its tracebacks on standard error."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="clxp-conformance-") as scratch:
        path = Path(scratch, "journal")
        path.touch()
        command, environment = _command(plan, suite, path), _environment(plan, suite, scratch)
        # A library's tests may write where they run.
        folder = scratch if isinstance(suite, Consumer) else None
        with subprocess.Popen(command, env=environment, cwd=folder, stdout=sys.stderr) as process:
            try:
                status = process.wait()
            except KeyboardInterrupt:
                # The terminal interrupts pytest too, and what it has done still gets its table.
                status = process.wait()
        return Results(journal.read(path), status, time.perf_counter() - start)


def _command(plan: Plan, suite: Suite | Consumer, journal_path: Path) -> list[str]:
    return [
        *(sys.executable, "-m", "pytest", f"--rootdir={suite.folder}"),
        *("-p", "conformance.plugin", "-p", "no:cacheprovider"),
        *("-q", "-rN", "--tb=short", "--disable-warnings", "--continue-on-collection-errors"),
        f"--conformance-journal={journal_path}",
        *(_consumer_arguments(suite) if isinstance(suite, Consumer) else _arguments(plan, suite)),
        *([f"--numprocesses={plan.workers}"] if plan.workers > 1 else []),
        *plan.pytest_arguments,
    ]


def _arguments(plan: Plan, suite: Suite) -> list[str]:
    return [
        *(str(suite.folder / "array_api_tests"), "-c", str(suite.folder / "pytest.ini")),
        f"--conformance-chapters={','.join(plan.chapters)}",
        f"--max-examples={plan.max_examples}",
        # A seed also turns off Hypothesis's example database.
        f"--hypothesis-seed={plan.seed}",
        # An example that compiles a kernel would miss the deadline.
        "--disable-deadline",
        # By default the suite reads any skips.txt and xfails.txt in its checkout.
        f"--skips-file={os.devnull}",
        f"--xfails-file={os.devnull}",
    ]


def _consumer_arguments(consumer: Consumer) -> list[str]:
    return [
        # An environment inside a project would otherwise get that project's pytest settings.
        *("-c", os.devnull, f"--confcutdir={consumer.folder}"),
        *("-p", f"conformance.{consumer.name}_plugin", "-m", "not slow"),
        *("--pyargs", *consumer.modules),
    ]


def _environment(plan: Plan, suite: Suite | Consumer, scratch: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_IGNORED)}
    root = str(Path(__file__).parent.parent)
    import_path = [root, *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    common = {
        **inherited,
        **plan.settings,
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in import_path if entry),
        # A seed repeats a run only if sets keep their order.
        "PYTHONHASHSEED": "0",
        "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
    }
    if isinstance(suite, Consumer):
        return common | {"SCIPY_ARRAY_API": "1", "XP_GPU": "1" if plan.on_gpu else "0"}
    return common | {
        "ARRAY_API_TESTS_MODULE": "clxp",
        "ARRAY_API_TESTS_VERSION": API_VERSION,
        "ARRAY_API_TESTS_SKIP_DTYPES": ",".join(plan.skipped_dtypes),
        # These keep the checkout unwritten. The suite calls `git describe --dirty` for its
        # version, which rewrites git's index.
        "PYTHONDONTWRITEBYTECODE": "1",
        "GIT_DIR": os.devnull,
    }
