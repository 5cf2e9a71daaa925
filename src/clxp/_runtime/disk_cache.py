"""Compiled programs on disk. The cache is only a shortcut, so its failures are never errors."""

from __future__ import annotations

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

_SUFFIX = ".clbin"
_DIGEST_BYTES = hashlib.sha256().digest_size


class DiskCache:
    """A folder of files named by key, each a checksum followed by a driver's binary."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @staticmethod
    def key(*parts: str) -> str:
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:40]

    def __contains__(self, key: str) -> bool:
        return os.path.isfile(self._path(key))

    def load(self, key: str) -> bytes | None:
        try:
            content = self._path(key).read_bytes()
        except OSError:
            return None
        digest, binary = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        # Drivers crash on a damaged binary instead of rejecting it.
        return binary if binary and hashlib.sha256(binary).digest() == digest else None

    def save(self, key: str, binary: bytes) -> None:
        """Write under a temporary name and rename, so that no reader sees half a file."""
        with suppress(OSError):
            self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, temporary = tempfile.mkstemp(dir=self.directory, suffix=".partial")
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(hashlib.sha256(binary).digest() + binary)
                os.replace(temporary, self._path(key))
            finally:
                Path(temporary).unlink(missing_ok=True)

    def files(self) -> list[Path]:
        return sorted(self.directory.glob(f"*{_SUFFIX}"))

    def _path(self, key: str) -> Path:
        return self.directory / (key + _SUFFIX)
