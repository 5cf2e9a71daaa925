"""One program through every mode: on pairs, and then on clxp alone, which must read the same."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dev.fuzz.data import Host
from dev.fuzz.devices import open_device
from dev.fuzz.generator import Generator
from dev.fuzz.oracle import Expected
from dev.fuzz.pairs import InvalidError, require
from dev.fuzz.session import session

_MOST_ELEMENTS = 4200
_MOST_ELEMENTS_LARGE = 140_000


@dataclass(frozen=True)
class Failure:
    lines: list[str]
    #: The value of CLXP_FUSION under which it failed.
    mode: str
    error: Exception

    def script(self) -> str:
        head = [
            f"# {type(self.error).__name__}: {self.error}".replace("\n", "\n# "),
            f"# Run it with CLXP_FUSION={self.mode}, and with another value to compare.",
            "import clxp as xp",
            "from dev.fuzz.data import data",
            "from dev.fuzz.session import export",
            "read = print",
        ]
        return "\n".join([*head, *self.lines, ""])


class Trials:
    """Runs programs on queues of their own, on the hardware of the default device."""

    def __init__(self, dtypes: Sequence[str]) -> None:
        self._dtypes = dtypes
        self._eager = open_device("never")
        auto, always = ("auto", open_device("auto")), ("always", open_device("always"))
        self._quick = [auto]
        # The second run finds its plans in memory, and the last one its kernels on disk.
        self._thorough = [auto, always, always, ("auto", open_device("auto"))]

    def run(self, seed: int, *, thorough: bool, large: bool = False) -> Failure | None:
        """Write and check a program. A thorough trial compiles each of its expressions."""
        most = _MOST_ELEMENTS_LARGE if large else _MOST_ELEMENTS
        with session(self._eager, paired=True) as pairs:
            generator = Generator(pairs, seed, self._dtypes, most)
            try:
                generator.write_program()
            except Exception as error:
                return Failure(generator.lines, "never", error)
        return self._replay(generator.lines, pairs.reads, thorough=thorough)

    def _replay(self, lines: list[str], reads: list[Host], *, thorough: bool) -> Failure | None:
        for mode, device in self._thorough if thorough else self._quick:
            with session(device, paired=False) as alone:
                for number, line in enumerate(lines):
                    try:
                        alone.run(line)
                        if line.startswith("read("):
                            require(Expected(reads[len(alone.reads) - 1]), alone.reads[-1], line)
                    except Exception as error:
                        return Failure(lines[: number + 1], mode, error)
        return None

    def check(self, lines: list[str], *, thorough: bool) -> Failure | None:
        """Check given lines. Those that NumPy refuses do not fail."""
        with session(self._eager, paired=True) as pairs:
            for number, line in enumerate(lines):
                try:
                    pairs.run(line)
                except InvalidError:
                    return None
                except Exception as error:
                    return Failure(lines[: number + 1], "never", error)
        return self._replay(lines, pairs.reads, thorough=thorough)

    def fresh_definitions(self, lines: list[str]) -> dict[str, str]:
        """Return, for each line that computes an array, one that makes a like array from data."""
        found = {}
        with session(self._eager, paired=True) as pairs, suppress(Exception):
            for line in lines:
                pairs.run(line)
                if (name := line.partition(" = ")[0]) in pairs.variables and name[0] == "v":
                    a = pairs.variables[name].host
                    found[line] = f"{name} = xp.asarray(data(1, {a.shape}, '{a.dtype}'))"
        return found
