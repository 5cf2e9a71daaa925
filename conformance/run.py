"""Running the suite in a pytest process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from conformance import journal
from conformance.results import Results
from conformance.suite import API_VERSION, Suite


@dataclass(frozen=True)
class Plan:
    """All that decides what a run tests. `settings` are environment variables."""

    suite: Suite
    chapters: list[str]
    max_examples: int
    seed: int
    workers: int
    skipped_dtypes: list[str]
    settings: dict[str, str]
    pytest_arguments: list[str]


def run(plan: Plan) -> Results:
    """Run the suite. pytest shows its progress and its tracebacks on standard error."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="clxp-conformance-") as scratch:
        path = Path(scratch, "journal")
        path.touch()
        command, environment = _command(plan, path), _environment(plan, scratch)
        with subprocess.Popen(command, env=environment, stdout=sys.stderr) as process:
            try:
                status = process.wait()
            except KeyboardInterrupt:
                # The terminal interrupts pytest too, and what it has done still gets its table.
                status = process.wait()
        return Results(journal.read(path), status, time.perf_counter() - start)


def _command(plan: Plan, journal_path: Path) -> list[str]:
    folder = plan.suite.folder
    return [
        *(sys.executable, "-m", "pytest", str(folder / "array_api_tests")),
        *("-c", str(folder / "pytest.ini"), f"--rootdir={folder}"),
        *("-p", "conformance.plugin", "-p", "no:cacheprovider"),
        *("-q", "-rN", "--tb=short", "--disable-warnings", "--continue-on-collection-errors"),
        f"--conformance-journal={journal_path}",
        f"--conformance-chapters={','.join(plan.chapters)}",
        f"--max-examples={plan.max_examples}",
        # A seed also turns off Hypothesis's example database.
        f"--hypothesis-seed={plan.seed}",
        # An example that compiles a kernel would miss the deadline.
        "--disable-deadline",
        # By default the suite reads any skips.txt and xfails.txt in its checkout.
        f"--skips-file={os.devnull}",
        f"--xfails-file={os.devnull}",
        *([f"--numprocesses={plan.workers}"] if plan.workers > 1 else []),
        *plan.pytest_arguments,
    ]


def _environment(plan: Plan, scratch: str) -> dict[str, str]:
    # The caller's variables could narrow the run with no trace in its report.
    ignored = ("ARRAY_API_TESTS_", "PYTEST_ADDOPTS")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ignored)}
    import_path = [str(Path(__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    return {
        **inherited,
        **plan.settings,
        "ARRAY_API_TESTS_MODULE": "clxp",
        "ARRAY_API_TESTS_VERSION": API_VERSION,
        "ARRAY_API_TESTS_SKIP_DTYPES": ",".join(plan.skipped_dtypes),
        "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
        # A seed repeats a run only if sets keep their order.
        "PYTHONHASHSEED": "0",
        # These keep the checkout unwritten. The suite calls `git describe --dirty` for its
        # version, which rewrites git's index.
        "PYTHONDONTWRITEBYTECODE": "1",
        "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
        "GIT_DIR": os.devnull,
    }
