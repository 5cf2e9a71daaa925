"""Random programs agree with NumPy, and the fuzzer notices when clxp is broken on purpose."""

import math
from itertools import islice
from unittest import mock

import numpy as np
import pytest

import clxp
from clxp._codegen import program
from clxp._codegen.operations import Loop
from clxp._planner.signature import Signature
from clxp._runtime.backend import Backend
from dev.fuzz import cli
from dev.fuzz.loops import campaign
from dev.fuzz.loops.reference import numpy_reads
from dev.fuzz.loops.source import load
from dev.fuzz.loops.trial import Trials as LoopTrials
from dev.fuzz.loops.writer import write_program
from dev.fuzz.pairs import MismatchError
from dev.fuzz.shrink import shrink
from dev.fuzz.trial import Trials

pytestmark = pytest.mark.skipif(
    "cl_khr_fp64" not in clxp.default_device().queue.device.extensions,
    reason="the fuzzer follows NumPy's promotion to float64",
)

# Each dtype has generic kernels of its own to compile.
DTYPES = ["int64", "float64"]


@pytest.fixture(scope="module")
def trials():
    return Trials(DTYPES)


@pytest.mark.parametrize("first", range(0, 300, 25))
def test_programs_agree_with_numpy(trials, first):
    for seed in range(first, first + 25):
        failure = trials.run(seed, thorough=False)
        assert failure is None, shrink(trials, failure).script()


@pytest.mark.parametrize("seed", range(1000, 1003))
def test_compiled_programs_have_the_same_bits(trials, seed):
    failure = trials.run(seed, thorough=True, large=seed == 1000)
    assert failure is None, failure.script()


def mismatches(trials):
    failures = (trials.run(seed, thorough=False) for seed in range(300))
    return (f for f in failures if f and isinstance(f.error, MismatchError))


def first_mismatch(trials):
    return next(mismatches(trials), None)


def test_a_planner_that_forgets_readers_is_caught_and_shrunk(monkeypatch):
    monkeypatch.setattr("clxp._core.known._IN_A_LIST", 1 << 30)
    trials = Trials(DTYPES)
    # Which program fails first depends on the kernels that are built by then.
    pairs = [(found, shrink(trials, found)) for found in islice(mismatches(trials), 3)]
    failure, short = min(pairs, key=lambda pair: len(pair[1].lines))
    assert len(short.lines) < min(len(failure.lines), 8)
    assert isinstance(trials.check(short.lines, thorough=False).error, MismatchError)
    monkeypatch.undo()
    assert Trials(DTYPES).check(short.lines, thorough=False) is None
    exec(short.script(), {})


def test_a_loop_that_drops_its_tail_is_caught(monkeypatch):
    whole, tail_dropped = "next < right;", "next == left || next + WIDTH <= right;"
    source = program.cl_file

    def broken(name):
        return (
            source(name).replace(whole, tail_dropped)
            if name == "_codegen/map_cpu.cl"
            else source(name)
        )

    assert broken("_codegen/map_cpu.cl") != source("_codegen/map_cpu.cl")
    monkeypatch.setenv("CLXP_KERNEL_STYLE", "cpu")
    monkeypatch.setattr(program, "cl_file", broken)
    assert first_mismatch(Trials(DTYPES))


def test_a_cache_key_that_leaves_out_the_operation_is_caught(monkeypatch):
    def blurred(key):
        if type(key) is Signature and type(loop := key.operation) is Loop and loop.has_family:
            return loop.inputs, key.type, key.readings
        return tuple(map(blurred, key)) if isinstance(key, tuple) else key

    class Plans(dict):
        def get(self, key):
            return super().get(blurred(key))

        def __setitem__(self, key, plan):
            super().__setitem__(blurred(key), plan)

    def init(backend, *args, init=Backend.__init__):
        init(backend, *args)
        backend.plans = Plans()

    monkeypatch.setattr(Backend, "__init__", init)
    assert first_mismatch(Trials(DTYPES))


def test_the_command_reports_what_it_ran(capfd):
    assert cli.main(["--programs", "3", "--compile-every", "0", "--dtypes", "int64"]) == 0
    assert "3 programs" in capfd.readouterr().err
    with pytest.raises(SystemExit):
        cli.main(["--dtypes", "int7"])
    assert "no dtype int7" in capfd.readouterr().err


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_a_quarter_of_the_compiled_programs_are_large(monkeypatch, workers):
    run = mock.Mock(return_value=None)
    monkeypatch.setattr(cli, "Trials", lambda dtypes: mock.Mock(run=run))
    monkeypatch.setattr(cli, "gc", mock.Mock())
    options = cli._parser().parse_args(["--programs", "1600", "--workers", str(workers)])
    for worker in range(workers):
        cli._work(options, worker, math.inf)
    large = [call.kwargs["large"] for call in run.call_args_list if call.kwargs["thorough"]]
    assert (len(large), sum(large)) == (16, 4)


LOOP = """
def program(xp, read):
    u = xp.asarray(data(2, (9,), "float64"))
    other = xp.asarray(data(8, (9,), "float64"))
    for i in range(12):
        other[0] = 1.5
        u[1:-1] = xp.roll(u, 1)[2:] * 0.5
    read(other)
    read(u)
"""


def test_programs_with_loops_agree_with_numpy(capfd):
    arguments = ["--loops", "--programs", "3", "--seed", "1", "--dtypes", "float64"]
    assert cli.main(arguments) == 0, capfd.readouterr().out
    assert "3 programs with loops" in capfd.readouterr().err


def test_a_seed_gives_one_valid_program_with_a_loop(capsys):
    sources = [write_program(seed) for seed in range(60)]
    sizes = [max(read.values.size for read in numpy_reads(load(text))) for text in sources]
    assert min(sizes) < 100 < 2**16 < max(sizes)
    assert cli.main(["--loops", "--show", "--seed", "7"]) == 0
    assert sources[7] in capsys.readouterr().out


def test_the_reference_reads_an_overlapping_source_first():
    def program(xp, read):
        x = xp.arange(9)
        x[::2] = x[1:6]
        read(x)

    assert numpy_reads(program)[0].values.tolist() == [1, 1, 2, 3, 3, 5, 4, 7, 5]


def test_a_wrong_answer_in_a_loop_is_caught_and_shrunk(monkeypatch, capsys):
    monkeypatch.setattr(campaign, "write_program", lambda seed, dtypes: LOOP)
    with mock.patch.object(clxp, "roll", lambda x, shift, roll=clxp.roll: roll(x, -shift)):
        assert campaign.check_seed(5, cli._parser().parse_args(["--loops"]))["failed"] == 1
        script = capsys.readouterr().out
        assert script.startswith("# Seed 5, with CLXP_FUSION=never")
        assert "range(1)" in script
        assert "other" not in script
        with pytest.raises(AssertionError, match="CLXP_FUSION=never"):
            exec(script, {})
    exec(script, {})


@pytest.mark.parametrize("exact", [True, False])
def test_one_bit_that_fusion_changes_is_caught(monkeypatch, exact):
    trials = LoopTrials(["always"], "auto")

    def program(xp, read):
        read(xp.asarray([1.0, 2.0]), exact=exact)

    def download(x, asnumpy=clxp.asnumpy):
        return asnumpy(x) if x.device is trials._eager else np.nextafter(asnumpy(x), 2)

    assert trials.check(program) is None
    monkeypatch.setattr(clxp, "asnumpy", download)
    failure = trials.check(program)
    assert (failure.mode, type(failure.error)) == ("always", MismatchError)
