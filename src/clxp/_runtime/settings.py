"""The CLXP_* environment variables."""

from __future__ import annotations

import difflib
import os
import warnings
from dataclasses import dataclass
from pathlib import Path

import platformdirs

_NAMES = (
    "CACHE_DIR",
    "COMPILED",
    "DEVICE",
    "DISABLE_FLOAT64",
    "FUSION",
    "IMPLICIT_TRANSFER",
    "KERNEL_STYLE",
)


def _warn_of_misspelt_names() -> None:
    """A name unlike any setting may be a script's own, so only a near miss gets a warning."""
    for name in [name[5:] for name in os.environ if name.startswith("CLXP_")]:
        if name not in _NAMES and (near := difflib.get_close_matches(name.upper(), _NAMES, 1)):
            message = f"CLXP_{name} is not a setting of clxp; did you mean CLXP_{near[0]}?"
            warnings.warn(message, RuntimeWarning, stacklevel=1)


def _choice(name: str, *valid: str) -> str:
    """Return the variable's value; the first valid one is the default."""
    value = os.environ.get(name, "").strip().lower() or valid[0]
    if value not in valid:
        raise ValueError(f"{name}={os.environ[name]!r} is not one of: {', '.join(valid)}")
    return value


def cache_directory() -> Path:
    chosen = os.environ.get("CLXP_CACHE_DIR")
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("clxp", appauthor=False) / "kernels"


def device_filter() -> str | None:
    return os.environ.get("CLXP_DEVICE", "").strip() or None


@dataclass(frozen=True)
class Settings:
    """What a device reads from the environment when it opens."""

    fusion: str
    kernel_style: str
    disable_float64: bool
    implicit_transfer: str
    cache_directory: Path

    @classmethod
    def from_environment(cls) -> Settings:
        _warn_of_misspelt_names()
        return cls(
            fusion=_choice("CLXP_FUSION", "auto", "always", "never"),
            kernel_style=_choice("CLXP_KERNEL_STYLE", "auto", "cpu", "gpu"),
            disable_float64=_choice("CLXP_DISABLE_FLOAT64", "0", "1") == "1",
            implicit_transfer=_choice("CLXP_IMPLICIT_TRANSFER", "allow", "warn", "raise"),
            cache_directory=cache_directory(),
        )
