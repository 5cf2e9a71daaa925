"""Other libraries' protocols and formats: NumPy's dispatch, DLPack, pyopencl, files and dask."""
