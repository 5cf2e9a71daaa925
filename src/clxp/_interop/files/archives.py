"""The arrays of an `.npz` file."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self
from zipfile import ZipFile

from clxp._core.array import Array
from clxp._interop.files.streams import Reader


class NpzFile(Mapping[str, Array]):
    """What `load` gives for an `.npz` file: arrays by name, each read when it is asked for."""

    def __init__(self, file: Any, read: Callable[[Reader, str], Array]) -> None:
        self._archive, self._read = ZipFile(file), read
        self._members = {name.removesuffix(".npy"): name for name in self._archive.namelist()}

    @property
    def files(self) -> list[str]:
        """The names of the arrays."""
        return [*self._members]

    def close(self) -> None:
        """Close the file, as the end of a `with` block does."""
        self._archive.close()

    def __getitem__(self, name: str) -> Array:
        with self._archive.open(self._members.get(name, name)) as member:
            return self._read(member, f"{name!r} in the archive")

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
