"""The command line, and the order of a run."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import clxp
from conformance.chapters import CHAPTERS
from conformance.consumers import CONSUMERS, Consumer, find_consumer
from conformance.record import write_json, write_junit
from conformance.results import Results
from conformance.run import Plan, run
from conformance.suite import (
    DEFAULT_FOLDER,
    SetupError,
    Suite,
    find_suite,
    require_installed,
    require_packages,
)
from conformance.table import format_plan, format_results, format_suite

_SUITES: Final = (Suite.name, *CONSUMERS)
_PACKAGES: Final = dict.fromkeys(package for package, _, _ in CONSUMERS.values())
_INTERRUPTED: Final = 2  # pytest's exit status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the suites. The exit status is 1 if one is no success, and 2 if the run cannot start."""
    args = _parse_arguments(list(sys.argv[1:] if argv is None else argv))
    try:
        suites = [_find(name, args) for name in args.suites]
        require_installed(["pytest", "pytest-xdist"] if args.workers > 1 else ["pytest"])
        device = _open_device(args.device)
    except SetupError as error:
        print(f"error: {error}\nSee docs/contributing/conformance.md.", file=sys.stderr)
        return 2

    plan = _plan(args, suites, device)
    print(format_plan(plan, device), flush=True)
    runs: dict[str, Results] = {}
    for suite in suites:
        title = format_suite(plan, suite)
        print(title, file=sys.stderr, flush=True)
        runs[suite.name] = results = run(plan, suite)
        print("", title, "", format_results(suite, results), sep="\n", flush=True)
        # After every suite, so that a run that is cut off keeps what it has finished.
        if args.json:
            write_json(args.json, runs, plan, device)
        if args.junit:
            write_junit(args.junit, runs)
        if results.pytest_status == _INTERRUPTED:
            break
    return _conclude(runs, args.accept)


def _conclude(runs: dict[str, Results], accepted: list[str]) -> int:
    problems = [f"{name}: {why}" for name, one in runs.items() if (why := one.problem(accepted))]
    if problems and len(runs) > 1:
        print(f"\nNo success. {'; '.join(problems)}.")
    if not problems and any(results.problem() for results in runs.values()):
        print("Every failure is one that --accept names, so the exit status is 0.")
    return 1 if problems else 0


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m conformance",
        usage="%(prog)s [options] [-- pytest arguments]",
        description="Run array-api-tests and the suites of scikit-learn and SciPy against clxp.",
        epilog=f"chapters: {', '.join(CHAPTERS)}.",
    )
    add = parser.add_argument
    add(
        "--suites",
        nargs="+",
        action="extend",
        choices=_SUITES,
        help="which to run (default: those that --chapters and --modules belong to, else all)",
    )
    add(
        "--modules",
        nargs="+",
        action="extend",
        default=[],
        metavar="MODULE",
        help="test modules or packages to run instead of the listed ones, such as scipy.ndimage",
    )
    add(
        "--suite",
        type=Path,
        metavar="FOLDER",
        help=f"array-api's checkout (default: ARRAY_API_TESTS_DIR, else {DEFAULT_FOLDER})",
    )
    add("--device", help="a filter such as cpu, gpu:1 or part of a name (default: clxp's own)")
    add("--max-examples", type=int, default=100, metavar="N", help="per test (default: 100)")
    add("--seed", type=int, default=0, metavar="N", help="picks the examples (default: 0)")
    add("--workers", type=int, default=1, metavar="N", help="processes to run in (default: 1)")
    for option, text in (("--chapters", "run only these"), ("--without", "leave these out")):
        add(option, nargs="+", action="extend", choices=CHAPTERS, metavar="CHAPTER", help=text)
    add(
        "--accept",
        nargs="+",
        action="extend",
        default=[],
        metavar="TEST",
        help="tests whose failure is reported as such, but leaves the exit status 0",
    )
    add("--junit", type=Path, metavar="FILE", help="also save the results as JUnit XML")
    add("--json", type=Path, metavar="FILE", help="also save the results, device and options")

    end = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_args(argv[:end])
    args.pytest_arguments = argv[end + 1 :]
    for option, number in (("--max-examples", args.max_examples), ("--workers", args.workers)):
        if number < 1:
            parser.error(f"{option} must be at least 1, got {number}")
    for option, path in (("--junit", args.junit), ("--json", args.json)):
        if path and (path.is_dir() or not path.parent.is_dir()):
            parser.error(f"{option} must name a file in an existing folder, got {path}")
    args.suites = _choose_suites(parser, args)
    return args


def _choose_suites(parser: argparse.ArgumentParser, args: argparse.Namespace) -> list[str]:
    implied = {Suite.name} if args.chapters else set()
    for module in args.modules:
        if (package := module.partition(".")[0]) not in _PACKAGES:
            parser.error(f"--modules takes modules of {' and '.join(_PACKAGES)}, got {module}")
        implied.add(package)
    chosen = args.suites or implied or _SUITES
    if omitted := sorted(implied.difference(chosen)):
        parser.error(f"--suites leaves out {omitted[0]}, which --chapters or --modules asks for")
    return [name for name in _SUITES if name in chosen]


def _find(name: str, args: argparse.Namespace) -> Suite | Consumer:
    if name in CONSUMERS:
        return find_consumer(name, [m for m in args.modules if m.partition(".")[0] == name])
    suite = find_suite(args.suite)
    require_packages(suite)
    return suite


def _open_device(wanted: str | None) -> clxp.Device:
    try:
        return clxp.Device(wanted) if wanted else clxp.default_device()
    except (ValueError, RuntimeError) as error:
        raise SetupError(str(error)) from error


def _plan(args: argparse.Namespace, suites: list[Suite | Consumer], device: clxp.Device) -> Plan:
    settings = {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith("CLXP_") and name != "CLXP_CACHE_DIR"
    }
    if args.device:
        settings["CLXP_DEVICE"] = args.device
    return Plan(
        suites=suites,
        chapters=[name for name in args.chapters or CHAPTERS if name not in (args.without or ())],
        max_examples=args.max_examples,
        seed=args.seed,
        workers=args.workers,
        on_gpu=device.kind == "gpu",
        skipped_dtypes=[] if device.has_float64 else ["float64", "complex128"],
        settings=settings,
        pytest_arguments=args.pytest_arguments,
    )
