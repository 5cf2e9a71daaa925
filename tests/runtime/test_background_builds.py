"""Programs are built on other threads, several at once, while generic kernels do the work."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import clxp as xp
from clxp._planner import tiers
from clxp._runtime import programs, releasing, workers
from clxp._runtime.lock import LOCK
from clxp._runtime.programs import BuildError, Compiler, ReleasableProgram
from tests.conftest import new_device
from tests.support import check

A = np.random.default_rng(0).random((512, 256), "float32")
PATIENCE = 20


class Builds:
    """Opens devices on one empty cache, and holds up their compiles."""

    def __init__(self, folder):
        self.folder, self.workers, self.sources = folder, workers.Workers(16), []
        self.finished, self.arrived = 0, threading.Condition()
        self.is_free = lambda source: True

    def device(self, fusion="auto", **settings):
        device = new_device(CLXP_FUSION=fusion, CLXP_CACHE_DIR=str(self.folder), **settings)
        device._backend.compiler.workers = self.workers
        return device

    def compile(self, source):
        assert threading.current_thread().name == "clxp build" and not LOCK.is_owned()
        with self.arrived:
            self.sources.append(source)
            self.arrived.notify_all()
            assert self.arrived.wait_for(lambda: self.is_free(source), PATIENCE)
            self.finished += 1

    @contextmanager
    def held(self, until=lambda source: False):
        self.sources, self.finished, self.is_free = [], 0, until
        try:
            yield
        finally:
            with self.arrived:
                self.is_free = lambda source: True
                self.arrived.notify_all()
            self.workers.finish()


@pytest.fixture
def builds(monkeypatch, tmp_path):
    xp.default_device()
    own, build = Builds(tmp_path), Compiler.build

    def noted_build(compiler, source):
        if not compiler.is_cached(source):
            own.compile(source)
        return build(compiler, source)

    monkeypatch.setattr(Compiler, "build", noted_build)
    yield own
    own.workers.finish()


def chain(x):
    return xp.asnumpy((x * 3 + 1) / (x + 2) - x)


def three_kernels(x):
    return xp.asnumpy(xp.sum(x - xp.max(x - xp.min(x)), axis=0))


def smoothed(x):
    u = x * 1
    for _ in range(12):
        u[1:-1] = 0.25 * (u[:-2] + u[2:]) + 0.5 * u[1:-1]
        u[0] = 0
    return xp.asnumpy(u)


def with_generic_kernels(builds, function, a=A):
    """Return an operand on a device that has only generic binaries, and what they gave."""
    want = function(xp.asarray(a, device=builds.device("never")))
    return xp.asarray(a, device=builds.device()), want


@pytest.mark.parametrize("function", [chain, three_kernels])
def test_generic_kernels_stand_in_and_give_the_same_bits(builds, function):
    x, want = with_generic_kernels(builds, function)
    with builds.held():
        assert function(x).tobytes() == want.tobytes()
        assert builds.finished == 0
    assert builds.sources
    with xp.profile() as p:
        assert function(x).tobytes() == want.tobytes()
    assert p.compiles == 0 and (function is not chain or p.kernels == 1)


def test_a_small_hot_graph_goes_on_until_its_kernel_is_ready(builds):
    x, want = with_generic_kernels(builds, chain, A[0])
    with builds.held():
        for _ in range(200):
            assert chain(x).tobytes() == want.tobytes()
    assert len(builds.sources) == 1
    with xp.profile() as p:
        chain(x)
    assert (p.kernels, p.compiles) == (1, 0)


def is_generic(device, source):
    known = device._backend.programs.values()
    return any(getattr(p, "_codes", 0) in (2, 4) and p.source == source for p in list(known))


def test_from_an_empty_cache_all_stages_of_a_loop_build_together(builds):
    x = xp.asarray(A, device=builds.device())
    with builds.held(until=lambda source: is_generic(x.device, source)):
        got = smoothed(x)
    assert len(builds.sources) - sum(is_generic(x.device, s) for s in builds.sources) >= 2
    assert got.tobytes() == smoothed(xp.asarray(A, device=builds.device("always"))).tobytes()


def test_a_small_graph_starts_its_generic_kernels_together(builds):
    x = xp.asarray(A[0], device=builds.device())
    with builds.held(until=lambda _: len(builds.sources) >= 3):
        three_kernels(x)


def test_few_cores_build_no_generic_kernels_for_a_large_graph(builds):
    builds.workers = workers.Workers(2)
    chain(xp.asarray(A, device=builds.device()))
    builds.workers.finish()
    assert len(builds.sources) == 1


@pytest.mark.parametrize("reason", ["broadcast", "memory", "time"])
def test_generic_kernels_do_not_stand_in_at_any_price(builds, monkeypatch, reason):
    def distances(x):
        return xp.asnumpy(xp.max(abs(x[:, None] - x)))

    function, a = (distances, A.ravel()[:2100]) if reason == "broadcast" else (chain, A)
    x, want = with_generic_kernels(builds, function, a)
    if reason == "memory":
        monkeypatch.setattr(tiers, "_MEMORY_PARTS", 1 << 40)
    if reason == "time":
        monkeypatch.setattr(tiers, "_CPU_BYTES_PER_COMPILE", 0)
        monkeypatch.setattr(tiers, "_MEMORIES_PER_COMPILE", 0)
    assert function(x).tobytes() == want.tobytes()
    assert x.device._backend.pools["device"].sizes()[1] < 2.5 * A.nbytes


def test_generic_kernels_stop_once_they_have_taken_the_time_of_a_compile(builds, monkeypatch):
    x, _ = with_generic_kernels(builds, chain)
    backend, verdicts, stands_in = x.device._backend, [], tiers.stands_in
    monkeypatch.setattr(tiers, "_CPU_BYTES_PER_COMPILE", most := 30 * A.nbytes)
    monkeypatch.setattr(tiers, "_MEMORIES_PER_COMPILE", most / backend.limits.memory_bytes)

    def noted(*arguments):
        with builds.arrived:
            verdicts.append(stands_in(*arguments))
            builds.arrived.notify_all()
        return verdicts[-1]

    monkeypatch.setattr(tiers, "stands_in", noted)
    with builds.held(until=lambda _: False in verdicts):
        for _ in range(5):
            chain(x)
    assert verdicts == [True, True, False]


@pytest.mark.parametrize("fusion", ["auto", "always"])
def test_a_counted_graph_waits_for_all_its_builds_at_once(builds, fusion):
    x = xp.asarray(A, device=builds.device(fusion, CLXP_KERNEL_STYLE="gpu"))
    with builds.held(until=lambda _: len(builds.sources) >= 4), xp.profile() as p:
        keys = xp.astype(x * 9, "int32")
        dropped, result = xp.argsort(x), xp.sort(keys[:64] @ keys[:256, :64]) + 1
        assert p.compiles == 0
        result.finish()
    assert p.compiles == len(builds.sources) == 4, [own[-200:] for own in builds.sources]
    assert dropped.shape == A.shape
    keys = (A * 9).astype("int32")
    check(result, np.sort(keys[:64] @ keys[:256, :64]) + 1)


def test_a_loop_goes_on_to_its_later_routines_while_the_first_is_built(builds):
    x = xp.asarray(a := np.eye(8, dtype="int32"), device=builds.device())
    with builds.held(until=lambda _: any("sort_short" in own for own in builds.sources)):
        y = x
        for _ in range(40):
            y = (y @ x) * 1
        check(xp.sort(y), np.sort(a))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: xp.fft.rfft(x[0, 1:-1]),
        lambda x: xp.fft.fftn(xp.reshape(x, (8, 64, 256))[::2, :60, :100]),
        lambda x: xp.argsort(xp.reshape(x, (-1,))),
        lambda x: x[:64, 1:] @ x[:255, 3:],
    ],
    ids=["rfft", "fftn", "argsort", "matmul"],
)
def test_a_routine_names_the_programs_that_it_launches(builds, monkeypatch, function):
    monkeypatch.setattr("clxp.fft._axis.shares_host", lambda _: False)
    monkeypatch.setattr("clxp._linear_algebra.products.shares_host", lambda _: False)
    x = xp.asarray(A, device=builds.device())
    result, known = function(x), x.device._backend.programs
    named = [own for own in known.values() if hasattr(own, "_program")]
    result.finish()
    assert named == [own for own in known.values() if hasattr(own, "_program")]
    assert named and all(own._program.kernels for own in named)


def test_a_compile_counts_for_the_thread_that_asked(builds):
    x = xp.asarray(A, device=builds.device())

    def counted():
        with xp.profile() as own:
            chain(x)
        return own.compiles

    with xp.profile() as p, ThreadPoolExecutor(1) as pool:
        assert pool.submit(counted).result() == 1
    assert p.compiles == 0


def test_a_build_that_failed_in_the_background_is_reported_when_it_is_needed(builds, monkeypatch):
    x, want = with_generic_kernels(builds, chain)
    backend = x.device._backend
    with monkeypatch.context() as patch:
        patch.setattr(backend.compiler, "_options", backend.compiler._options + " -D Args=+")
        with builds.held():
            assert chain(x).tobytes() == want.tobytes()
        with pytest.raises(BuildError, match="could not build a kernel"):
            chain(x)
    assert chain(x).tobytes() == want.tobytes()


def test_builds_keep_no_device_alive(builds):
    builds.workers = workers.Workers(1)
    with builds.held():
        x = xp.asarray(A, device=builds.device())
        with xp.use_device(x.device):
            xp.sort(x), xp.argsort(x[0, :9] > 0)
        backend = weakref.ref(x.device._backend)
        del x
        gc.collect()
        assert backend() is None


def test_programs_that_nobody_takes_are_bounded(builds, monkeypatch):
    monkeypatch.setattr(programs, "_MOST_UNCLAIMED", 1)
    compiler = builds.device()._backend.compiler
    sources = [f"kernel void k{number}(void) {{}}" for number in range(4)]
    for source in sources:
        assert compiler.start(source) is compiler.start(source)
        builds.workers.finish()
    assert len(compiler._started) == 2
    with xp.profile() as p:
        assert [compiler.obtain(own).kernel_names for own in sources] == ["k0", "k1", "k2", "k3"]
    assert p.compiles == 0 and len(builds.sources) == 4


def test_threads_and_queued_jobs_are_bounded(monkeypatch):
    monkeypatch.setattr(workers, "_MOST_QUEUED", 4)
    own, running, seen = workers.Workers(2), set(), []

    def work():
        running.add(threading.get_ident())
        threading.Event().wait(0.002)
        seen.append((len(running), len(own.queue)))
        running.remove(threading.get_ident())

    jobs = [own.submit(work) for _ in range(30)]
    assert workers.first_done(jobs) is jobs
    assert len(seen) == 30 and all(threads <= 2 and queued <= 4 for threads, queued in seen)


def test_without_threads_the_caller_builds(cold_device, monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with xp.profile() as p:
        check(xp.asarray(A, device=cold_device) + 1, A + 1)
    assert p.compiles == 1


def test_no_program_is_released_during_a_build_where_that_can_hang(cold_device):
    backend, may_end = cold_device._backend, threading.Event()

    def load(number):
        program = ReleasableProgram(backend.compiler, f"__kernel void k{number}(int x) {{}}")
        return program.built().int_ptr

    for number in range(3):
        backend.compiler.build(f"__kernel void k{number}(int x) {{}}")
    first = load(0)
    is_kept = backend.quirks.releases_unguarded
    busy = backend.compiler.workers.submit(may_end.wait)
    try:
        load(1)
        assert (first in releasing.kept) == is_kept
    finally:
        may_end.set()
    assert busy.wait()
    workers.finish_builds()
    last = load(2)
    assert {at for at, (wrapper, _) in releasing.kept.items() if wrapper() is None} <= {last}
