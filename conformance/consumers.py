"""The libraries whose own test suites judge clxp, and which of their modules to run."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from conformance.suite import SetupError

#: By suite: the package, its distribution, and the version that the plugin and the module list fit.
CONSUMERS: Final = {
    "sklearn": ("sklearn", "scikit-learn", "1.9.1"),
    "scipy": ("scipy", "scipy", "1.17.1"),
    "ndimage": ("scipy", "scipy", "1.17.1"),
}


@dataclass(frozen=True)
class Consumer:
    """An installed library. `folder` is the one that holds its package."""

    name: str
    folder: Path
    version: str
    modules: list[str]

    @property
    def is_pinned(self) -> bool:
        return self.version == CONSUMERS[self.name][2]

    def describe(self) -> str:
        package, distribution, pinned = CONSUMERS[self.name]
        remark = "" if self.is_pinned else f", NOT the version that clxp is tried with, {pinned}"
        subject = "" if package == self.name else f" on clxp.{self.name}"
        return f"The tests of {distribution} {self.version}{subject}{remark}"


def find_consumer(name: str, modules: Sequence[str] = ()) -> Consumer:
    """Return the library with these test modules or packages, or else with the listed ones."""
    package, distribution, _ = CONSUMERS[name]
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise SetupError(
            f"the {name} suite needs {distribution}; install clxp with its [conformance] extra, "
            "or choose others with --suites"
        )
    folder, version = Path(spec.origin).parent.parent, metadata.version(distribution)
    listed = Path(__file__).with_name(f"{name}_modules.txt")
    modules = list(dict.fromkeys(modules)) or listed.read_text(encoding="utf-8").split()
    if missing := [module for module in modules if not _has_module(folder, module)]:
        raise SetupError(f"{distribution} {version} has no module {', '.join(missing)}")
    return Consumer(name, folder, version, modules)


def _has_module(folder: Path, module: str) -> bool:
    path = folder.joinpath(*module.split("."))
    return path.is_dir() or path.with_suffix(".py").is_file()
