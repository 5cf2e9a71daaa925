"""What fuses, what is stored and what is compiled, told by the counters."""

import numpy as np
import pytest

import clxp as xp
from benchmarks import workloads
from clxp._core.snapshot import snapshot
from clxp._core.stages import MOST_NODES
from tests.support import check

N = 1 << 20


@pytest.fixture(autouse=True)
def fusing(device_with):
    with xp.use_device(device_with(CLXP_FUSION="auto")):
        yield


@pytest.fixture
def x(rng):
    return xp.asarray(rng.random(N, dtype="float32"))


def counted(function):
    with xp.profile() as p:
        function().finish()
    return p


def run_workload(name, size):
    workload = workloads.WORKLOADS[name]
    hosts = workload.inputs(size)
    arrays = [xp.asarray(host) for host in hosts]
    with xp.profile() as p:
        result = workload.run(xp, *arrays).finish()
    np.testing.assert_allclose(result, workload.run(np, *hosts), rtol=1e-3, atol=1e-2)
    return p, result


@pytest.mark.parametrize("name", ["gaussian", "haversine", "jacobi"])
def test_elementwise_workloads_take_one_kernel_and_allocate_only_their_result(name):
    p, result = run_workload(name, N)
    assert p.kernels == 1 and p.peak_bytes < 1.1 * result.nbytes


@pytest.mark.parametrize("name", ["rmse", "gravity"])
def test_reductions_swallow_their_input(name):
    p, _ = run_workload(name, N)
    assert p.kernels <= 2 and p.peak_bytes < 4 * N // 100


@pytest.mark.parametrize(
    "name", ["gaussian", "jacobi", "rmse", "gravity", "softmax", "standardize"]
)
def test_a_new_size_compiles_nothing(name):
    run_workload(name, N)
    for size in (3 * N + 77_777, 70_001, 2000):
        assert run_workload(name, size)[0].compiles == 0


def test_a_new_scalar_or_offset_compiles_nothing(cold_device, x):
    x = x.to_device(cold_device)
    assert counted(lambda: x[4:] * 3 + 0.5).compiles == 1
    assert counted(lambda: x[7:-2] * -1.25 + 8).compiles == 0


def test_small_expressions_share_generic_kernels_until_they_are_hot(cold_device):
    x = xp.asarray(np.arange(12, dtype="int32").reshape(3, 4), device=cold_device)
    assert counted(lambda: x + 1).compiles == 1
    p = counted(lambda: xp.abs(x.T[::-1] * 2 - x[:, 0]) ^ xp.astype(x.T > 3, "int32"))
    assert (p.compiles, p.kernels) == (0, 6)
    runs = [counted(lambda: -(x * x + x) * 3 - 1) for _ in range(60)]
    assert (runs[0].kernels, runs[-1].kernels) == (5, 1)
    assert sum(p.compiles for p in runs) == 1


@pytest.mark.parametrize("fusion, kernels", [("always", 1), ("never", 3)])
@pytest.mark.parametrize("size", [5, N])
def test_the_fusion_setting(device_with, fusion, kernels, size):
    x = xp.asarray(np.ones(size, "float32"), device=device_with(CLXP_FUSION=fusion))
    assert counted(lambda: xp.exp(x * 2) + x).kernels == kernels


def test_views_of_a_pending_value_stay_pending(x):
    square = xp.reshape(x, (1024, 1024))
    p = counted(lambda: xp.exp(square + square[0]).T[::2, 5:].T * 2)
    assert p.kernels == 1 and p.peak_bytes < 0.6 * x.nbytes


def test_work_on_a_reduction_joins_its_last_stage(x):
    rows = xp.reshape(x, (-1, 16))
    assert counted(lambda: xp.log(xp.sum(xp.exp(rows), axis=1)) - rows[:, 0]).kernels == 1


def test_reuse_within_one_kernel_stores_nothing(x):
    e = xp.exp(x)
    assert counted(lambda: e * e + e).peak_bytes < 1.1 * x.nbytes


def test_a_costly_value_is_stored_before_it_is_broadcast(x):
    column, row = x[:1024, None], x[:1024]
    assert counted(lambda: xp.exp(column) * row).kernels == 2
    assert counted(lambda: (column + 1) * row).kernels == 1


def test_a_costly_value_that_another_kernel_needs_is_computed_once(x):
    e = xp.exp(x)
    a, b = e + 1, e * 2
    del e
    with xp.profile() as p:
        a.finish(), b.finish()
    assert p.kernels == 1 and str(p).count("exp") == 1
    e = xp.exp(x)
    a, b = xp.sum(e), e * 2
    del e
    with xp.profile() as p:
        a.finish(), b.finish()
    assert str(p).count("exp") == 1


def test_a_loop_settles_on_a_fixed_set_of_kernels(x):
    def steps(state):
        for _ in range(10):
            state = state * 0.99
            float(xp.max(state))
        return state

    # A profile waits for a graph's own kernels, where generic ones could stand in.
    with xp.profile():
        state = steps(x)
    assert counted(lambda: steps(state)).compiles == 0


def test_the_graph_is_bounded_in_nodes():
    total = xp.zeros(8, dtype="int32")
    with xp.profile() as p:
        for step in range(20_000):
            total = total + step
            assert len(total.device._backend.window.nodes) <= MOST_NODES
    assert p.kernels
    assert len(snapshot([total._storage.node])[1]) <= MOST_NODES
    check(total, np.full(8, sum(range(20_000)), "int32"))


@pytest.mark.parametrize("reduce", [False, True])
def test_pending_values_keep_little_memory_alive(reduce):
    batch, results, total = np.ones(N, "int32"), [], 0
    with xp.profile() as p:
        for _ in range(70):
            if reduce:
                results.append(xp.sum(xp.asarray(batch)))
            else:
                total = total + xp.asarray(batch)
    assert p.peak_bytes < 16 * batch.nbytes
    assert (sum(map(int, results)) if reduce else int(xp.sum(total))) == 70 * N


def test_an_in_place_operator_allocates_nothing(x):
    y = xp.asarray(x, copy=True).finish()
    with xp.profile() as p:
        y += 2 * x
        y[: N // 2] = y[N // 2 :]
        y.finish()
    assert (p.kernels, p.peak_bytes) == (1, 0)


def test_a_write_evaluates_small_readers_and_gives_large_ones_a_copy(x):
    before = xp.asnumpy(x)
    small = xp.max(x)
    with xp.profile() as p:
        x[0] = 2
        x.finish()
    assert p.kernels and p.peak_bytes < x.nbytes // 100
    large = [x + 1, x + 2, x + 3]
    with xp.profile() as p:
        x[1] = 3
        x.finish()
    assert p.kernels <= 2 and p.peak_bytes < 1.1 * x.nbytes
    check(small, before.max())
    check(large[2][:2], np.float32([2, before[1]]) + 3)


def test_dropped_readers_cost_a_write_nothing(x):
    xp.exp(x) + 1
    with xp.profile() as p:
        x[0] = 2
        x.finish()
    assert (p.kernels, p.peak_bytes) == (1, 0)


def test_reading_one_element_takes_no_kernel(x):
    with xp.profile() as p:
        float(x[5]), int(xp.asarray(3))
    assert (p.kernels, p.bytes_to_host, p.bytes_to_device) == (0, 4, 0)


def test_explain_shows_each_kernel_and_runs_none(x):
    y = xp.exp(x - xp.max(x)) * 2.5
    with xp.profile() as p:
        text = xp.explain(y)
    assert (p.kernels, p.compiles) == (0, 0)
    assert text.index("= max(") < text.index("Kernel 2") < text.index("= exp(") < text.index("2.5")
    assert "void reduce(" in text and "void map(" in text
    assert "nothing is pending" in xp.explain(y.finish())


@pytest.mark.parametrize("key", [np.s_[1:-1, 1:-1], np.s_[::-1, :0:-1], np.s_[3:]])
def test_an_update_of_most_of_an_array_stores_no_temporary(x, key):
    u = xp.reshape(x, (1024, 1024))
    a = xp.asnumpy(u)
    with xp.profile() as p:
        u[key] += u.T[key] * 2
        u.finish()
    assert p.kernels == 1 and p.peak_bytes < 1.1 * u.nbytes
    a[key] += a.T[key] * 2
    check(u, a)
