"""A covariance matrix from clxp chunks, on a local cluster of two workers. Needs `clxp[dask]`."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import clxp
from clxp.dask import DevicePerWorker, to_clxp


def device_name() -> str:
    return clxp.default_device().name


def main() -> None:
    samples = da.random.default_rng(0).random((40_000, 16), np.float32, chunks=(10_000, 16))

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_plugin(DevicePerWorker())
        for address, name in client.run(device_name).items():
            print(f"{address} uses {name}")

        x = to_clxp(samples)  # Each worker uploads its own chunks.
        centred = x - x.mean(axis=0)
        covariance = (centred.T @ centred / (len(x) - 1)).compute()

    expected = np.cov(samples.compute(), rowvar=False)
    assert np.allclose(clxp.asnumpy(covariance), expected, atol=1e-5)
    print(f"variances on {covariance.device.name}: {clxp.linalg.diagonal(covariance)}")


if __name__ == "__main__":
    main()
