"""One program on NumPy, on clxp without fusion, and on clxp with it."""

import inspect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import clxp
from dev.fuzz.data import Host
from dev.fuzz.devices import open_device
from dev.fuzz.loops.reference import numpy_reads
from dev.fuzz.loops.source import Program
from dev.fuzz.oracle import Expected
from dev.fuzz.pairs import InvalidError, MismatchError, require


@dataclass(frozen=True)
class Failure:
    #: The value of CLXP_FUSION under which it failed.
    mode: str
    error: Exception


def _run(program: Program, device: clxp.Device, expected: list[Expected]) -> list[Host]:
    reads: list[Host] = []

    def read(x: Any, exact: bool = True) -> None:
        if len(reads) == len(expected):
            raise MismatchError(f"more than the {len(expected)} reads that were expected")
        reads.append(clxp.asnumpy(x) if isinstance(x, clxp.Array) else np.array(x))
        caller = inspect.currentframe().f_back  # type: ignore[union-attr]
        line = caller.f_lineno - caller.f_code.co_firstlineno  # type: ignore[union-attr]
        what = f"read {len(reads)}, in line {line} of the function's body"
        require(expected[len(reads) - 1], reads[-1], what)

    with clxp.use_device(device):
        program(clxp, read)
    if len(reads) < len(expected):
        raise MismatchError(f"only {len(reads)} of the {len(expected)} reads that were expected")
    return reads


class Trials:
    def __init__(self, modes: Sequence[str], style: str) -> None:
        self.modes, self.style = list(modes), style
        #: The compiles and launches of the modes under test.
        self.counts = Counter[str]()
        self._eager = open_device("never", style)

    def check(self, program: Program) -> Failure | None:
        """Raise `InvalidError` if NumPy refuses the program."""
        try:
            reads = numpy_reads(program)
        except Exception as error:
            raise InvalidError(str(error)) from error
        # Either zero may win a tie, or come from a sum. No other value depends on which.
        expected = [
            Expected(values, None if exact else np.array(np.inf), zero_signs=False)
            for values, exact in reads
        ]
        mode = "never"
        try:
            bits = [Expected(values) for values in _run(program, self._eager, expected)]
            for mode in self.modes:
                self._run_twice(program, mode, bits)
        except Exception as error:
            return Failure(mode, error)
        return None

    def _run_twice(self, program: Program, mode: str, bits: list[Expected]) -> None:
        """On a new device no earlier program matters. The second run finds the first's plans."""
        device = open_device(mode, self.style)
        with clxp.profile() as work:
            for _ in range(2):
                _run(program, device, bits)
        self.counts.update(compiles=work.compiles, launches=work.kernels)


def verify(program: Program, modes: Sequence[str], style: str) -> None:
    if failure := Trials(modes, style).check(program):
        raise AssertionError(f"it fails with CLXP_FUSION={failure.mode}") from failure.error
