"""Run the examples in NumPy's docstrings with clxp as `np`, and count the lines that agree.

A line counts if NumPy gives it the same numeric value twice. It agrees if clxp gives that shape and
those values, and keeps arrays off the host. Naming functions prints their lines that do not.
"""

from __future__ import annotations

import argparse
import contextlib
import doctest
import inspect
import io
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from types import ModuleType
from typing import Any, Final, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import clxp

_Value: TypeAlias = "list[NDArray[Any]] | Exception | None"

#: What a device array is not for, and what has no fixed value.
_OUT_OF_SCOPE: Final = re.compile(
    r"plt|matplotlib|random|rng|empty|np\.ma\b|matrix\(|bmat|datetime|timedelta|busday|object|"
    r"longdouble|float128|poly1d|nditer|nested_iters|ndarray\(|\brec\b|recarray|bufsize|"
    r"import (?!numpy as np|linalg)"
)
_SPACES: Final = {"": np, "linalg.": np.linalg, "fft.": np.fft, "ndarray.": np.ndarray}


class Line(NamedTuple):
    name: str
    source: str
    verdict: Literal["agree", "differ", "raise"]
    got: _Value
    want: _Value


def _numeric(value: Any) -> list[NDArray[Any]] | None:
    """Return the value as host arrays, or None if it is not made of numbers."""
    if isinstance(value, tuple | list) and value:
        parts = [_numeric(part) for part in value]
        return None if None in parts else [a for part in parts for a in part or ()]
    if isinstance(value, clxp.Array):
        return [clxp.asnumpy(value)]
    if type(value) is np.ndarray or isinstance(value, int | float | complex | np.generic):
        return [np.array(value)] if np.asarray(value).dtype.kind in "biufc" else None
    return None


def _is_on_host(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_is_on_host, value))
    return isinstance(value, np.ndarray)


def _run_line(module: ModuleType, line: str, names: dict[str, Any]) -> Any:
    if line.startswith("import numpy as np"):
        return None
    if line.startswith("from numpy import linalg"):
        names[line.split()[-1]] = module.linalg
        return None
    try:
        code = compile(line, "<example>", "eval")
    except SyntaxError:
        code = compile(line, "<example>", "exec")
    value = eval(code, names)
    if module is not np and _is_on_host(value):
        raise TypeError("the result is a NumPy array")
    return value


def _run(module: ModuleType, lines: Sequence[str]) -> list[_Value]:
    names = {"np": module}
    values: list[_Value] = []
    for line in lines:
        try:
            values.append(_numeric(_run_line(module, line, names)))
        except Exception as error:
            values.append(error)
    return values


def _agree(got: _Value, want: list[NDArray[Any]]) -> bool:
    return (
        isinstance(got, list)
        and len(got) == len(want)
        and all(
            a.shape == b.shape and np.allclose(a, b, 1e-5, 1e-8, equal_nan=True)
            for a, b in zip(got, want, strict=True)
        )
    )


def _examples() -> Iterator[tuple[str, list[str]]]:
    seen = set()
    for prefix, space in _SPACES.items():
        for name in sorted(getattr(space, "__all__", dir(space))):
            value = getattr(space, name)
            text = value.__doc__ or ""
            if name.startswith("_") or text in seen or inspect.ismodule(value):
                continue
            seen.add(text)
            lines = [example.source for example in doctest.DocTestParser().get_examples(text)]
            stop = next((k for k, line in enumerate(lines) if _OUT_OF_SCOPE.search(line)), None)
            yield prefix + name, lines[:stop]


def _compared(name: str, lines: list[str]) -> Iterator[Line]:
    quiet = contextlib.redirect_stdout(io.StringIO())
    with quiet, np.printoptions(), clxp.printoptions(), np.errstate():
        runs = [_run(module, lines) for module in (np, np, clxp)]
    for source, want, again, got in zip(lines, *runs, strict=True):
        if isinstance(want, list) and _agree(again, want):
            wrong: Any = "raise" if isinstance(got, Exception) else "differ"
            yield Line(name, source.strip(), "agree" if _agree(got, want) else wrong, got, want)


def compared(chosen: Collection[str] = ()) -> list[Line]:
    """Return each line that counts, of the chosen functions or of all."""
    quiet = warnings.catch_warnings(action="ignore")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), quiet:
        examples = [example for example in _examples() if not chosen or example[0] in chosen]
        return [line for example in examples for line in _compared(*example)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m dev.numpy_examples", description=__doc__)
    parser.add_argument("names", nargs="*", help="functions, such as pad or linalg.norm")
    parser.add_argument("--all", action="store_true", help="print every line that does not agree")
    arguments = parser.parse_args()
    lines = compared(arguments.names)
    short = [line for line in lines if line.verdict != "agree"]
    for line in short if arguments.names or arguments.all else ():
        print(f"{line.name}: {line.source}\n    {line.got!r}, not {line.want!r}")
    by_name, tally = Counter(line.name for line in short), Counter(line.verdict for line in lines)
    print("fall short:", *(f"{name}({count})" for name, count in by_name.most_common()))
    print(
        f"{tally['agree']} of {len(lines)} agree ({tally['agree'] / len(lines):.1%}), "
        f"{tally['differ']} differ, {tally['raise']} raise"
    )


if __name__ == "__main__":
    main()
