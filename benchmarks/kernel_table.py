"""A Markdown table of clxp's launches, memory and time in kernels, from saved runs."""

from collections.abc import Sequence
from typing import Any

from benchmarks.results import COMPILERS, TITLES
from benchmarks.saved import Entry, Record, groups_of
from benchmarks.table import format_bytes, format_seconds

_TITLES = ["Workload", "Launches", "Peak", "PyTorch's peak", "PyTorch", "clxp", "In kernels"]
_TITLES += ["Faster compiler", "Over clxp", "Over its kernels"]


def kernel_table(record: Record, runs: Sequence[Record]) -> str:
    """Return a row per traced workload of `record`, with each peer's latest figures in `runs`."""
    entries = [entry for group in groups_of(record).values() for entry in group]
    rows = [_cells(e, runs) for e in entries if e.fault or e.of("clxp", "kernel_seconds")]
    if not rows:
        raise ValueError("the files have no application, and only those are traced")
    table = [_TITLES, ["---", *["---:"] * (len(_TITLES) - 1)], *rows]
    return "\n".join(f"| {' | '.join(row + [''] * (len(_TITLES) - len(row)))} |" for row in table)


def _cells(entry: Entry, runs: Sequence[Record]) -> list[str]:
    if entry.fault:
        return [f"`{entry.name}`", entry.fault]
    measured: dict[str, Any] = {}
    for run in runs:
        fields = run["workloads"].get(entry.name, {})
        if fields.get("size") == entry.fields["size"]:
            measured |= fields["libraries"]
    seconds = {name: found["timing"]["seconds"] for name, found in measured.items()}
    own, torch_peak = measured["clxp"], measured.get("torch", {}).get("peak_bytes")

    def time_of(name: str) -> str:
        return format_seconds(seconds[name]) + ("†" if measured[name]["mismatch"] else "")

    cells = [
        f"`{entry.name}`",
        str(own["kernels"]),
        format_bytes(own["peak_bytes"]),
        "" if torch_peak is None else format_bytes(torch_peak),
        time_of("torch") if "torch" in seconds else "",
        time_of("clxp"),
        format_seconds(own["kernel_seconds"]),
    ]
    if compilers := [name for name in COMPILERS if name in seconds]:
        faster = min(compilers, key=seconds.__getitem__)
        cells.append(f"{time_of(faster)} ({TITLES[faster]})")
        cells += [f"{seconds[faster] / t:.2f}" for t in (seconds["clxp"], own["kernel_seconds"])]
    return [cell.replace(" us", " µs") for cell in cells]
