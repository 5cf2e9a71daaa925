"""Each function that clxp shares with NumPy does what NumPy's does, on seeded random calls.

NUMPY_API_DRAWS=200 makes that many calls of each, over all dtypes.
"""

import inspect
import os
import zlib
from pathlib import Path

import numpy as np
import pytest

import clxp as xp
from tests.numpy_api import rules, table
from tests.numpy_api.arguments import Draw, Operand
from tests.numpy_api.comparison import Case, find

PLAIN_DRAWS = 3
DRAWS = int(os.environ.get("NUMPY_API_DRAWS", PLAIN_DRAWS))


def by_name(lines):
    return {name: call for names, call in lines.items() for name in names.split()}


def shared(prefix, ours, theirs):
    """Return the callables that both have, but for scalar types and what clxp takes from NumPy."""
    pairs = {n: (getattr(ours, n), getattr(theirs, n, None)) for n in dir(ours) if n[0] != "_"}
    return {
        prefix + name: (own, model)
        for name, (own, model) in pairs.items()
        if callable(own) and callable(model) and own is not model
        if not (isinstance(model, type) and issubclass(model, np.generic))
    }


SHARED = shared("", xp, np) | shared("Array.", xp.Array, np.ndarray)
for module in ("linalg", "fft", "emath", "lib.stride_tricks"):
    SHARED |= shared(f"{module}.", find(xp, module), find(np, module))
SHARED |= shared("add.", xp.add, np.add)

UFUNCS = {name: model for name, (_, model) in SHARED.items() if isinstance(model, np.ufunc)}
FOLDING = sorted(
    {f.__name__ for f in UFUNCS.values() if (f.nin, f.nout, f.signature) == (2, 1, None)}
)
FOLDING.remove("ldexp")  # Its operands have no common dtype.
CALLS = {name: table.UNARY if f.nin == 1 else table.BINARY for name, f in UFUNCS.items()}
CALLS |= by_name(table.FUNCTIONS)
CALLS |= {name: CALLS[name[6:]] for name in SHARED if name[:6] == "Array." and name[6:] in CALLS}
CALLS |= {f"Array.{name}": call for name, call in by_name(table.METHODS).items()}
CALLS |= {f"add.{name}": call for name, call in table.UFUNC_METHODS.items()}
ELSEWHERE = " ".join(table.ELSEWHERE.values()).split()
REMOVED = [name for name in ["row_stack"] if not hasattr(np, name)]  # In NumPy 2.5
CALLS = {name: call for name, call in CALLS.items() if name not in ELSEWHERE + REMOVED}


def drawn(name, number):
    """Return one call of the function `name`, and the choices that made it."""
    d = Draw(np.random.default_rng([zlib.crc32(name.encode()), number]), number < PLAIN_DRAWS)
    args, options = CALLS[name].draw(d)
    if name.startswith("add.") and not d.plain:
        name = d.pick(FOLDING) + name[3:]
    if name.startswith("Array.") and args[0].form in ("list", "numpy"):
        args[0] = Operand(args[0].values, "C")
    return Case(name, args, options), d


def is_dispatched(name):
    """Tell whether NumPy's function of that name hands clxp's arrays to clxp."""
    return isinstance(find(np, name), type(np.sum) | np.ufunc) or name.startswith("add.")


@pytest.mark.parametrize("name", sorted(CALLS))
def test_function_does_what_numpys_does(name, few_compiles):
    for number in range(DRAWS):
        case, d = drawn(name, number)
        try:
            case.check(d)
        except Exception as error:
            raise AssertionError(f"draw {number}: {case}") from error


@pytest.mark.parametrize("name", sorted(filter(is_dispatched, CALLS)))
def test_numpys_function_gives_what_clxps_does(name, few_compiles):
    # These are draws of the test above, so they need no other kernels.
    for number in range(PLAIN_DRAWS):
        case, d = drawn(name, number)
        try:
            if case.check_spellings(d):
                return
        except Exception as error:
            raise AssertionError(f"draw {number}: {case}") from error


def test_each_shared_callable_is_in_a_table():
    assert sorted(SHARED.keys() - CALLS.keys() - set(ELSEWHERE)) == []
    assert all((Path(__file__).parents[2] / path).exists() for path in table.ELSEWHERE)


def signature_faults(own, model, lacking):
    try:
        theirs = inspect.signature(model).parameters.values()
    except ValueError:
        return
    ours = inspect.signature(own).parameters
    kinds = [p.kind for p in ours.values()]
    positional = [p.name for p in ours.values() if p.kind <= p.POSITIONAL_OR_KEYWORD]
    for k, p in enumerate(theirs):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) or p.name in ("self", *lacking):
            continue
        if p.kind != p.POSITIONAL_ONLY:
            is_named = p.name in ours and ours[p.name].kind != p.POSITIONAL_ONLY
            if not is_named and p.VAR_KEYWORD not in kinds:
                yield f"{p.name} by name"
        if p.kind != p.KEYWORD_ONLY and p.VAR_POSITIONAL not in kinds:
            is_elsewhere = p.name in positional and positional.index(p.name) != k
            if k >= len(positional) or is_elsewhere:
                yield f"{p.name} at position {k}"


def test_each_parameter_of_numpys_is_accepted_in_its_place():
    # The keywords of ufuncs are written once, and the table draws them.
    pairs = {name: pair for name, pair in SHARED.items() if name not in UFUNCS}
    faults = {
        name: [*signature_faults(*pair, rules.LACKING.get(name, ()))]
        for name, pair in pairs.items()
    }
    assert {name: found for name, found in faults.items() if found} == {}
