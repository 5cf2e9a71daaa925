"""The CLXP_* environment variables."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs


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
        return cls(
            fusion=_choice("CLXP_FUSION", "auto", "always", "never"),
            kernel_style=_choice("CLXP_KERNEL_STYLE", "auto", "cpu", "gpu"),
            disable_float64=_choice("CLXP_DISABLE_FLOAT64", "0", "1") == "1",
            implicit_transfer=_choice("CLXP_IMPLICIT_TRANSFER", "allow", "warn", "raise"),
            cache_directory=cache_directory(),
        )
