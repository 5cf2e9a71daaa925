"""File objects that cannot seek."""

import io

from numpy.lib import format as npy


def npy_bytes(a, version=None):
    file = io.BytesIO()
    npy.write_array(file, a, version)
    return file.getvalue()


class Trickle(io.RawIOBase):
    """A pipe that moves at most `step` bytes at a time."""

    def __init__(self, data=b"", step=7):
        self.data, self.step, self.place = data, step, 0

    def read(self, size):
        part = self.data[self.place : self.place + min(size, self.step)]
        self.place += len(part)
        return part

    def write(self, data):
        self.data += bytes(data[: self.step])
        return min(len(data), self.step)


class Sink:
    """Counts what it is given, and has nothing but `write`."""

    count = 0

    def write(self, data):
        self.count += len(data)
