"""Print a Markdown table, and draw a chart, from the --json files of one or several runs."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks.kernel_table import kernel_table
from benchmarks.results import BEST, RIVALS, TITLES
from benchmarks.saved import Entry, Record, groups_of, load, mean, merge
from benchmarks.startup import Startup
from benchmarks.table import format_bytes, format_seconds, format_startup


def markdown(record: Record) -> str:
    """Return clxp's times and each peer's ratio. Columns without a figure are left out."""
    groups = groups_of(record)
    entries = [entry for group in groups.values() for entry in group]
    peers = [peer for peer in TITLES if any(entry.ratio(peer) for entry in entries)]
    if len({*peers} & {*RIVALS}) < 2:
        peers = [peer for peer in peers if peer != BEST]
    peaks = [name for name in peers if any(e.of(name, "peak_bytes") is not None for e in entries)]
    titles = ["Workload", "clxp", *(TITLES[peer] for peer in peers), "Of copy", "Peak"]
    titles += [f"{TITLES[peer]}'s peak" for peer in peaks]
    table = [titles, ["---", *["---:"] * (len(titles) - 1)]]
    for name, group in groups.items():
        table += [_cells(entry, peers, peaks) for entry in group]
        means = [f"**{ratio:.2f}**" if (ratio := mean(group, peer)) else "" for peer in peers]
        if any(means):
            table.append([f"**{name}**, geometric mean", "", *means])
    lines = [f"| {' | '.join(cells + [''] * (len(titles) - len(cells)))} |" for cells in table]

    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    device = record["device"]
    parts = [f"{device['name']}, driver {device['driver_version']}; {versions}."]
    parts += ["\n".join(lines)] if entries else []
    parts += [
        f"† {TITLES[peer]}'s `{entry.name}` disagrees with the reference: {mismatch}."
        for entry in entries
        for peer in peers
        if (mismatch := entry.of(peer, "mismatch"))
    ]
    if startup := record.get("startup_seconds"):
        parts.append(format_startup(Startup(**startup)))
    return "\n\n".join(parts)


def _cells(entry: Entry, peers: list[str], peaks: list[str]) -> list[str]:
    if entry.fault:
        return [f"`{entry.name}`", entry.fault]
    ratios = [
        f"{ratio:.2f}{'†' if entry.of(peer, 'mismatch') else ''}"
        if (ratio := entry.ratio(peer))
        else ""
        for peer in peers
    ]
    counts = [entry.of(library, "peak_bytes") for library in ["clxp", *peaks]]
    return [
        f"`{entry.name}`",
        format_seconds(entry.of("clxp", "timing")["seconds"]).replace("us", "µs"),
        *ratios,
        f"{entry.fields['bandwidth_share']:.0%}",
        *("" if count is None else format_bytes(count) for count in counts),
    ]


def chart_path(text: str) -> Path:
    """Parse --chart, and refuse before a long run what could not be drawn after it."""
    path = Path(text)
    if path.suffix not in (".svg", ".png"):
        raise argparse.ArgumentTypeError(f"{path} must end in .svg or .png")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}")
    if not find_spec("matplotlib"):
        raise argparse.ArgumentTypeError("needs matplotlib; install clxp's [benchmarks] extra")
    return path


def save_chart(record: Record, path: Path) -> None:
    import_module("benchmarks.chart").draw(record, path)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a later file's workload overrides")
    add("--only", nargs="+", metavar="NAME", help="workloads or groups to show, in this order")
    add("--chart", type=chart_path, metavar="FILE.svg", help="also draw the speed-ups")
    add(
        "--kernels",
        action="store_true",
        help="show the applications' launches, peaks and time in kernels instead. A peer's figures "
        "come from the last file that has them",
    )
    args = parser.parse_args(argv)
    try:
        runs = [load(path) for path in args.files]
        record = merge(runs)
        if args.only:
            record = _only(record, args.only)
        if args.chart:
            save_chart(record, args.chart)
        text = kernel_table(record, runs) if args.kernels else markdown(record)
    except ValueError as error:
        parser.error(str(error))
    print(text)
    return 0


def _only(record: Record, names: Sequence[str]) -> Record:
    startup = record["startup_seconds"] if "startup" in names else None
    kept: Record = {}
    for name in names:
        found = {key: w for key, w in record["workloads"].items() if name in (key, w["group"])}
        if not found and not (name == "startup" and startup):
            raise ValueError(f"the files have no workload or group named {name}")
        kept |= found
    return record | {"workloads": kept, "startup_seconds": startup}


if __name__ == "__main__":
    raise SystemExit(main())
