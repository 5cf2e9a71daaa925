"""What a run measured, and the figures derived from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import geometric_mean

from benchmarks.startup import Startup
from benchmarks.timing import Timing
from benchmarks.workloads import Workload

BEST = "best"  # stands for a peer: on each workload, the fastest of these
RIVALS = ("cupy", "torch", "torch.compile", "jax")
COMPILERS = ("torch.compile", "jax")
TITLES = {
    "numpy": "NumPy",
    "torch": "PyTorch",
    "torch.compile": "torch.compile",
    "cupy": "CuPy",
    "jax": "jax.jit",
    "pyopencl": "pyopencl",
    BEST: "Best peer",
}


@dataclass(frozen=True)
class Measurement:
    """One library on one workload."""

    timing: Timing
    mismatch: str | None
    kernels: int | None = None  # known for clxp only
    peak_bytes: int | None = None  # above the inputs; known for clxp, and for PyTorch on a GPU
    kernel_seconds: float | None = None  # summed from a trace; known for clxp on the applications


@dataclass(frozen=True)
class Row:
    """Every library on one workload."""

    workload: Workload
    size: int
    # By library, clxp first. A peer is absent if it cannot run the workload.
    measurements: dict[str, Measurement] = field(default_factory=dict)
    bytes_moved: int = 0  # the least possible: each input read once, the output written once
    unavailable: str | None = None  # why clxp cannot run it; nothing is measured then
    built_in: Measurement | None = None  # clxp on the built-in counterpart of a user's kernel
    errors: dict[str, str] = field(default_factory=dict)  # why a library has no measurement

    def kernel_ratio(self) -> float | None:
        """Return the time of a user's kernel over the built-in one's: above 1, it is slower."""
        if self.built_in is None or "clxp" not in self.measurements:
            return None
        return self.measurements["clxp"].timing.seconds / self.built_in.timing.seconds

    def mismatches(self) -> dict[str, str]:
        """Return how each wrong result is wrong, by library."""
        found = {name: m.mismatch for name, m in self.measurements.items() if m.mismatch}
        if self.built_in and self.built_in.mismatch:
            found.setdefault("clxp", f"the built-in counterpart has {self.built_in.mismatch}")
        return found

    def ratio(self, peer: str) -> float | None:
        """Return the peer's time over clxp's: above 1, clxp is faster."""
        if peer == BEST:
            return best_ratio({rival: self.ratio(rival) for rival in RIVALS})
        if not {"clxp", peer} <= self.measurements.keys():
            return None
        return self.measurements[peer].timing.seconds / self.measurements["clxp"].timing.seconds

    def microseconds_per_operation(self) -> dict[str, float]:
        if (operations := self.workload.operations) is None:
            return {}
        return {name: 1e6 * m.timing.seconds / operations for name, m in self.measurements.items()}


@dataclass
class Results:
    size: int
    peers: list[str]
    copy_bandwidth: float  # bytes read plus bytes written, per second
    rows: list[Row] = field(default_factory=list)
    startup: Startup | None = None

    def compared(self) -> list[str]:
        """Return the peers, and the best of them if a rival is among them."""
        return [*self.peers, BEST] if {*self.peers} & {*RIVALS} else self.peers

    def groups(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.workload.group, []).append(row)
        return groups

    def bandwidth_share(self, row: Row) -> float:
        return row.bytes_moved / row.measurements["clxp"].timing.seconds / self.copy_bandwidth

    def wrong_workloads(self) -> list[str]:
        """Return the names of the workloads that clxp got wrong, or failed on."""
        return [row.workload.name for row in self.rows if "clxp" in row.mismatches() | row.errors]


def mean_ratio(rows: list[Row], peer: str) -> float | None:
    """Return the geometric mean of the ratios, over the rows that both libraries ran."""
    return mean_of(row.ratio(peer) for row in rows if row.workload.in_mean)


def mean_of(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio is not None]
    return geometric_mean(known) if known else None


def best_ratio(ratios: Mapping[str, float | None]) -> float | None:
    """Return the ratio of the fastest rival, given those of the peers."""
    return min((ratio for rival in RIVALS if (ratio := ratios.get(rival))), default=None)
