"""Pickles and files that clxp once wrote still load. Add to `stored/`, and never rewrite it."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest

import clxp as xp
from tests.support import HAS_FLOAT64, INF, NAN, check

STORED = Path(__file__).parent / "stored"

PADDED = np.dtype([("flag", "u1"), ("value", "<f4"), ("pair", "<i2", (2,))], align=True)
RECORDS = np.zeros(2, PADDED)
RECORDS[...] = [(1, 0.5, (2, -3)), (255, -INF, (4, 5))]
ARRAYS = {
    "bool": np.array([True, False]),
    "int8": np.int8([-128, 127]),
    "int16": np.int16([-32768, 258]),
    "int32": np.int32([-(2**31), 1]),
    "int64": np.int64([-(2**63), 2**53 + 1]),
    "uint8": np.uint8([0, 255]),
    "uint16": np.uint16([1, 65535]),
    "uint32": np.uint32([1, 2**32 - 1]),
    "uint64": np.uint64([1, 2**64 - 1]),
    "float16": np.float16([2**-24, 65504, -0.0, NAN]),
    "float32": np.float32([0.1, -INF, -0.0, NAN]),
    "complex64": np.complex64([1 - 2j, complex(INF, -0.0)]),
    "0-d": np.array(7, "i4"),
    "empty": np.zeros((0, 3), "f4"),
    "fortran": np.array([[1, 2, 3], [4, 5, 6]], "i2", order="F"),
    "permuted": np.arange(24, dtype="i2").reshape(2, 3, 4).transpose(1, 2, 0),
    "host memory": np.int8([1, 2]),
    "padded_records": RECORDS,
    "unicode_field": np.array([(1, 2)], [("λ", "u1"), ("n", "<i4")]),
}


def unpickled(name, **options):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes(), **options)


def check_array(x, name):
    check(x, ARRAYS[name], note=name)
    assert x.strides == ARRAYS[name].strides or not x.size


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickled_arrays(protocol):
    arrays = unpickled(f"arrays_protocol_{protocol}")
    assert arrays.keys() == ARRAYS.keys()
    for name, x in arrays.items():
        check_array(x, name)
        assert x.usm_type == ("host" if name == "host memory" else "device")


def test_a_pickle_with_its_bytes_out_of_band():
    buffer = (STORED / "out_of_band.buffer").read_bytes()
    check_array(unpickled("out_of_band", buffers=[buffer]), "permuted")


def test_pickles_in_double_precision():
    if HAS_FLOAT64:
        real, complex_ = unpickled("double_precision")
        check(real, [0.1, -1e300], "float64")
        check(complex_, [0.1 - 1e300j], "complex128")
    else:
        with pytest.raises(ValueError, match="does not support float64"):
            unpickled("double_precision")


@pytest.mark.parametrize(
    ("algorithm", "draw", "child_draw"),
    [
        ("philox", [612603520, 33911768, 1606602913], [553842849]),
        ("threefry", [206022459, 1948239572, 151113616], [1164716775]),
    ],
)
def test_a_pickled_generator_continues_its_stream(algorithm, draw, child_draw):
    generator = unpickled("generators")[algorithm]
    assert generator.algorithm == algorithm
    assert generator.integers(2**31, size=3).tolist() == draw
    assert generator.spawn(1)[0].integers(2**31, size=1).tolist() == child_draw


def test_pickled_named_results():
    values, inverse, counts = {"values": [3, 5]}, {"inverse_indices": [0, 0, 1]}, {"counts": [2, 1]}
    assert [{k: x.tolist() for k, x in own._asdict().items()} for own in unpickled("results")] == [
        values | {"indices": [0, 2]} | inverse | counts,
        values | counts,
        values | inverse,
        {"values": [5], "indices": [2]},
        {"eigenvalues": [2], "eigenvectors": [[1]]},
        {"eigenvalues": [2], "eigenvectors": [[1]]},
        {"Q": [[1]], "R": [[2]]},
        {"U": [[1]], "S": [2], "Vh": [[1]]},
        {"sign": 1, "logabsdet": 0},
    ]


def test_pickled_dtype_facts_and_errors():
    floats, integers, error = unpickled("others")
    assert (floats.dtype, floats.bits, floats.eps) == (xp.float32, 32, 2**-23)
    assert (integers.dtype, integers.min, integers.max) == (xp.int8, -128, 127)
    assert (type(error), error.args) == (xp.ExecutionPlacementError, ("apart",))


def test_pickled_errors_of_every_class():
    errors = unpickled("errors")
    assert [error.args for error in errors] == [("build",), ("copy",), ("refused",)]
    kinds = (RuntimeError, BufferError, TypeError)
    assert all(map(isinstance, errors, kinds))


@pytest.mark.parametrize(
    "name",
    "bool int16 float16 complex64 0-d empty fortran padded_records unicode_field".split(),  # noqa: SIM905
)
def test_npy_files_load_and_are_written_alike(name):
    path, written = STORED / f"{name}.npy", io.BytesIO()
    x = xp.load(path)
    check_array(x, name)
    xp.save(written, x)
    assert written.getvalue() == path.read_bytes()
