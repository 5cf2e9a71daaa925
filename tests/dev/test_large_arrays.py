"""The tool for arrays beyond 32-bit indices, at a size that is quick."""

from unittest import mock

import clxp as xp
from dev import large_arrays

ARGUMENTS = ["--elements", str(2**17 + 7)]


def test_every_check_passes(capsys):
    assert large_arrays.main(ARGUMENTS) == 0, capsys.readouterr().out
    assert capsys.readouterr().out.count(" ok ") == len(large_arrays.CHECKS)


def test_one_wrong_element_fails_its_check_and_no_other(capsys):
    real = xp.cumulative_sum

    def faulty(x, dtype):
        sums = real(x, dtype=dtype)
        sums[30_000] = 0
        return sums

    with mock.patch.object(xp, "cumulative_sum", faulty):
        assert large_arrays.main([*ARGUMENTS, "--only", "cumulative_sum", "fill"]) == 1
    output = capsys.readouterr().out
    assert "cumulative_sum  FAILED" in output and "fill            ok" in output
