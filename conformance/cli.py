"""The command line, and the order of a run."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import clxp
from conformance.chapters import CHAPTERS
from conformance.record import write_json, write_junit
from conformance.run import Plan, run
from conformance.suite import DEFAULT_FOLDER, SetupError, Suite, find_suite, require_packages
from conformance.table import format_plan, format_results


def main(argv: Sequence[str] | None = None) -> int:
    """Run the suite. The exit status is 1 if the run is no success, and 2 if it cannot start."""
    args = _parse_arguments(list(sys.argv[1:] if argv is None else argv))
    try:
        suite = find_suite(args.suite)
        require_packages(suite, ["pytest-xdist"] if args.workers > 1 else [])
        device = _open_device(args.device)
    except SetupError as error:
        print(f"error: {error}\nSee docs/conformance.md.", file=sys.stderr)
        return 2

    plan = _plan(args, suite, device)
    title = format_plan(plan, device)
    print(title, file=sys.stderr, flush=True)
    results = run(plan)
    print(title, format_results(results), sep="\n\n")
    if args.json:
        write_json(args.json, results, plan, device)
    if args.junit:
        write_junit(args.junit, results)
    problem = results.problem(args.accept)
    if results.problem() and not problem:
        print("Every failure is one that --accept names, so the exit status is 0.")
    return 1 if problem else 0


def _parse_arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m conformance",
        usage="%(prog)s [options] [-- pytest arguments]",
        description="Run the official Array API test suite, array-api-tests, against clxp.",
        epilog=f"chapters: {', '.join(CHAPTERS)}.",
    )
    add = parser.add_argument
    add(
        "--suite",
        type=Path,
        metavar="FOLDER",
        help=f"the suite's checkout (default: ARRAY_API_TESTS_DIR, else {DEFAULT_FOLDER})",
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
    return args


def _open_device(wanted: str | None) -> clxp.Device:
    try:
        return clxp.Device(wanted) if wanted else clxp.default_device()
    except (ValueError, RuntimeError) as error:
        raise SetupError(str(error)) from error


def _plan(args: argparse.Namespace, suite: Suite, device: clxp.Device) -> Plan:
    settings = {
        name: value
        for name, value in sorted(os.environ.items())
        if name.startswith("CLXP_") and name != "CLXP_CACHE_DIR"
    }
    if args.device:
        settings["CLXP_DEVICE"] = args.device
    return Plan(
        suite=suite,
        chapters=[name for name in args.chapters or CHAPTERS if name not in (args.without or ())],
        max_examples=args.max_examples,
        seed=args.seed,
        workers=args.workers,
        skipped_dtypes=[] if device.has_float64 else ["float64", "complex128"],
        settings=settings,
        pytest_arguments=args.pytest_arguments,
    )
