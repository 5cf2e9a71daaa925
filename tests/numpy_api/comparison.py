"""One call, made with NumPy and with clxp, and all that must agree afterwards."""

import functools
import itertools
import warnings

import numpy as np

import clxp as xp
from tests.numpy_api import rules
from tests.numpy_api.arguments import OUT, Operand, Text
from tests.support import HAS_FLOAT64, LAYOUTS, laid_out_with_bases, narrow

# Accuracy has tests of its own. These only tell a rounding from a wrong formula.
TOLERANCES = {2: 1e-2, 4: 1e-4, 8: 1e-11}


def mapped(function, value):
    if isinstance(value, dict):
        return {name: mapped(function, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return (tuple if type(value) is tuple else list)(mapped(function, v) for v in value)
    return function(value)


def leaves(value):
    found = []
    mapped(found.append, value)
    return found


def find(namespace, name):
    if name.startswith("Array."):
        return lambda a, *args, **options: getattr(a, name[6:])(*args, **options)
    return functools.reduce(getattr, name.split("."), namespace)


def attempt(function, args, options):
    try:
        return function(*args, **options)
    except Exception as error:
        return error


def built_in_type(error):
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def downloaded(value):
    return mapped(lambda x: xp.asnumpy(x) if isinstance(x, xp.Array) else x, value)


class Case:
    def __init__(self, name, args, options):
        self.name, self.args, self.options = name, args, options
        self.function = name.removeprefix("Array.")
        self.is_ufunc = isinstance(getattr(np, name.split(".")[0], None), np.ufunc)
        self.bases = []

    def __repr__(self):
        options = [f"{name}={value!r}" for name, value in self.options.items()]
        return f"{self.name}({', '.join([*map(repr, self.args), *options])})"

    @property
    def operands(self):
        return [a for a in leaves([self.args, self.options]) if isinstance(a, Operand)]

    @property
    def arrays(self):
        return [operand.values for operand in self.operands]

    @property
    def dtypes(self):
        """Those of the arrays and of the numbers, and those that are asked for."""
        given = [*self.arrays, *leaves([self.args, self.options])]
        numbers = np.ndarray | np.generic | int | float | complex
        found = [np.asarray(a).dtype for a in given if isinstance(a, numbers)]
        return found + [
            np.dtype(asked) for asked in [self.options.get("dtype")] if asked is not None
        ]

    def _made(self):
        """Return the arguments and options for NumPy, and those for clxp."""
        self.bases, made = [], {}
        for operand in {id(operand): operand for operand in self.operands}.values():
            a = operand.values
            if operand.form in ("list", "numpy"):
                made[id(operand)] = [
                    a.tolist() if operand.form == "list" else a.copy() for _ in "ab"
                ]
            elif operand.form == "read-only":
                self.bases.append(pair := (a.copy(), xp.asarray(a)))
                made[id(operand)] = (
                    np.broadcast_to(pair[0], a.shape),
                    xp.broadcast_to(pair[1], a.shape),
                )
            elif operand.form == "pending":
                self.bases.append(
                    pair := (a.copy(), xp.asarray(xp.where(True, xp.asarray(a), a.dtype.type(0))))
                )
                made[id(operand)] = pair
            else:
                *made[id(operand)], host_base, base = laid_out_with_bases(a, operand.form)
                self.bases.append((host_base, base))

        def side(k, value):
            if isinstance(value, Operand):
                return made[id(value)][k]
            return value.open() if isinstance(value, Text) else value

        return [mapped(functools.partial(side, k), [self.args, self.options]) for k in (0, 1)]

    def _choose_out(self, d, oracle):
        """Give `out` the shape of NumPy's result, and mostly its dtype."""
        if self.options.get("out") != OUT:
            if isinstance(oracle, np.ufunc):
                self.options.pop("where", None)
            return
        del self.options["out"]
        want = attempt(oracle, *self._made()[0])
        if isinstance(want, Exception):
            return
        outs = []
        for a in map(np.asarray, want if isinstance(want, tuple) else [want]):
            wider = not d.plain and d.chance(0.2) and a.dtype.kind == "f"
            dtype = narrow("f8" if wider else a.dtype)
            outs.append(d.operand(d.values(a.shape, dtype, finite=True), host=False))
        for given in self.operands[:1] * (self.is_ufunc and "." not in self.name and d.chance(0.3)):
            is_like = (given.values.shape, given.values.dtype) == (a.shape, dtype)
            outs[0] = given if is_like and given.form in LAYOUTS and len(outs) == 1 else outs[0]
        self.options["out"] = tuple(outs) if isinstance(want, tuple) else outs[0]

    def check(self, d):
        """Compare all that the call does. Return whether NumPy had an answer."""
        oracle = rules.oracle(self.name, find(np, self.name))
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            self._choose_out(d, oracle)
            theirs, ours = self._made()
            want = attempt(oracle, *theirs)
            got = attempt(find(xp, self.name), *ours)
            if isinstance(want, Exception) or isinstance(got, Exception):
                self._check_errors(got, want)
                return False
            if self.name == "Array.partition":
                got, want, self.bases = ours[0][0], theirs[0][0], []
            if "out" in self.options:
                outs = zip(leaves(got), leaves(ours[1]["out"]), strict=True)
                assert all(a is b for a, b in outs), "the result is not out"
            self._check_kinds(got, want)
            if rules.has_other_values(self):
                return True
            self._check_result(downloaded(got), downloaded(want))
            for host_base, base in self.bases:
                self._check_values(xp.asnumpy(base), host_base, "an argument afterwards")
        return True

    @np.errstate(all="ignore")
    def check_spellings(self, d):
        """Give clxp's arrays to both libraries' functions. Return whether they had an answer."""
        outcomes = []
        with warnings.catch_warnings(action="ignore"):
            self._choose_out(d, rules.oracle(self.name, find(np, self.name)))
            for module in (np, xp):
                found = attempt(find(module, self.name), *self._made()[1])
                found = built_in_type(found) if isinstance(found, Exception) else found
                outcomes.append(leaves([found, [base for _, base in self.bases]]))
        if not self.bases:
            return False
        for x, y in zip(*outcomes, strict=True):
            assert type(x) is type(y), f"NumPy's gives {x!r}, and clxp's {y!r}"
            if isinstance(x, xp.Array):
                assert (x.shape, x.dtype) == (y.shape, y.dtype)
                if not rules.has_other_values(self):
                    self._check_values(xp.asnumpy(x), xp.asnumpy(y), "NumPy's result")
            else:
                assert x == y
        return not isinstance(found, type)

    def _check_errors(self, got, want):
        if not isinstance(want, Exception):
            if not rules.may_refuse(self, got):
                raise got
        elif not rules.may_differ(self, want):
            assert isinstance(got, Exception), f"no error, where NumPy raises {want!r}"
            if any(a.form == "read-only" for a in self.operands) and "read-only" in str(got):
                return
            errors = itertools.chain([want], self._other_errors())
            is_right = any(isinstance(got, built_in_type(error)) for error in errors)
            assert is_right, f"{got!r}, where NumPy raises {want!r}"

    def _other_errors(self):
        """A call with two faults may report either, so ask NumPy again with one of them mended."""
        args, options = self._made()[0]
        args = [
            np.asarray(a) if isinstance(b, Operand) else a
            for a, b in zip(args, self.args, strict=True)
        ]
        mendings = [lambda a: a, np.ones_like, lambda a: a.astype("f8"), lambda a: a.astype("i8")]
        mendings.append(lambda a: np.ones([n or 1 for n in a.shape or [1]], a.dtype))
        for mend, kept in itertools.product(mendings, [options, {}]):
            given = mapped(lambda a, mend=mend: mend(a) if type(a) is np.ndarray else a, args)
            if isinstance(error := attempt(find(np, self.name), given, kept), Exception):
                yield error

    def _check_kinds(self, got, want):
        if isinstance(want, list | tuple):
            assert isinstance(got, list | tuple), f"got a {type(got).__name__}"
            assert getattr(got, "_fields", None) == getattr(want, "_fields", None), "fields"
        ours, theirs = leaves(got), leaves(want)
        assert len(ours) == len(theirs), f"got {len(ours)} results, want {len(theirs)}"
        for x, a in zip(ours, theirs, strict=True):
            if isinstance(a, np.ndarray | np.generic):
                self._check_array(x, a)

    def _check_result(self, got, want):
        if invariant := rules.INVARIANTS.get(self.function):
            got, want = invariant(self, got), invariant(self, want)
        for x, a in zip(leaves(got), leaves(want), strict=True):
            if isinstance(a, np.ndarray | np.generic | float | complex):
                self._check_values(np.asarray(x), np.asarray(a), "the result")
            elif self.function == "result_type" and self.bases:
                assert x == narrow(a), f"got {x!r}, want {narrow(a)!r}"
            else:
                assert x == a, f"got {x!r}, want {a!r}"

    def _check_array(self, x, a):
        may_be_number = not self.bases or self.function == "polyfit"
        on_numbers = may_be_number and not a.ndim and isinstance(x, np.generic | np.ndarray)
        assert on_numbers or isinstance(x, xp.Array), f"got a {type(x).__name__}"
        assert x.shape == a.shape, f"got shape {x.shape}, want {a.shape}"
        fits = x.dtype == a.dtype or rules.dtype_is_allowed(self, x.dtype, a.dtype)
        assert fits, f"got {x.dtype}, want {a.dtype}"
        if isinstance(a, np.ndarray) and a.size and x.flags.writeable:
            for host_base, base in self.bases:
                is_view = np.shares_memory(a, host_base) and self.name not in rules.ALWAYS_NEW
                assert xp.shares_memory(x, base) == is_view, f"NumPy's is a view: {is_view}"

    def _check_values(self, got, want, what):
        if want.dtype.kind in "fc":
            floats = [t for t in (got.dtype, want.dtype, *self.dtypes) if t.kind in "fc"]
            size = min(8 if HAS_FLOAT64 else 4, *[np.finfo(t).dtype.itemsize for t in floats])
            if self.is_ufunc:
                # Short integers are computed in short floats, whatever `out` holds.
                size = min([size, *[2 * t.itemsize for t in self.dtypes if t.kind in "biu"]])
            narrower = min(got.dtype, want.dtype, key=lambda t: np.finfo(t).bits)
            if got.dtype.kind == want.dtype.kind:
                got, want = got.astype(narrower), want.astype(narrower)
            scale = max(1, abs(want[np.isfinite(want)]).max(initial=0))
            right = (abs(got - want) <= TOLERANCES[size] * scale) | (got == want)
            right |= np.isnan(got) & np.isnan(want)
            if want.dtype.kind == "c":
                # Which parts of a complex infinity are NaN goes with the order of the arithmetic.
                right |= ~np.isfinite(got) & ~np.isfinite(want)
        else:
            right = got == want
        assert np.all(right), f"{what} is {got.tolist()}, want {want.tolist()}"
