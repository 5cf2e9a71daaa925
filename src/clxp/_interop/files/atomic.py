"""Replacing a file all at once or not at all."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place of `path` if the block succeeds.

    A link keeps pointing at it. Whoever has the old file open or mapped keeps the old contents.
    """
    try:
        old = Path(path).stat()
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        # A pipe or a device has no contents to keep, and must stay what it is.
        with Path(path).open("wb") as file:
            yield file
        return
    # A rename asks only the folder for permission.
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    target = Path(path).resolve()
    draft = target.with_name(f".clxp-{os.urandom(8).hex()}.tmp")
    try:
        with _created(draft, 0o600 if old else 0o666, path) as file:
            if old:
                _inherit(draft, target, old)
            yield file
            file.flush()
            # Otherwise a crash of the machine may keep the rename and lose the data.
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def _created(draft: Path, mode: int, path: str) -> BinaryIO:
    try:
        return open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))
    except OSError as error:
        cause = f"{error.strerror} (save makes a new file in {draft.parent})"
        raise OSError(error.errno, cause, path) from None


def _inherit(draft: Path, target: Path, old: os.stat_result) -> None:
    """Pass on the old file's group, owner, mode and access lists, as far as this user may."""
    if hasattr(os, "chown"):
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, owner, group)
    # Some file systems have no modes to set.
    with suppress(OSError):
        shutil.copystat(target, draft)
