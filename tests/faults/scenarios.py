"""Operations to break off at every possible point, and the state that must hold afterwards."""

import numpy as np

import clxp as xp

#: Each changes `s.x` at most, in one step. They run on NumPy too.
OPERATIONS = {
    "evaluate": lambda ns, s: s.read(s.pending * 2),
    "reduce": lambda ns, s: s.read(ns.sum(s.x, dtype=ns.int32)),
    "sort": lambda ns, s: s.read(ns.sort(s.x)),
    "update": lambda ns, s: ns.add(s.x, s.other, out=s.x),
    "strided write": lambda ns, s: s.x.__setitem__(slice(None, None, -2), s.other[::2]),
    "overlapping write": lambda ns, s: s.x.__setitem__(slice(1, None), s.x[:-1]),
    "one element": lambda ns, s: s.x.__setitem__(3, -1),
    "in place": lambda ns, s: s.settle(ns.add(s.x, s.other, out=s.x)),
    "part in place": lambda ns, s: s.settle(ns.add(s.x[5:], s.other[5:], out=s.x[5:])),
    "overlap settled": lambda ns, s: s.settle(ns.add(s.x[1:9], s.x[:8], out=s.x[1:9])),
    "two results": lambda ns, s: s.read(ns.concat([s.pending + 1, ns.roll(s.pending, 3)])),
    "product": lambda ns, s: s.read(ns.reshape(s.x, (8, 8)) @ ns.reshape(s.pending, (8, 8))),
    "scatter": lambda ns, s: s.x.__setitem__(s.places, 5),
}


class State:
    """Arrays that depend on one another, in NumPy or on a device."""

    def __init__(self, size, device=None, *, stored=True):
        def array(values):
            return values if device is None else xp.asarray(values, device=device)

        self.read = np.array if device is None else xp.asnumpy
        self.base = array(np.arange(size, dtype="int32"))
        self.other = array(np.arange(size, dtype="int32") % 7)
        self.places = np.array([4, 1])
        self.x = self.base * 2
        if stored:
            self.read(self.x)
        self.pending = self.x * 2

    def settle(self, _):
        """Evaluate `x` when no other array needs its old values, so that it changes in place."""
        self.read(self.pending)
        self.read(self.x)

    def go_on(self):
        """Write to all that a leftover of the operation could read, and return every value."""
        self.other[1:] = 0
        self.base[1:] = 0
        self.other[0] = 9
        self.x[1] = -7
        self.x[2] = -8
        return np.stack([self.read(a) for a in (self.x, self.pending, self.base, self.other)])


def outcomes(operation, size):
    """Return what `go_on` gives if the operation did not happen, and if it did."""
    done = State(size)
    operation(np, done)
    return State(size).go_on(), done.go_on()
