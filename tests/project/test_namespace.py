"""The namespace has the standard's names and signatures, and does its work on the device."""

import inspect
from inspect import Parameter

import array_api_strict as strict
import numpy as np
import pytest

import clxp as xp
from dev.catalogue import member_of

NOT_STANDARD = {
    *["ArrayAPIStrictFlags", "get_array_api_strict_flags", "set_array_api_strict_flags"],
    *["reset_array_api_strict_flags", "Device", "__version__", "__buffer__"],
}
StrictArray = type(strict.asarray(0))
NAMES = sorted(set(strict.__all__) - NOT_STANDARD)
MEMBERS = sorted(
    name
    for name, member in vars(StrictArray).items()
    if name not in NOT_STANDARD
    and (isinstance(member, property) or inspect.isfunction(member))
    and (name.endswith("__") or not name.startswith("_"))
)


def check_signature(ours, theirs):
    """Require every call that the standard allows. Anything more must be optional."""
    got = dict(inspect.signature(ours).parameters)
    names = list(got)
    for position, want in enumerate(inspect.signature(theirs).parameters.values()):
        own = got.pop(want.name if want.kind is Parameter.KEYWORD_ONLY else names[position])
        if want.name == "self":
            continue
        is_wider = (
            want.kind is not Parameter.VAR_POSITIONAL and own.kind is own.POSITIONAL_OR_KEYWORD
        )
        assert own.kind == want.kind or is_wider, want.name
        assert own.name == want.name or want.kind in (want.POSITIONAL_ONLY, want.VAR_POSITIONAL)
        if want.default is not Parameter.empty:
            # array-api-strict has a marker of its own for some arguments that default to None.
            marker = type(want.default).__module__.startswith("array_api_strict")
            assert own.default == (None if marker else want.default), want.name
    assert all(p.default is not p.empty or p.kind is p.VAR_KEYWORD for p in got.values())


def test_version():
    assert xp.__array_api_version__ == strict.__array_api_version__ == "2025.12"


@pytest.mark.parametrize("name", NAMES)
def test_names_and_signatures(name):
    ours, theirs = getattr(xp, name), getattr(strict, name)
    assert name in xp.__all__ or name.startswith("__")
    if inspect.isfunction(theirs):
        check_signature(ours, theirs)
        assert ours.__doc__


@pytest.mark.parametrize("name", MEMBERS)
def test_members_of_the_array(name):
    ours, theirs = member_of(xp.Array, name), getattr(StrictArray, name)
    if isinstance(theirs, property):
        assert isinstance(ours, property)
    elif name == "to_device":
        # array-api-strict also takes `stream` by position, which the standard does not.
        check_signature(ours, lambda self, device, /, *, stream=None: None)
    else:
        check_signature(ours, theirs)


def assigned(x, key, value):
    x[key] = value
    return x


# Each takes a matrix of floats and a vector of valid indices, one for each row.
VIEWS = {
    "broadcast_arrays": lambda x, i: xp.broadcast_arrays(x, i[:, None]),
    "moveaxis": lambda x, i: xp.moveaxis(x, 0, 1),
    "unstack": lambda x, i: xp.unstack(x, axis=1),
}
NO_DOWNLOAD = {
    "concat": lambda x, i: xp.concat([x, x]),
    "stack": lambda x, i: xp.stack([x, x]),
    "repeat": lambda x, i: xp.repeat(x, 2),
    "roll": lambda x, i: xp.roll(x, 1),
    "tile": lambda x, i: xp.tile(x, (2, 1)),
    "reshape": lambda x, i: xp.reshape(x.T, (-1,)),
    "diff": lambda x, i: xp.diff(x, prepend=x),
    "cumulative_sum": lambda x, i: xp.cumulative_sum(x, axis=0),
    "cumulative_prod": lambda x, i: xp.cumulative_prod(x, axis=1),
    "sort": lambda x, i: xp.sort(x, axis=0),
    "sort rows": lambda x, i: xp.sort(x),
    "argsort": lambda x, i: xp.argsort(x, axis=0),
    "argsort rows": lambda x, i: xp.argsort(x),
    "searchsorted": lambda x, i: xp.searchsorted(xp.sort(x[:, 0]), x),
    "isin": lambda x, i: xp.isin(i, i[::2]),
    "fill a mask": lambda x, i: assigned(x, x > 0, 1),
}
# These need a size that depends on the data, or to know that their indices are in range.
SMALL_DOWNLOAD = {
    "gather": lambda x, i: x[i, i % 3],
    "scatter": lambda x, i: assigned(x, i, x + 1),
    "read a mask": lambda x, i: x[x > 0],
    "write a mask": lambda x, i: assigned(x, i >= 0, x[::-1, :]),
    "take": lambda x, i: xp.take(x, i, axis=0),
    "take_along_axis": lambda x, i: xp.take_along_axis(x, i[:, None], axis=0),
    "repeat by an array": lambda x, i: xp.repeat(x, i % 3, axis=0),
    "nonzero": lambda x, i: xp.nonzero(x),
    "searchsorted with a sorter": lambda x, i: xp.searchsorted(i, i, sorter=xp.argsort(i)),
    "unique_all": lambda x, i: xp.unique_all(x),
    "unique_counts": lambda x, i: xp.unique_counts(x),
    "unique_inverse": lambda x, i: xp.unique_inverse(x),
    "unique_values": lambda x, i: xp.unique_values(x),
}
CALLS = VIEWS | NO_DOWNLOAD | SMALL_DOWNLOAD


@pytest.mark.parametrize("rows", [20, 9001])
@pytest.mark.parametrize("name", CALLS)
def test_the_work_stays_on_the_device(rng, auto, name, rows):
    with xp.use_device(auto):
        x = xp.asarray(rng.integers(-9, 9, (rows, 3)).astype(np.float32)).finish()
        indices = xp.asarray(rng.integers(0, rows, rows)).finish()
        with xp.profile() as p:
            results = CALLS[name](x, indices)
            for result in results if isinstance(results, tuple) else [results]:
                assert result.finish().device == auto
    assert p.host_calls == 0
    assert p.bytes_to_host <= (32 if name in SMALL_DOWNLOAD else 0)
    assert (p.kernels == 0) == (name in VIEWS)


@pytest.mark.parametrize("name", CALLS)
def test_results_follow_their_operands(auto, name):
    x = xp.asarray(np.ones((4, 3), "float32"), device=auto, usm_type="shared")
    indices = xp.asarray([3, 0, 0, 1], device=auto, usm_type="shared")
    results = CALLS[name](x, indices)
    for result in results if isinstance(results, tuple) else [results]:
        assert (result.device, result.usm_type) == (auto, "shared")
