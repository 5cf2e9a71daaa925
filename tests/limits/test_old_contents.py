"""No array shows what its memory held before, `empty` aside.

Each call runs twice, with all new memory set to one byte and then to another. The results must
agree in every byte of their storage, since `as_strided` and `view` can reach all of it.
"""

import inspect
import io
from contextlib import contextmanager
from pickle import dumps
from tempfile import TemporaryFile
from unittest import mock
from zipfile import ZipFile

import numpy as np
import pytest

import clxp as xp
from clxp._core.array import wrap
from clxp._layout import dense
from clxp._runtime.backend import Pool
from dev.catalogue import public_names
from tests.interop.files.streams import npy_bytes

FUNCTIONS = {name: value for name, value in public_names(xp) if inspect.isfunction(value)}
FUNCTIONS |= {f.__name__: f for _, f in public_names(xp) if isinstance(f, xp.ufunc)}
#: These compute nothing on the device, or leave the values of their array open.
EXEMPT = """
    __array_namespace_info__ broadcast_shapes can_cast common_type default_device devices
    einsum_path empty empty_like empty_pinned explain finfo get_printoptions iinfo iscomplexobj
    isdtype isfortran isrealobj isscalar may_share_memory memory_pool min_scalar_type ndim
    printoptions profile result_type set_printoptions shape shares_memory size use_device
""".split()  # noqa: SIM905

PADDED = np.dtype([("a", "u1"), ("b", "i4"), ("c", "u2")], align=True)
ROWS = [(1, 2, 3), (4, 5, 6), (7, 8, 9)]

#: The calls that take more than one square matrix for each of their required arguments. `m` is
#: that matrix, `v` a vector, `z` a complex matrix, `i` has indices and `r` records.
CALLS = {
    "apply_along_axis": "f(xp.cumulative_sum, 0, m)",
    "apply_over_axes": "f(xp.sum, m, 0)",
    "arange": "f(5)",
    "argpartition": "f(m, 1)",
    "array2string": "f(m + 1)",
    "array_split": "f(m + 1, 2)",
    "as_strided": "f(m + 1, (2, 2), (8, 4))",
    "asarray": "f([v, v]), f([[1, 2]]), f([v, np.ones(3, 'f')]), f(ROWS, dtype=PADDED), "
    "f([records(), records()]), f(records()[::2]), f(records(PADDED.newbyteorder())), "
    "f([records(PADDED.newbyteorder())])",
    "asnumpy": "f(m.T), f(r), f(r[::2]), f(r[1]), f(xp.ones((), dtype=PADDED))",
    "astype": "f(m, xp.int64)",
    "bincount": "f(i, minlength=9), f(i, v, 9), f(i[:0], minlength=3)",
    "broadcast_arrays": "f(m, v)",
    "broadcast_to": "f(v + 1, (2, 3))",
    "choose": "f(i, m)",
    "column_stack": "f([v, m])",
    "compress": "f(i, m, 0)",
    "concat": "f([m, m[:0], m]), f([r, r])",
    "concatenate": "f([m, m])",
    "copy_async": "written(f, records(), r[::-1]), written(f, r[::-1], records())",
    "copyto": "written(f, m, v)",
    "cumulative_logsumexp": "f(v, include_initial=True), f(v[:0], include_initial=True)",
    "cumulative_prod": "f(v, include_initial=True), f(v[:0], include_initial=True)",
    "cumulative_sum": "f(m, axis=0, include_initial=True), f(v[:0], include_initial=True)",
    "delete": "f(m, 1), f(m, [0, 2]), f(r, i)",
    "diag": "f(v, 1), f(r)",
    "diag_indices": "f(3)",
    "diff": "f(m, prepend=0)",
    "digitize": "f(m, v)",
    "dsplit": "f(m[None] + 1, 3)",
    "einsum": "f('ii->i', m), f('ij,jk', m[:, :0], m[:0])",
    "extract": "f(m > 1, m), f(i, r)",
    "eye": "f(3, 4, k=1)",
    "fft.fft": "f(z, n=7), f(z[:, :0], n=4)",
    "fft.fftfreq": "f(5)",
    "fft.fftn": "f(z, s=(4, 7), axes=(0, 1))",
    "fft.hfft": "f(z, n=7)",
    "fft.ifft": "f(z, n=7)",
    "fft.ifftn": "f(z)",
    "fft.irfft": "f(z, n=7)",
    "fft.irfftn": "f(z)",
    "fft.rfft": "f(m, n=7)",
    "fft.rfftfreq": "f(5)",
    "fill_diagonal": "written(f, m, v)",
    "frombuffer": "f(bytes(range(24)), PADDED)",
    "fromfile": "from_file(f, bytes(range(24)), PADDED)",
    "fromfunction": "f(xp.add, (2, 3))",
    "fromiter": "f(ROWS, PADDED), f(range(3), 'f4')",
    "fromregex": "f(io.StringIO('123'), '(.)(.)(.)', PADDED)",
    "fromstring": "f('1 2', 'f4', sep=' ')",
    "full": "f(3, 2), f(2, r[0]), f(2, records()[0], dtype=PADDED)",
    "full_like": "f(m, 2), f(r, 2)",
    "genfromtxt": "f(['1 2 3'])",
    "gradient": "f(m), f(v, v, edge_order=2)",
    "histogram": "f(m, 20), f(v, [8, 9], weights=v)",
    "histogram2d": "f(v, v), f(v, v, [8, 9, 10], weights=v)",
    "hsplit": "f(m + 1, 3)",
    "hstack": "f([m, m])",
    "identity": "f(3)",
    "indices": "f((2, 3))",
    "insert": "f(v, 1, v), f(m, i, v, 0), f(r, i, r)",
    "interp": "f(m, v, v)",
    "ix_": "f(i, i > 0)",
    "kaiser": "f(5, 2)",
    "ldexp": "f(v, i)",
    "lib.stride_tricks.as_strided": "f(m + 1)",
    "lib.stride_tricks.sliding_window_view": "f(v + 1, 2)",
    "linalg.cholesky": "f(m), f(m, upper=True)",
    "linalg.det": "f(m), f(m * 0), f(m[:0, :0])",
    "linalg.lstsq": "f(m[:, :2], v), f(m[:2], v[:2]), f(m[:0], v[:0])",
    "linalg.matrix_power": "f(m, 0), f(m, 3)",
    "linalg.multi_dot": "f([m, m, v])",
    "linalg.outer": "f(v, v)",
    "linalg.pinv": "f(m[:2]), f(m * 0)",
    "linalg.qr": "f(m[:2]), f(m[:, :2]), [f(m[:, :n], mode='complete') for n in (0, 2)]",
    "linalg.slogdet": "f(m), f(m * 0), f(m[:0, :0])",
    "linalg.svd": "f(m[:2]), f(m[:, :2], full_matrices=False), f(m * 0), f(m[:0])",
    "linalg.tensorinv": "f(m, 1)",
    "linalg.tensorsolve": "f(m, v)",
    "linspace": "f(0, 1, 5)",
    "load": "[f(io.BytesIO(npy_bytes(records(d)))) for d in (PADDED, PADDED.newbyteorder())]",
    "loadtxt": "f(['1 2 3']), f(['1 2 3'] * 3, PADDED)",
    "mask_indices": "f(3, xp.triu)",
    "matmul": "f(m, m), f(m[:, :0], m[:0])",
    "meshgrid": "f(v, v)",
    "moveaxis": "f(m + 1, 0, 1)",
    "nanquantile": "f(m, [0.5], axis=0)",
    "ones": "f(3), f(3, dtype=PADDED)",
    "packbits": "f(i)",
    "pad": "f(m, 2), f(m, 2, 'edge'), f(r, 1), f(v[:0], 2)",
    "partition": "f(m, 1), f(r, 1)",
    "permute_dims": "f(m + 1, (1, 0))",
    "piecewise": "f(m, [m > 1], [xp.negative])",
    "place": "written(f, v, i, 7)",
    "polyfit": "f(v, m, 1)",
    "put": "written(f, v, i, v + 1), written(f, r, i, ROWS)",
    "put_along_axis": "written(f, v, i, v + 1)",
    "putmask": "written(f, v, i, 7)",
    "quantile": "f(m, [0.5], axis=0)",
    "random.default_rng": "f(0).random(5), f(0).integers(9, size=5), f(0).permutation(m)",
    "ravel_multi_index": "f((i, i), (3, 3))",
    "repeat": "f(m, 2), f(v, i), f(r, 2)",
    "reshape": "f(m.T, (9,))",
    "resize": "f(v, 5), f(v[:0], 2), f(r, 4)",
    "roll": "f(m, 1), f(r, 1)",
    "rollaxis": "f(m + 1, 1)",
    "save": "written(f, io.BytesIO(), r[::-1]), written(f, io.BytesIO(), r[0])",
    "savetxt": "written(f, io.BytesIO(), m + 1)",
    "searchsorted": "f(v, m), f(v[:0], m)",
    "select": "f([m > 1], [m])",
    "special.jn": "f(2, m)",
    "special.yn": "f(2, m)",
    "split": "f(m + 1, 3)",
    "squeeze": "f(m[:1] + 1, 0)",
    "stack": "f([m, m], axis=1)",
    "sum": "f(m, axis=0), f(m[:0], axis=0)",
    "swapaxes": "f(m + 1, 0, 1)",
    "take": "f(v, i), f(r, i)",
    "take_along_axis": "f(v, i)",
    "tile": "f(m, 2)",
    "to_pyopencl": "f(m + 1).get()",
    "top_k": "f(m, 2)",
    "tri": "f(3)",
    "tril_indices": "f(3)",
    "triu_indices": "f(3)",
    "unique": "f(m, True, True, True), f(xp.tile(m, (1, 4)), True, True, True, 0)",
    "unpackbits": "f(i.astype('u1'), count=30)",
    "unravel_index": "f(i, (2, 2))",
    "vsplit": "f(m + 1, 3)",
    "vstack": "f([m, v])",
    "where": "f(m > 1, m, 0), f(i > 0, r, r[::-1])",
    "zeros": "f(3), f(3, dtype=PADDED)",
    **{f"bitwise_{name}": "f(i, i)" for name in ("and", "or", "xor", "left_shift", "right_shift")},
    **dict.fromkeys(["bitwise_count", "bitwise_invert"], "f(i)"),
    **dict.fromkeys(["gcd", "lcm"], "f(i, i)"),
    **dict.fromkeys(["bartlett", "blackman", "hamming", "hanning"], "f(5), f(1)"),
    **dict.fromkeys(["convolve", "correlate"], "f(v, v[:2], 'full'), f(v, v[:2], 'valid')"),
    **dict.fromkeys(["polyadd", "polydiv", "polymul", "polysub"], "f(v, v[:2]), f(v[:2], v)"),
    **dict.fromkeys(["polyder", "polyint", "roots", "vander"], "f(v)"),
    **dict.fromkeys(["savez", "savez_compressed"], "archived(f, r[::-1])"),
    "ufunc keywords": "xp.add(v, 1, where=i > 0, out=v + 1), xp.add(v, 1, where=i > 0, out=None)",
    "ufunc methods": "xp.subtract.reduce(m), xp.subtract.accumulate(m), xp.add.reduceat(v, i), "
    "xp.add.outer(v, v), written(xp.add.at, v, i, 1)",
    "notations": "xp.r_[v, 0:2], xp.c_[v, v], xp.mgrid[:2, :3]",
    "indexing": "m[i], m[m > 1], r[i], r[i > 0], r[1], list(r), r['b'].copy()",
    "assignment": "[written(xp.Array.__setitem__, r.copy(), key, value) for key, value in "
    "[(0, ROWS[2]), (..., ROWS), (i, 0), ('a', 9)]]",
    "pickling": "[dumps(x) for x in (r, r[::-1], r[0], xp.stack([r, r]).T)]",
}
for names, call in {
    "affine_transform": "f(m, m[:2, :2] / 4)",
    "black_tophat white_tophat morphological_gradient": "f(m, 2)",
    "grey_closing grey_dilation grey_erosion grey_opening": "f(m, 2)",
    "maximum_filter median_filter minimum_filter": "f(m, 3)",
    "maximum_filter1d minimum_filter1d uniform_filter1d": "f(m, 2)",
    "gaussian_filter gaussian_filter1d gaussian_gradient_magnitude gaussian_laplace": "f(m, 0.7)",
    "convolve1d correlate1d": "f(m, v)",
    "find_objects": "f(2 * i)",
    "generate_binary_structure": "f(2, 1)",
    "map_coordinates": "f(m, m[:2])",
    "percentile_filter rank_filter": "f(m, 1, 2)",
    "rotate shift zoom": "f(m, 1.5)",
}.items():
    CALLS |= {f"ndimage.{name}": call for name in names.split()}
CALLS |= {
    "signal.lfilter": "f([1, 2], [2, 1], m)",
    "signal.resample_poly": "f(m, 3, 2)",
    "signal.sosfilt": "f([[1, 2, 1, 1, 0.5, 0.25]], m)",
    "signal.sosfiltfilt": "f([[1, 2, 1, 1, 0.5, 0.25]], m, padlen=1)",
    "signal.spectrogram": "f(m, nperseg=2)",
    "signal.welch": "f(m, nperseg=2)",
}


def records(dtype=PADDED):
    values = np.zeros(len(ROWS), dtype)
    values[...] = ROWS
    return values


def written(function, target, *arguments):
    if event := function(target, *arguments):
        event.wait()
    return target


def archived(function, x):
    """Return the member of an archive without its header, which has the time."""
    return ZipFile(written(function, io.BytesIO(), x)).read("arr_0.npy")


def from_file(function, data, dtype):
    with TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        return function(file, dtype)


def poison_host(byte):
    """Fill the blocks that NumPy keeps for its next small arrays."""
    [np.full(size, byte, np.uint8) for size in range(4, 128, 4) for _ in range(8)]


@contextmanager
def poisoned(byte):
    allocate = Pool.allocate

    def filled(pool, nbytes):
        buffer = allocate(pool, nbytes)
        pool.backend.transfers.upload(buffer, np.full(nbytes, byte, np.uint8))
        return buffer

    with mock.patch.object(Pool, "allocate", filled):
        yield


def contents(value):
    """Return all the bytes that can be reached from a result."""
    if isinstance(value, tuple | list):
        return [contents(part) for part in value]
    if isinstance(value, xp.Array):
        whole = wrap(value.finish()._storage, dense((value._storage.node.layout.size,)))
        value = xp.asnumpy(whole)
    if isinstance(value, io.BytesIO):
        return value.getvalue()
    return (
        value
        if isinstance(value, bytes | str | int | slice | None)
        else value.view(f"V{value.itemsize}").tobytes()
    )


def outcome(call, function, byte):
    matrix = np.float32([[4, 1, 0.5], [1, 3, 0.25], [0.5, 0.25, 2]])
    given = {"m": matrix, "v": np.sort(matrix[0]), "z": matrix * 1j, "i": [2, 0, 2], "r": records()}
    with poisoned(byte):
        names = {name: xp.asarray(values) for name, values in given.items()}
        poison_host(byte)
        names |= {"f": function, "dumps": dumps, "npy_bytes": npy_bytes}
        return contents(eval(call, globals() | names))


def default_call(function):
    parameters = inspect.signature(function).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    return f"f({', '.join('m' for _ in required)})"


@pytest.mark.parametrize("name", sorted({*FUNCTIONS, *CALLS} - {*EXEMPT}))
def test_results_do_not_depend_on_old_contents(auto, name):
    function = FUNCTIONS.get(name)
    call = CALLS.get(name) or default_call(function)
    with xp.use_device(auto):
        # As floats the first is NaN, which even a product with zero passes on.
        assert outcome(call, function, 0xFF) == outcome(call, function, 0x55)


def test_the_poison_shows_in_an_empty_array():
    assert outcome("f(2, dtype=xp.uint8)", xp.empty, 0x55) == b"\x55\x55"
