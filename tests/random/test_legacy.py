"""The module's functions, `RandomState` and the bit generators."""

import copy
import inspect
import pickle

import numpy as np
import pytest

import clxp as xp
from clxp import random
from tests.random import streams
from tests.support import check

pytestmark = pytest.mark.usefixtures("unfused")
KINDS = ["PCG64", "MT19937", "PCG64DXSM", "SFC64", "Philox", "Threefry"]


def following(source):
    return source.random(3).tolist()


def test_every_name_of_numpys_is_there():
    assert [name for name in np.random.__all__ if not hasattr(random, name)] == []
    assert random.SeedSequence is np.random.SeedSequence


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="it has no signatures")
@pytest.mark.parametrize("kind", ["Generator", "RandomState"])
def test_methods_take_numpys_arguments_first(kind):
    for name, theirs in vars(getattr(np.random, kind)).items():
        if callable(theirs) and not name.startswith("_"):
            want = list(inspect.signature(theirs).parameters)
            ours = inspect.signature(getattr(getattr(random, kind), name)).parameters
            assert list(ours)[: len(want)] == want, name


def test_the_functions_are_the_methods_of_one_state():
    random.seed(5)
    twin = random.default_rng(random.RandomState(5))
    for got, want in [
        (random.rand(2, 3), twin.random((2, 3))),
        (random.randn(), twin.standard_normal()),
        (random.randint(3, 9, 5, "int8"), twin.integers(3, 9, 5, "int8")),
        (random.random_integers(2, size=9), twin.integers(1, 3, 9)),
        (random.ranf(2), twin.random(2)),
        (random.uniform(3, 1, 4), twin.random(4) * -2 + 3),
        (random.poisson([1, 50]), twin.poisson([1, 50])),
        (random.choice([4, 5, 6], 2, False), twin.choice([4, 5, 6], 2, False)),
    ]:
        check(got, xp.asnumpy(want))


def test_the_functions_follow_the_data_and_then_the_default_device(auto):
    x = xp.ones(3, device=auto)
    assert random.normal(0, x).device == random.permutation(x).device == auto
    assert random.rand().device == xp.default_device() != auto
    with xp.use_device(auto):
        assert random.rand().device == auto


@pytest.mark.parametrize("legacy", [True, False])
def test_a_state_brings_back_its_stream(legacy):
    state = random.get_state(legacy)
    want, other = following(random), random.RandomState()
    for source in (random, other):
        source.set_state(state)
        assert following(source) == want
    with pytest.raises(ValueError, match="NumPy's"):
        other.set_state(np.random.RandomState(0).get_state(legacy))


def test_a_random_state_is_copied_and_pickled():
    state = random.RandomState()
    clones = [copy.copy(state), copy.deepcopy(state), pickle.loads(pickle.dumps(state))]
    assert [following(clone) for clone in clones] == [following(state)] * 3
    assert b"clxp.random._" not in pickle.dumps(state)


def test_each_name_has_a_stream_of_its_own():
    sources = [getattr(random, kind)(1) for kind in KINDS]
    sources += [random.Philox(1, counter=1), random.Philox(key=2**100), random.PCG64(1).jumped()]
    sources += [random.PCG64(1).jumped(2), *random.SFC64(1).spawn(2)]
    clones = pickle.loads(pickle.dumps(sources))
    assert list(map(type, clones)) == list(map(type, sources))
    found = [following(random.Generator(bits)) for bits in sources]
    assert found == [following(random.Generator(bit_generator=bits)) for bits in clones]
    assert len(set(map(tuple, found))) == len(sources)
    assert found[0] == following(random.default_rng(random.SeedSequence(1)))
    assert found[5] == following(random.default_rng(1, "threefry"))


def test_generators_share_their_bit_generator():
    bits = random.PCG64(1)
    first, second, state = random.Generator(bits), random.default_rng(bits), bits.state
    assert first.bit_generator is bits
    assert first.bytes(7) == streams.words(1, 0, [0, 1], 32).astype("<u4").tobytes()[:7]
    check(second.random(3, xp.float32), streams.uniforms(1, 1, range(3), "float32"))
    check(bits.advance(3).random_raw(2), streams.words(1, 5, [0, 1], 64))
    bits.state = state
    check(second.random(3, xp.float32), streams.uniforms(1, 0, range(3), "float32"))
    with pytest.raises(ValueError, match="SFC64"):
        random.SFC64().state = state


def test_lists_and_numpy_arrays_are_shuffled_in_place():
    order, names = random.default_rng(0).permutation(5).tolist(), list("abcde")
    table = np.arange(10).reshape(2, 5)
    want = table[:, order]
    random.default_rng(0).shuffle(names)
    random.default_rng(0).shuffle(table, 1)
    assert names == ["abcde"[k] for k in order]
    assert (table == want).all()
