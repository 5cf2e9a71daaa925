"""Finding a checkout of array-api-tests, and telling whether it is usable and is the pinned one."""

import hashlib
import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import ClassVar, Final

API_VERSION: Final = "2025.12"
DEFAULT_FOLDER: Final = "~/.cache/clxp/array-api-tests"

PINNED_COMMIT: Final = "55fcc60179efa2680ddd6cd926ddf17b83530e2b"
#: `digest_of` the pinned commit. It recognises a copy without `.git`, and notices local edits.
PINNED_DIGEST: Final = "134b0dedc750ae7fc0eca633687bf1b9fa58e9981f4b9fe36de6f64bf4525057"

_STUBS: Final = f"array-api/src/array_api_stubs/_{API_VERSION.replace('.', '_')}"
_SPECIFICATION: Final = f"array-api/spec/{API_VERSION}/API_specification"
_DECISIVE_FILES: Final = ("conftest.py", "pytest.ini", "array_api_tests/*.py", f"{_STUBS}/*.py")


class SetupError(Exception):
    """Something that a run needs is missing."""


@dataclass(frozen=True)
class Suite:
    """A checkout. Its commit is None if git cannot tell."""

    name: ClassVar[str] = "array-api"
    folder: Path
    commit: str | None
    has_pinned_files: bool

    @property
    def is_pinned(self) -> bool:
        return self.has_pinned_files and self.commit in (None, PINNED_COMMIT)

    def describe(self) -> str:
        if self.is_pinned:
            return f"array-api-tests at the pinned commit {PINNED_COMMIT[:7]}"
        if self.commit in (None, PINNED_COMMIT):
            reason = "its files differ"
        else:
            reason = f"it is at {self.commit}"
        return f"array-api-tests NOT at the pinned commit {PINNED_COMMIT[:7]}: {reason}"


def find_suite(chosen: Path | None) -> Suite:
    """Return the checkout at `chosen`, else at `ARRAY_API_TESTS_DIR`, else in the default place."""
    folder = Path(chosen or os.environ.get("ARRAY_API_TESTS_DIR") or DEFAULT_FOLDER)
    folder = folder.expanduser().resolve()
    if not _holds(folder, "array_api_tests", "conftest.py", "pytest.ini", "requirements.txt"):
        raise SetupError(f"there is no checkout of array-api-tests in {folder}")
    if not _holds(folder, _STUBS, _SPECIFICATION):
        raise SetupError(
            f"the array-api submodule of {folder} is missing or has no version {API_VERSION}; "
            "run `git submodule update --init` there"
        )
    return Suite(folder, _commit_of(folder), digest_of(folder) == PINNED_DIGEST)


def require_packages(suite: Suite) -> None:
    """Check that the suite's own requirements are installed."""
    requirements = (suite.folder / "requirements.txt").read_text(encoding="utf-8")
    require_installed(re.findall(r"^\w[\w.-]*", requirements, re.MULTILINE))


def require_installed(names: Iterable[str]) -> None:
    """Check that these distributions are installed."""
    if missing := sorted(name for name in names if not _is_installed(name)):
        raise SetupError(
            f"the run needs {', '.join(missing)}; install clxp with its [conformance] extra"
        )


def digest_of(folder: Path) -> str:
    """Return a hash of the files that decide what is tested, whatever their line endings."""
    names = [
        p.relative_to(folder).as_posix() for glob in _DECISIVE_FILES for p in folder.glob(glob)
    ]
    digest = hashlib.sha256()
    for name in sorted(names):
        digest.update(name.encode() + b"\0" + (folder / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _holds(folder: Path, *names: str) -> bool:
    return all((folder / name).exists() for name in names)


def _is_installed(name: str) -> bool:
    return any(True for _ in metadata.distributions(name=name))


def _commit_of(folder: Path) -> str | None:
    # Without --git-dir, git answers for whichever repository a plain copy lies in.
    command = ["git", f"--git-dir={folder / '.git'}", "rev-parse", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
