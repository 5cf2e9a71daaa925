import numpy as np
import pytest

import clxp as xp

A = np.float32([1.23456, 1e-7, np.nan, np.inf, *range(30)])


@pytest.mark.parametrize(
    "options",
    [
        {"precision": 2, "suppress": True},
        {"threshold": 5, "edgeitems": 2},
        {"linewidth": 30, "nanstr": "?", "infstr": "oo"},
        {"sign": "+", "floatmode": "fixed"},
        {"formatter": {"float_kind": "<{:.1f}>".format}},
    ],
)
def test_options_act_as_numpys_but_leave_numpy_alone(options):
    x, before, plain = xp.asarray(A), np.get_printoptions(), str(A)
    with np.printoptions(**options):
        want = str(A)
        assert str(x) == want
    with xp.printoptions(**options) as in_force:
        assert str(x) == want != plain == str(A)
        assert in_force == xp.get_printoptions() and in_force.items() >= options.items()
        assert np.get_printoptions() == before
    assert str(x) == plain


def test_settings_add_up_and_can_be_restored():
    x = xp.asarray(A[:1])
    with xp.printoptions() as saved:
        xp.set_printoptions(2)
        xp.set_printoptions(sign="+")
        assert repr(x) == "Array([+1.23], dtype=float32)"
        xp.set_printoptions(override_repr=lambda x: f"<{x.size}>")
        assert repr(x) == "<1>"
        xp.set_printoptions(**saved)
        assert repr(x) == "Array([1.23456], dtype=float32)"


@pytest.mark.parametrize(
    "options, error",
    [({"sign": "x"}, ValueError), ({"precision": 1.5}, TypeError), ({"edgeitems": "3"}, TypeError)],
)
def test_a_bad_option_changes_nothing(options, error):
    before = xp.get_printoptions()
    with pytest.raises(error):
        xp.set_printoptions(linewidth=20, **options)
    assert xp.get_printoptions() == before
