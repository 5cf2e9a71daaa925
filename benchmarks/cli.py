"""The command line, and the order of a run."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import clxp
from benchmarks.cases import Case, prepare_all
from benchmarks.libraries import PEERS, Clxp, Library, NoDeviceError
from benchmarks.measure import measure, measure_copy_bandwidth, why_unavailable
from benchmarks.record import write_json
from benchmarks.results import Results, Row
from benchmarks.table import format_measurement, format_results
from benchmarks.workloads import CPU_SIZE, GPU_SIZE, SMALLEST_SIZE, WORKLOADS, Workload

_GROUPS = list(dict.fromkeys(workload.group for workload in WORKLOADS.values()))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the benchmarks. The exit status is 1 if clxp got a result wrong."""
    args = _parse_arguments(argv)
    device = clxp.Device(args.device) if args.device else clxp.default_device()
    size = args.size or (GPU_SIZE if device.kind == "gpu" else CPU_SIZE)
    workloads = [
        w for w in WORKLOADS.values() if not args.names or {w.name, w.group} & {*args.names}
    ]
    title = f"clxp {clxp.__version__} on {device.name} ({device.platform}, {device.driver_version})"
    _progress(title)

    own, peers = Clxp(device), _load_peers(args.peers, device.kind)
    bandwidth = measure_copy_bandwidth(own, size, args.seconds)
    results = Results(size, [peer.name for peer in peers], bandwidth)
    for row in _run(workloads, own, peers, size, args.seconds):
        results.rows.append(row)
        if args.json:  # after every row, so that an interrupted run keeps what it measured
            write_json(args.json, results, own, peers)

    print(title, format_results(results), sep="\n\n")
    if wrong := results.wrong_workloads():
        _progress(f"error: clxp's result is wrong for {', '.join(wrong)}")
        return 1
    return 0


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time clxp and its peers on the same code, and check results against NumPy.",
        epilog=f"groups: {', '.join(_GROUPS)}. workloads: {', '.join(WORKLOADS)}.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="workloads or groups to run (default: all)")
    add("--device", help="a filter such as cpu, gpu:1 or part of a name (default: clxp's own)")
    add("--size", type=int, help=f"elements per input (default: {CPU_SIZE}; {GPU_SIZE} on a GPU)")
    add(
        "--peers",
        nargs="*",
        choices=PEERS,
        help="libraries to time beside clxp (default: all installed, but NumPy only on a CPU)",
    )
    add("--seconds", type=float, default=0.5, help="time to spend on each median (default: 0.5)")
    add("--json", type=Path, metavar="FILE", help="also save the results, hardware and versions")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.names if name not in (*WORKLOADS, *_GROUPS)]:
        parser.error(f"no workload or group named {', '.join(unknown)}; --help lists them")
    if args.size is not None and args.size < SMALLEST_SIZE:
        parser.error(f"--size must be at least {SMALLEST_SIZE}, got {args.size}")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"--json: there is no folder {args.json.parent}")
    return args


def _load_peers(names: list[str] | None, kind: str) -> list[Library]:
    if names is None:
        names = [name for name in PEERS if name != "numpy" or kind == "cpu"]
    peers = []
    for name in dict.fromkeys(names):
        try:
            peers.append(PEERS[name](kind))
        except (ImportError, NoDeviceError) as error:
            _progress(f"leaving out {name}: {error}")
    return peers


def _run(
    workloads: list[Workload], own: Clxp, peers: list[Library], size: int, budget: float
) -> Iterator[Row]:
    missing = {w.name: why_unavailable(own, w) for w in workloads}
    cases = prepare_all([w for w in workloads if not missing[w.name]], size)
    for number, workload in enumerate(workloads, 1):
        _progress(f"[{number}/{len(workloads)}] {workload.name}:", end="")
        if reason := missing[workload.name]:
            _progress(" not available")
            yield Row(workload, unavailable=reason)
        else:
            yield _compare(next(cases), [own, *peers], budget)


def _compare(case: Case, libraries: list[Library], budget: float) -> Row:
    measurements = {}
    for library in libraries:
        measurement = measure(library, case, budget)
        _progress(f"  {library.name} {format_measurement(measurement)}", end="")
        if measurement is not None:
            measurements[library.name] = measurement
    _progress("")
    return Row(case.workload, measurements, case.bytes_moved)


def _progress(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
