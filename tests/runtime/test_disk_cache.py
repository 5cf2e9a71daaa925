import pytest

from tests.process import output_of

SCRIPT = """
    import sys, clxp
    with clxp.profile() as p:
        x = clxp.arange(int(sys.argv[1]), dtype="int64").finish()
        total = int(clxp.sum(x * int(sys.argv[2])))
    print(total, p.compiles)
"""


def run(directory, size, factor):
    printed = output_of(
        SCRIPT, str(size), str(factor), CLXP_CACHE_DIR=directory, CLXP_FUSION="auto"
    )
    total, compiles = map(int, printed.split())
    assert total == factor * size * (size - 1) // 2
    return compiles


def test_a_second_process_compiles_nothing_at_any_size(tmp_path):
    assert run(tmp_path, 100_000, 3) == 2
    assert run(tmp_path, 3_000_001, 5) == 0
    assert run(tmp_path, 50, 7) == 0
    assert {path.suffix for path in tmp_path.iterdir()} == {".clbin"}


def test_damaged_binaries_are_rebuilt(tmp_path):
    run(tmp_path, 100_000, 3)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-100])
    assert run(tmp_path, 100_000, 3) == 2
    assert run(tmp_path, 100_000, 3) == 0


def test_a_cache_that_cannot_be_written_is_bypassed(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "kernels", 100_000, 3) == 2


@pytest.mark.parametrize("part", range(4))
def test_binaries_are_keyed_by_driver_device_and_options(cold_device, part):
    compiler, source = cold_device._backend.compiler, "__kernel void nothing(void) {}"
    compiler.build(source)
    assert compiler.is_cached(source) and not compiler.is_cached(source + " ")
    compiler._identity = tuple(p + "x" * (i == part) for i, p in enumerate(compiler._identity))
    assert not compiler.is_cached(source)
