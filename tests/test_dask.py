"""dask arrays whose chunks are clxp arrays, in one process and on a cluster."""

import asyncio
import pickle
from types import SimpleNamespace

import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize

import clxp as xp
from clxp.dask import DevicePerWorker, _claim_slot, to_clxp, to_numpy
from tests.interop.numpy.cases import compare, lines
from tests.process import output_of

A = np.random.default_rng(0).random((6, 8)).astype("float32")

NO_DOWNLOAD = """
d * 2 + d | np.sin(d) | np.float32(2) * d | d > 0.5 | d - d.mean(0) | d + x | x + d | np.add(x, d)
d.sum() | d.prod(0) | d.mean() | d.mean(1, split_every=2) | d.var() | d.std(0, ddof=1) | d.min()
d.max(1) | (d > 0.5).any() | d.cumsum(0) | da.nanmean(d, 0) | da.linalg.norm(d) | d[1:5, ::-2]
d[2, 3] | d[[4, 0, 1]] | d.rechunk((5, 3)) | d.T | d.reshape(48) | d @ d.T | d.dot(d.T)
da.concatenate([d, d]) | da.where(d > 0.5, d, 0) | d.astype("i8") | da.ones_like(d)
"""
# These read back whether indices are in range, or how many elements a mask picks.
SMALL_DOWNLOAD = "d.argmax() | d.argmin(0) | d[d > 0.5]"


@pytest.mark.parametrize("policy", ["raise", "allow"])
@pytest.mark.parametrize("code", lines(NO_DOWNLOAD + SMALL_DOWNLOAD))
def test_chunks_stay_on_the_device(device_with, code, policy):
    device = device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER=policy)
    ours, theirs = [
        eval(code, {"np": np, "da": da, "x": x, "d": da.from_array(x, chunks=(3, 4))})
        for x in (xp.asarray(A, device=device), A)
    ]
    # A profile sees only its own thread.
    with xp.profile() as p:
        got = ours.compute(scheduler="synchronous").finish()
    assert p.bytes_to_host <= (64 if code in lines(SMALL_DOWNLOAD) else 0)
    compare(got, theirs.compute(scheduler="synchronous"), device)


def test_threads_share_a_device(auto):
    d = da.from_array(xp.asarray(A, device=auto), chunks=2)
    compare((d @ d.T).mean(0).compute(scheduler="threads"), (A @ A.T).mean(0), auto)


def test_chunks_convert_both_ways():
    d = to_clxp(da.from_array(A, chunks=3))
    assert type(d._meta) is xp.Array and type(to_numpy(d)._meta) is np.ndarray
    compare((d + 1).compute(), A + 1, xp.default_device())
    compare(to_numpy(d + 1).compute(), A + 1, None)
    with pytest.raises(TypeError, match="needs a dask array"):
        to_clxp(A)


def test_size_is_known_without_evaluating():
    x = xp.ones((1000, 1000), dtype=xp.float32, device=xp.default_device())
    with xp.profile() as p:
        assert x.nbytes <= sizeof(x) < x.nbytes + 200
    assert (p.kernels, p.bytes_to_host) == (0, 0)


def test_tokens_follow_values_and_place(device_with):
    x = xp.asarray(A)
    token = tokenize(x, ensure_deterministic=True)
    assert token == tokenize(xp.asarray(A)) == tokenize(pickle.loads(pickle.dumps(x)))
    others = [x.reshape(8, 6), x.T, xp.asarray(A.view("int32")), x.to_device(device_with()), A]
    others.append(xp.asarray(A, order="F"))
    assert len({token, *map(tokenize, others)}) == 1 + len(others)
    x[5, 7] = 0
    assert tokenize(x) != token


def test_clxp_does_not_import_dask_and_needs_no_set_up():
    script = """
        import pickle, sys
        import clxp as xp
        x = pickle.loads(pickle.dumps(xp.asarray([1, 2, 3, 6], dtype=xp.float32)))
        assert not {"dask", "distributed"} & set(sys.modules)
        import dask.array as da
        from dask.tokenize import tokenize
        print(tokenize(x), da.from_array(x, chunks=2).mean().compute())
    """
    token = tokenize(xp.asarray([1, 2, 3, 6], dtype=xp.float32))
    assert output_of(script, CLXP_IMPLICIT_TRANSFER="raise") == f"{token} 3.0"


@pytest.mark.parametrize("filters, error", [("cpu", TypeError), ([0], TypeError), ([], ValueError)])
def test_the_plugin_checks_its_filters(filters, error):
    with pytest.raises(error, match="filters"):
        DevicePerWorker(filters)


def test_devices_are_shared_out_by_machine_and_freed_with_their_workers():
    hosts, metadata = {"a": "one", "b": "one", "c": "two", "d": "one", "e": "one"}, {}
    scheduler = SimpleNamespace(
        workers={address: SimpleNamespace(host=host) for address, host in hosts.items()},
        get_metadata=lambda keys, default: metadata.get(keys[0], default),
        set_metadata=lambda keys, value: metadata.update({keys[0]: value}),
    )
    assert [_claim_slot(address, 2, scheduler) for address in "abcd"] == [0, 1, 0, 0]
    del scheduler.workers["a"], scheduler.workers["d"]
    assert _claim_slot("e", 2, scheduler) == 0


def test_workers_in_one_process_cannot_have_different_devices(monkeypatch, device_with):
    def worker(slot):
        async def run_function(**message):
            return {"status": "OK", "result": slot}

        return SimpleNamespace(address=slot, scheduler=SimpleNamespace(run_function=run_function))

    plugin, before = DevicePerWorker(), xp.default_device()
    monkeypatch.setattr(plugin, "_choices", lambda: [device_with(), before])
    asyncio.run(plugin.setup(worker(0)))
    try:
        assert xp.default_device() == device_with()
        with pytest.raises(RuntimeError, match="processes=True"):
            asyncio.run(plugin.setup(worker(1)))
    finally:
        plugin.teardown(worker(0))
    assert xp.default_device() == before


@pytest.mark.parametrize(
    "check, policy", [("with_the_plugin", "raise"), ("centre_without_the_plugin", "allow")]
)
def test_a_cluster_of_two_processes(check, policy):
    assert output_of("-m", "tests.dask_cluster", check, CLXP_IMPLICIT_TRANSFER=policy) == "passed"
