"""The checks on a real cluster. They run apart, so that its threads and sockets end with them."""

import sys

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import clxp as xp


def check(x, want):
    np.testing.assert_array_equal(xp.asnumpy(x), want, strict=True)


def number_of(x=None):
    return xp.devices().index(xp.default_device() if x is None else x.device)


def centre_without_the_plugin(client, cluster):
    """Nothing has told these workers of clxp, so dask counts a mean's terms in a NumPy array."""
    cluster.scale(2)
    client.wait_for_workers(2)
    assert not any(client.run(lambda: "clxp._interop.dask_chunks" in sys.modules).values())
    host = np.arange(48, dtype="f4").reshape(8, 6) % 5
    x = da.from_array(host, chunks=(2, 6)).map_blocks(xp.asarray)
    x, host = x - x.mean(axis=0), host - host.mean(axis=0)
    check((x.T @ x).compute(), host.T @ host)


def with_the_plugin(client, cluster):
    # Workers import this file, and this import tells dask of clxp.
    from clxp.dask import DevicePerWorker, to_clxp

    a = np.arange(48).reshape(6, 8) % 5
    count, default = min(len(xp.devices()), 2), number_of()

    client.register_plugin(DevicePerWorker([str(number) for number in range(count)]))
    cluster.scale(2)
    client.wait_for_workers(2)
    # A worker takes no task before its plugins are set up.
    numbers = {w: client.submit(number_of, workers=[w], pure=False) for w in client.nthreads()}
    numbers = client.gather(numbers)
    assert sorted(numbers.values()) == [0, count - 1]

    # A chunk loads on the device of the worker that receives it, from the client or from a peer.
    first, second = numbers
    sent = client.scatter(xp.asarray(a), workers=[first], direct=True)
    for address in (first, second):
        arrived = client.submit(number_of, sent, workers=[address], pure=False)
        assert arrived.result() == numbers[address]
    assert a.nbytes <= client.nbytes(summary=False)[sent.key] < a.nbytes + 200

    d = to_clxp(da.from_array(a, chunks=(3, 4))).persist()
    check((d * 2 + 1)[1:, ::2].rechunk((2, 4)).sum(0).compute(), (a * 2 + 1)[1:, ::2].sum(0))
    check((d @ d.T).compute(), a @ a.T)
    check(d.mean(1, dtype="float32").compute(), a.mean(1, dtype="float32"))

    # Registering again reaches workers that are running already.
    client.register_plugin(DevicePerWorker([str(count - 1)]))
    assert set(client.run(number_of).values()) == {count - 1}
    client.unregister_worker_plugin(DevicePerWorker.name)
    assert set(client.run(number_of).values()) == {default}


if __name__ == "__main__":
    with (
        LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # The scheduler's status pages take a free port, so parallel runs do not collide.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        globals()[sys.argv[1]](client, cluster)
    print("passed")
