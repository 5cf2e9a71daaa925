"""The code outside clxp that made the current call."""

from __future__ import annotations

import sys
import warnings
from types import FrameType


def outside_caller() -> tuple[FrameType, int]:
    """Return the innermost frame outside clxp, and its `stacklevel` for a warning."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("clxp."):
        frame, level = frame.f_back, level + 1
    return frame, level


def warn(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Give a warning that points at the caller's line."""
    warnings.warn(message, category, stacklevel=outside_caller()[1])
