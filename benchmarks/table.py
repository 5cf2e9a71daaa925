"""Lay results out as text."""

from benchmarks.pipelines import rows_at
from benchmarks.results import BEST, RIVALS, Measurement, Results, Row, mean_ratio
from benchmarks.startup import Startup


def format_results(results: Results) -> str:
    peers = results.peers
    ratio_titles = [f"{peer}/clxp" for peer in results.compared()]
    peak_titles = ["peak", *(f"{peer} peak" for peer in _with_peaks(results))]
    table = [["workload", "clxp", *peers, *ratio_titles, "kernels", *peak_titles, "of copy"]]
    if _has_applications(results):
        table[0].append("in kernels")
    if any(row.built_in for row in results.rows):
        table[0] += ["built-in", "clxp/built-in"]
    for group, rows in results.groups().items():
        table += [[""], [group], *(_cells(results, row) for row in rows)]
        if peers and not all(row.unavailable for row in rows):
            means = [_format_ratio(mean_ratio(rows, peer)) for peer in results.compared()]
            table.append(["  geometric mean", "", *[""] * len(peers), *means])
    lines = [*_align(table), "", *_notes(results)] if results.rows else []
    if results.startup:
        lines.append(format_startup(results.startup))
    return "\n".join(lines)


def format_startup(startup: Startup) -> str:
    return (
        f"Importing clxp takes {startup.import_clxp:.3f} s beyond the "
        f"{startup.import_pyopencl:.3f} s of pyopencl. With empty caches, a first result takes "
        f"{startup.first_result:.2f} s, of which {startup.open_device:.2f} s open the device."
    )


def format_measurement(measurement: Measurement | None) -> str:
    if measurement is None:
        return "not runnable"
    return ("!" if measurement.mismatch else "") + format_seconds(measurement.timing.seconds)


def format_seconds(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def _has_applications(results: Results) -> bool:
    return any(row.workload.is_application for row in results.rows)


def _with_peaks(results: Results) -> list[str]:
    """Return the peers whose peak memory is known."""
    return [peer for peer in results.peers if any(_peak(row, peer) != "-" for row in results.rows)]


def _peak(row: Row, library: str) -> str:
    peak = row.measurements[library].peak_bytes if library in row.measurements else None
    return "-" if peak is None else format_bytes(peak)


def _cells(results: Results, row: Row) -> list[str]:
    name = f"  {row.workload.name}"
    if row.unavailable:
        return [name, "not available"]
    if "clxp" in row.errors:
        return [name, "failed"]
    own = row.measurements["clxp"]
    traced = "-" if own.kernel_seconds is None else format_seconds(own.kernel_seconds)
    beside = (
        [format_measurement(row.built_in), _format_ratio(row.kernel_ratio())]
        if row.built_in
        else []
    )
    return [
        name,
        *(format_measurement(row.measurements.get(name)) for name in ["clxp", *results.peers]),
        *(_format_ratio(row.ratio(peer)) for peer in results.compared()),
        str(own.kernels),
        *(_peak(row, library) for library in ["clxp", *_with_peaks(results)]),
        f"{results.bandwidth_share(row):.0%}",
        *([traced] if _has_applications(results) else []),
        *beside,
    ]


def _notes(results: Results) -> list[str]:
    notes = [
        f"Median times at size {results.size}. A ratio above 1 means that clxp is faster.",
        "'of copy' is the bytes of inputs and output over clxp's time, as a share of the "
        f"{results.copy_bandwidth / 1e9:.1f} GB/s of a device copy.",
    ]
    if BEST in results.compared():
        notes.append(f"'best' is the fastest of {', '.join(RIVALS)} on each workload.")
    if _has_applications(results):
        notes.append("'in kernels' is the time of clxp's kernels on the device, in a traced run.")
    if any(row.built_in for row in results.rows):
        notes.append("'built-in' is clxp on the same work without a user's kernel.")
    for size in {row.size for row in results.rows if row.workload.is_pipeline}:
        notes.append(f"The pipelines have {rows_at(size):,} rows.")
    for row in results.rows:
        name = row.workload.name
        if not row.workload.in_mean:
            notes.append(f"{name} is left out of the geometric mean.")
        if row.unavailable:
            notes.append(f"{name} is not available: {row.unavailable}")
        if "clxp" in row.errors:
            notes.append(f"! {name} fails on clxp: {row.errors['clxp']}")
        notes += [
            f"{name} does not run on {peer}: {error}"
            for peer, error in row.errors.items()
            if peer != "clxp" and not error.startswith(("it has no", "it runs no"))
        ]
        if costs := row.microseconds_per_operation():
            listed = ", ".join(f"{library} {cost:.2f}" for library, cost in costs.items())
            notes.append(f"{name}, us per operation: {listed}")
        notes += [
            f"! {name} on {library} disagrees with the reference: {mismatch}"
            for library, mismatch in row.mismatches().items()
        ]
    return notes


def _format_ratio(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:.2f}x"


def format_bytes(count: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count} B"


def _align(table: list[list[str]]) -> list[str]:
    """Pad the first column on the right and the others on the left. Lines may stop short."""
    widths = [max(len(line[i]) for line in table if i < len(line)) for i in range(len(table[0]))]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in table
    ]
