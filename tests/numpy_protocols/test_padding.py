import numpy as np
import pytest

import clxp as xp
from tests.support import check

A = np.arange(12).reshape(3, 4)


@pytest.mark.parametrize(
    "width, options",
    [
        (1, {}),
        (((0, 1), (2, 3)), {"constant_values": ((4, 5), (6, 7))}),
        (0, {"mode": "wrap"}),
        *[((9, 8), {"mode": mode}) for mode in ("edge", "reflect", "symmetric", "wrap")],
    ],
    ids=str,
)
def test_pad(strict, width, options):
    for a in (A, A[:1]):
        check(xp.pad(xp.asarray(a, device=strict), width, **options), np.pad(a, width, **options))


def test_errors():
    with pytest.raises(ValueError, match="negative"):
        xp.pad(xp.asarray(A), -1)
    with pytest.raises(ValueError, match="empty axis"):
        xp.pad(xp.asarray(A[:0]), 1, "edge")
