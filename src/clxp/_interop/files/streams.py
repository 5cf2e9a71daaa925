"""Bytes to and from binary file objects, which may move fewer than they are asked to."""

from __future__ import annotations

import errno
import io
import os
import stat
from typing import Any, Final, Protocol, TypeAlias

#: How much of an array is on the host at once.
CHUNK_BYTES: Final = 1 << 22

PathLike: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Reader(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class Writer(Protocol):
    def write(self, data: bytes, /) -> object: ...


def require_binary(function: str, file: object, method: str) -> None:
    """Raise unless `file` is a binary file object that has `method`."""
    if isinstance(file, io.TextIOBase):
        raise TypeError(f"{function} needs a binary file; open it with mode '{method[0]}b'")
    if not hasattr(file, method):
        raise TypeError(
            f"{function} needs a path or a binary file object first, got {type(file).__name__}"
        )


def read_up_to(file: Reader, count: int) -> bytes:
    """Return `count` bytes, or fewer if the file ends."""
    parts = []
    while count:
        part = file.read(count)
        if part is None:
            raise BlockingIOError(errno.EAGAIN, "load needs a file in blocking mode")
        if not part:
            break
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def write_all(file: Writer, data: bytes) -> None:
    """Write all of `data`. Only a raw file may take a part."""
    if not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    rest = memoryview(data)
    while rest:
        taken = file.write(rest)
        if not taken:
            raise BlockingIOError(errno.EAGAIN, "save needs a file in blocking mode")
        rest = rest[taken:]


def bytes_left(file: Any) -> int | None:
    """Return how many bytes follow, or None if only reading them would tell.

    A compressed file can seek too, but decompresses all that it passes.
    """
    if isinstance(file, io.BytesIO):
        here = file.tell()
        end = file.seek(0, os.SEEK_END)
        return end - file.seek(here)
    if isinstance(getattr(file, "raw", file), io.FileIO):
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_size - int(file.tell())
    return None
