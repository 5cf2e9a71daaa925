"""The command line, and the order of a run."""

import argparse
import gc
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter

import clxp
from benchmarks.accuracy import HostArray
from benchmarks.cases import Case, prepare_all
from benchmarks.catalogue import all_workloads
from benchmarks.libraries import PEERS, Clxp, Library
from benchmarks.measure import Uploads, measure, measure_copy_bandwidth, why_unavailable
from benchmarks.record import make_record
from benchmarks.report import chart_path, save_chart
from benchmarks.results import Results, Row
from benchmarks.startup import StartupError, measure_startup
from benchmarks.table import format_measurement, format_results
from benchmarks.workloads import CPU_SIZE, GPU_SIZE, SMALLEST_SIZE, Workload

_GROUPS = [*dict.fromkeys(workload.group for workload in all_workloads().values()), "startup"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the benchmarks. The exit status is 1 if clxp got a result wrong, or failed."""
    os.environ["SCIPY_ARRAY_API"] = "1"  # before a pipeline or a peer imports SciPy
    args = _parse_arguments(argv)
    device = clxp.Device(args.device) if args.device else clxp.default_device()
    size = args.size or (GPU_SIZE if device.kind == "gpu" else CPU_SIZE)
    wanted = [
        (w, w.fixed_size or args.size or w.default_size(device.kind))
        for w in all_workloads().values()
        if _is_wanted(w.name, w.group, args)
        and (w.name in args.names or (w.fixed_size or 0) <= size)
    ]
    title = f"clxp {clxp.__version__} on {device.name} ({device.platform}, {device.driver_version})"
    _progress(title)

    own, peers = Clxp(device), _load_peers(args.peers, device) if wanted else []
    bandwidth = measure_copy_bandwidth(own, size, args.seconds)
    results = Results(size, [peer.name for peer in peers], bandwidth)

    def save() -> None:
        if args.json:
            args.json.write_text(json.dumps(make_record(results, own, peers), indent=2) + "\n")

    for row in _run(wanted, own, peers, args):
        results.rows.append(row)
        save()  # after every row, so that an interrupted run keeps what it measured
    wrong = results.wrong_workloads()
    if _is_wanted("startup", "startup", args):
        try:
            results.startup = measure_startup(args.device, processes=3 if args.seconds else 1)
        except StartupError as error:
            wrong.append(f"startup ({error})")
    save()

    print(title, format_results(results), sep="\n\n")
    if args.chart:
        try:
            save_chart(make_record(results, own, peers), args.chart)
        except ValueError as error:
            _progress(f"error: {error}")
            return 1
    if wrong:
        _progress(f"error: clxp fails or is wrong for {', '.join(wrong)}")
    return 1 if wrong else 0


def _is_wanted(name: str, group: str, args: argparse.Namespace) -> bool:
    return (not args.names or bool({name, group} & {*args.names})) and not {name, group} & {
        *args.skip
    }


def _parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Time clxp and its peers on the same code, and check results against NumPy.",
        epilog=f"groups: {', '.join(_GROUPS)}. workloads: {', '.join(all_workloads())}.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="workloads or groups to run (default: all)")
    add("--skip", nargs="+", default=[], metavar="NAME", help="workloads or groups to leave out")
    add("--device", help="a filter such as cpu, gpu:1 or part of a name (default: clxp's own)")
    add(
        "--size",
        type=int,
        help=f"elements per input (default: {CPU_SIZE}; {GPU_SIZE} on a GPU). The pipelines have "
        f"a million rows at {CPU_SIZE}, which is their default on every device. "
        "The default of the transfers is 1 GB, and the group 'sizes' stops at this size",
    )
    add(
        "--peers",
        nargs="*",
        choices=PEERS,
        help="libraries to time beside clxp (default: all installed, but NumPy only on a CPU)",
    )
    add("--seconds", type=float, default=0.5, help="time to spend on each median (default: 0.5)")
    add("--json", type=Path, metavar="FILE", help="also save the results, hardware and versions")
    add("--chart", type=chart_path, metavar="FILE.svg", help="also draw the speed-ups")
    add(
        "--references",
        type=Path,
        metavar="FOLDER",
        help="keep NumPy's answers of up to 16 MiB there, and use those of an earlier run",
    )
    add(
        "--judge",
        choices=["torch", "cupy"],
        help="a peer to give the float64 answers in NumPy's place, which is faster on a GPU",
    )
    add(
        "--compile-limit",
        type=float,
        default=600,
        metavar="SECONDS",
        help="leave torch.compile out of a workload that it takes longer to compile (default: 600)",
    )
    args = parser.parse_args(argv)
    known = (*all_workloads(), *_GROUPS)
    if unknown := [name for name in (*args.names, *args.skip) if name not in known]:
        parser.error(f"no workload or group named {', '.join(unknown)}; --help lists them")
    if args.size is not None and args.size < SMALLEST_SIZE:
        parser.error(f"--size must be at least {SMALLEST_SIZE}, got {args.size}")
    if args.json and not args.json.parent.is_dir():
        parser.error(f"--json: there is no folder {args.json.parent}")
    if args.references and not args.references.is_dir():
        parser.error(f"--references: there is no folder {args.references}")
    if args.judge and args.peers is not None and args.judge not in args.peers:
        parser.error(f"--judge: {args.judge} is not among --peers")
    return args


def _load_peers(names: list[str] | None, device: clxp.Device) -> list[Library]:
    if names is None:
        names = [name for name in PEERS if name != "numpy" or device.kind == "cpu"]
    peers = []
    for name in dict.fromkeys(names):
        try:
            peers.append(PEERS[name](device))
        except Exception as error:  # mostly a missing package or device, but drivers fail too
            _progress(f"leaving out {name}: {error}")
    return peers


def _run(
    wanted: list[tuple[Workload, int]],
    own: Clxp,
    peers: list[Library],
    args: argparse.Namespace,
) -> Iterator[Row]:
    began, uploads = perf_counter(), Uploads()
    missing = {w.name: why_unavailable(own, w) for w, _ in wanted}
    runnable = [(w, size) for w, size in wanted if not missing[w.name]]
    compilers = [partial(_compile_ahead, peer, args.compile_limit) for peer in peers]
    judge = next((peer for peer in peers if peer.name == args.judge), None)
    cases = prepare_all(runnable, args.references, compilers, judge)
    gc.freeze()  # every collection would otherwise walk all that the peers imported
    try:
        for number, (workload, size) in enumerate(wanted, 1):
            clock = f"{perf_counter() - began:.0f} s"
            _progress(f"[{number}/{len(wanted)}, {clock}] {workload.name}:", end="")
            if reason := missing[workload.name]:
                _progress(" not available")
                yield Row(workload, size, unavailable=reason)
            else:
                yield _compare(next(cases), own, peers, args.seconds, uploads)
    finally:
        gc.unfreeze()


def _compile_ahead(
    peer: Library, limit: float, workload: Workload, inputs: list[HostArray]
) -> None:
    if workload.is_plain and not peer.refusal(workload):
        peer.compile_ahead(workload, inputs, limit)


def _compare(case: Case, own: Clxp, peers: list[Library], budget: float, uploads: Uploads) -> Row:
    measurements, errors, built_in = {}, {}, None
    libraries = [own, *peers]
    for library, outcome in zip(libraries, measure(libraries, case, budget, uploads), strict=True):
        if isinstance(outcome, str):
            errors[library.name] = outcome
            _progress(f"  {library.name} not runnable ({outcome})", end="")
        else:
            measurements[library.name] = outcome
            _progress(f"  {library.name} {format_measurement(outcome)}", end="")
    _progress("")
    if counterpart := case.workload.built_in:
        (outcome,) = measure([own], replace(case, workload=counterpart), budget, uploads)
        if isinstance(outcome, str):
            errors.setdefault(own.name, f"the built-in function gives {outcome}")
        else:
            built_in = outcome
    return Row(case.workload, case.size, measurements, case.bytes_moved, None, built_in, errors)


def _progress(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)
