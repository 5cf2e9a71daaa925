"""Every form on the porting page runs, and gives what pyopencl or NumPy gives."""

import ast
import re
from pathlib import Path
from typing import NamedTuple

import array_api_compat.numpy
import numpy as np
import pyopencl.array as cla
import pytest
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import clmath, clrandom, elementwise, reduction

import clxp

PAGE = (Path(__file__).parents[2] / "docs/start/porting.md").read_text(encoding="utf-8")
PYOPENCL_PART, DPCTL_PART = PAGE.split("\n## dpctl.tensor\n")
SETUP = "\n".join(re.findall(r"^```python\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
VARIABLES = ("h", "x", "y", "m", "z", "i", "k", "mask")

pytestmark = pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")


class Row(NamedTuple):
    there: str
    here: str


def rows_of(text):
    """Return a row for each line of the tables, or for each name that its `fn` stands for."""
    rows = []
    for line in re.findall(r"^\| `.*", text, re.MULTILINE):
        there, here, remark = re.fullmatch(r"\| `(.+?)` \| `(.+?)` \|(.*)\|", line).groups()
        names = re.findall("`(.+?)`", remark) if re.search(r"\bfn\b", there) else ["fn"]
        assert names, line
        rows += [Row(*(re.sub(r"\bfn\b", name, s) for s in (there, here))) for name in names]
    return rows


PYOPENCL_ROWS, DPCTL_ROWS = rows_of(PYOPENCL_PART), rows_of(DPCTL_PART)

# NumPy's answer, by the start of the row's first column. pyopencl's own call is not the oracle
# where it needs float64, is deprecated or broken, or is a scan or a sort, each of which takes
# seconds to compile.
ORACLES = {
    "cla.cumsum": "np.cumsum(x)",
    "cla.multi_take(": "[x[i], y[i]]",
    "cla.vec": "cltypes.make_float2(1, 2)",
    "clmath.bessel_jn": "special.jv(2, x).astype('f4'), special.yv(2, x).astype('f4')",
    "clmath.hankel_01": "[special.hankel1(n, x).astype('c8') for n in (0, 1)]",
    "clmath.nan": "np.full_like(x, np.nan)",
    "scan.InclusiveScanKernel": "np.cumsum(k)",
    "scan.ExclusiveScanKernel": "np.cumsum(k) - k",
    "scan.GenericScanKernel(..., scan_expr": "np.maximum.accumulate(y)",
    "scan.GenericScanKernel(..., is_segment": (
        "np.concat([np.cumsum(part) for part in np.split(x, np.flatnonzero(mask))])"
    ),
    "algorithm.copy_if": "np.extract(x > 1, x)",
    "algorithm.remove_if": "np.extract(x <= 1, x)",
    "algorithm.partition": "np.extract(x > 1, x), np.extract(x <= 1, x)",
    "algorithm.unique": "k[np.diff(k, prepend=-1) != 0]",
    "algorithm.RadixSort": "np.sort(k), np.concat([i[k == key] for key in range(4)])",
    "algorithm.KeyValueSorter": (
        "np.cumsum([0, *np.bincount(k)]), np.concat([i[k == key] for key in range(4)])"
    ),
    "algorithm.ListOfListsBuilder": "np.cumsum([0, *k]), np.repeat(np.arange(k.size), k)",
    "bitonic_sort.BitonicSort": "np.sort(m), np.argsort(m)",
    "dpt.rsqrt": "1 / np.sqrt(x)",
    "dpt.proj": "z",
    "dpt.cumulative_logsumexp": "np.logaddexp.accumulate(m, axis=1)",
    "dpt.logsumexp": "np.logaddexp.reduce(m, axis=1)",
    "dpt.reduce_hypot": "np.hypot.reduce(m, axis=1)",
    "dpt.asnumpy": "m",
    "dpt.from_numpy": "h, x",
    "dpt.top_k": "np.sort(m, None)[:-4:-1], np.argsort(m, None)[:-4:-1]",
    'dpt.take(x, 9 * i - 20, mode="wrap")': "x[[15, 0, 7, 15, -11, 15, -2, 15]]",
    'dpt.take(x, 9 * i - 20, mode="clip")': "np.take(x, 9 * i - 20, mode='clip')",
    "dpt.usm_ndarray((3,)": "x[1:7:2]",
    "x.usm_type": "'device', x",
    "m.T.strides": "(1, 4)",
}
# For a result that is not the same value in two libraries, what is true of it.
_POOL = "type(result) is type(clxp.memory_pool())"
_BUFFER = "cl.enqueue_copy(queue, a := np.empty_like(h), result) and (a == h).all()"
_EMPTY = "(result.shape, result.dtype, result.strides) == ((2, 3), np.float32, (4, 8))"
PROPERTIES = {
    "cla.Array": _EMPTY,
    "cla.empty(queue, (2, 3)": _EMPTY,
    "cla.empty_like": "(result.shape, result.dtype) == (x.shape, x.dtype)",
    "x.data": _BUFFER,
    "x.base_data": _BUFFER,
    "x.usm_data": _BUFFER,
    "x.allocator": f"{_POOL} and result.used_bytes >= x.nbytes",
    "x.safely_stringify_for_pudb": "result == 'float32 (16,)'",
    "tools.MemoryPool": f"{_POOL} and 'device memory' in repr(result)",
    "tools.SVMPool": f"{_POOL} and 'shared memory' in repr(result)",
    "pool.active_bytes": "x.nbytes <= result[0] <= result[1] - 2**20",
    "pool.free_held": "clxp.memory_pool().held_bytes <= held_before - 2**20",
    "pool.stop_holding": "result.limit == 2**20",
    "pool.allocate": "isinstance(result, cl.MemoryObjectHolder) and result.size >= 64",
    "dpt.__array_api_version__": "result[0] == '2025.12' and x.device in result[1]",
    "dpt.set_print_options": "result['precision'] == 8",
    "with dpt.print_options": "text == np.array2string(h, precision=2)",
    "dpt.usm_ndarray_str": "result[0] == str(h) and result[1].startswith('Array([2.9')",
    "isinstance(x, dpt.usm_ndarray)": "result is True",
    "dpt.usm_ndarray((2, 3)": "(result.shape, result.usm_type) == ((2, 3), 'shared')",
    "x.flags.writable = False": "not result.flags.writeable and result.tolist() == h.tolist()",
    "x.flags.writable": "result is True",
    "x.sycl_queue": "result == (queue, ctx, queue.device)",
    "dpt.Device.create_device": "result == x.device",
    "x.device.wait": "all(e.command_execution_status == 0 for e in queued_before)",
    "x.device.print_device_info": "result[0] == queue.device.name.strip() and result[1]",
    "dpt.sycl_device_to_dldevice": "len(result) == 2 and result[0] in (1, 4)",
    "dpt.dldevice_to_sycl_device": "x.device in result",
}


def entry(table, row):
    return next((code for start, code in table.items() if row.there.startswith(start)), None)


def run(code, namespace):
    """Run statements, and return the value of the last one if it is an expression."""
    body = ast.parse(code).body
    last = body.pop().value if isinstance(body[-1], ast.Expr) else ast.parse("None").body[0].value
    exec(compile(ast.Module(body, []), "<row>", "exec"), namespace)
    return eval(compile(ast.Expression(last), "<row>", "eval"), namespace)


def on_host(value):
    if isinstance(value, tuple | list):
        return [on_host(part) for part in value]
    if isinstance(value, cla.Array):
        return value.get()
    return clxp.asnumpy(value) if isinstance(value, clxp.Array) else value


def outcome(code, namespace):
    """Return the value of `code`, and then the variables, which it may have written to."""
    return on_host([run(code, namespace), *(namespace[name] for name in VARIABLES)])


def assert_agree(got, want):
    if isinstance(want, list):
        for got_part, want_part in zip(got, want, strict=True):
            assert_agree(got_part, want_part)
    elif not isinstance(want, np.ndarray | np.generic | float):
        assert got == want
    elif (want := np.asarray(want)).dtype.kind in "fc":
        assert np.shape(got) == want.shape
        assert isinstance(got, float) or got.dtype == want.dtype
        assert_allclose(got, want, rtol=1e-5, atol=1e-6)
    else:  # pyopencl's truth values are int8, and its sums keep their width
        assert np.shape(got) == want.shape and np.asarray(got).dtype.kind not in "fc"
        assert_array_equal(got, want)


@pytest.fixture
def here():
    namespace = {}
    exec(SETUP, namespace)
    return namespace


def with_copies(here, convert, **modules):
    arrays = {name: convert(clxp.asnumpy(here[name])) for name in (*VARIABLES[1:], "out")}
    return here | arrays | {"h": here["h"].copy()} | modules


def in_numpy(here):
    return with_copies(here, np.asarray, clxp=array_api_compat.numpy, special=scipy.special)


def in_pyopencl(here):
    modules = {m.__name__.rpartition(".")[2]: m for m in (clmath, clrandom, elementwise, reduction)}
    rng = clrandom.PhiloxGenerator(here["ctx"], seed=1)
    return with_copies(
        here, lambda a: cla.to_device(here["queue"], a), cla=cla, clxp=None, rng=rng, **modules
    )


def check_row(row, here, code, namespace):
    """Compare the row's form with `code` in `namespace`, unless a table above has an entry."""
    if claim := entry(PROPERTIES, row):
        clxp.asarray(np.zeros(2**20, np.uint8)).finish()  # leaves an idle block in the pool
        here["held_before"] = clxp.memory_pool().held_bytes
        here["queued_before"] = (here["x"] + 1).events
        here["result"] = run(row.here, here)
        assert eval(claim, here)
        return
    if oracle := entry(ORACLES, row):
        code, namespace = oracle, in_numpy(here)
    with np.errstate(invalid="ignore"):
        want = outcome(code, namespace)
    got = outcome(row.here, here)
    if re.search(r"rng\b", row.here):
        assert (got[0].shape, got[0].dtype) == (want[0].shape, want[0].dtype)
        assert scipy.stats.ks_2samp(got[0], want[0], method="asymp").pvalue > 1e-8
    else:
        assert_agree(got, want)


@pytest.mark.parametrize("row", PYOPENCL_ROWS, ids=lambda row: row.there)
def test_pyopencl_row(row, here):
    check_row(row, here, row.there, in_pyopencl(here))


@pytest.mark.parametrize("row", DPCTL_ROWS, ids=lambda row: row.there)
def test_dpctl_row(row, here):
    with clxp.printoptions():  # One row sets them.
        check_row(row, here, row.here, in_numpy(here))


def test_no_line_of_a_table_escapes():
    titles = ("| pyopencl", "| dpctl.tensor |", "| --- |", "| `")
    assert [s for s in PAGE.splitlines() if s.startswith("|") and not s.startswith(titles)] == []


def test_every_expectation_belongs_to_a_row():
    calls = [row.there for row in PYOPENCL_ROWS + DPCTL_ROWS]
    assert [s for s in ORACLES | PROPERTIES if not any(c.startswith(s) for c in calls)] == []


def lacking_a_row(names, owner):
    used = set(re.findall(rf"\b(?:{owner})\.(\w+)", " ".join(row.there for row in PYOPENCL_ROWS)))
    return {name for name in names if not name.startswith("_")} - used


@pytest.mark.parametrize(("module", "alias"), [(cla, "cla"), (clmath, "clmath")])
def test_every_public_name_of_pyopencl_has_a_row(module, alias):
    own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__]
    excused = re.search(r"other names have nothing to port.*?\n\n", PAGE, re.DOTALL)[0]
    missing = lacking_a_row([*own, *getattr(module, "__all__", [])], alias)
    assert missing <= set(re.findall("`(.+?)`", excused))


def test_every_member_of_a_pyopencl_array_has_a_row(here):
    members = dir(in_pyopencl(here)["x"])
    assert lacking_a_row(members, r"[xymzk](?:\[2:\]|\))?") == set()
