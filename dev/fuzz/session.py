"""Running the lines of a program, on pairs or on clxp alone."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

import clxp
from dev.fuzz.data import Host, data
from dev.fuzz.pairs import InvalidError, Namespace, Pair, host_copy


@lru_cache(maxsize=1024)
def _compiled(line: str) -> CodeType:
    return compile(line, "<program>", "exec")


def export(x: Any) -> Any:
    """Return a NumPy view through DLPack, which needs memory that the host can reach."""
    return Pair(x.host, export(x.device)) if isinstance(x, Pair) else np.from_dlpack(x)


class Session:
    """The variables of one run of a program, and what it has read."""

    def __init__(self, xp: Any) -> None:
        self.reads: list[Host] = []
        self.variables: dict[str, Any] = {"xp": xp, "data": data, "export": export}
        self.variables["read"] = lambda x, reads=self.reads: reads.append(
            x.checked("read") if isinstance(x, Pair) else host_copy(x)
        )

    def run(self, line: str) -> None:
        try:
            exec(_compiled(line), self.variables)
        except NameError as error:
            if error.name and error.name[1:].isdigit():
                raise InvalidError(str(error)) from None
            raise


@contextmanager
def session(device: clxp.Device, *, paired: bool) -> Iterator[Session]:
    with clxp.use_device(device), np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
        opened = Session(Namespace() if paired else clxp)
        try:
            yield opened
        finally:
            opened.variables.clear()
