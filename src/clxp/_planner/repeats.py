"""Finding the steps of a loop in the pending nodes that it has left behind.

A *line* lies between two nodes, in the order in which the program made them, and costs the bytes
of the values that cross it. Between steps only the loop's state does. So the ends of steps are
lines that follow like operations, cost the same, and have no cheaper line between them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any, Final

from clxp._codegen.operations import Call, Loop, Update
from clxp._planner import policy
from clxp._planner.signature import Signature
from clxp._planner.structure import HELD, Record

# Elementwise steps share a kernel, as many as have this many operations.
_BUNDLE: Final = 256
# A pattern of steps is found if it repeats after this many at most.
_LONGEST_PATTERN: Final = 8
# A write moves, as in a loop over rows, if it comes at more offsets than a cube has walls.
_WALLS: Final = 6
# One work-group can write this many elements.
_FEW: Final = 1024
#: A loop of such writes is evaluated this many steps at a time.
ROUNDS: Final = 64


class Lines:
    """The lines among the pending nodes `order`, each by the number of nodes before it."""

    def __init__(
        self, records: Sequence[Record], order: Sequence[int], values: Sequence[Any]
    ) -> None:
        self._signatures = [signature for slot in order if (signature := records[slot].signature)]
        self._held = [HELD in records[slot].marks for slot in order]
        first_use, last_use = dict[int, int](), dict[int, int]()
        for number, slot in enumerate(order):
            for source in records[slot].sources:
                first_use.setdefault(source, number)
                last_use[source] = number
        stored = _stored_anyway(records, order, values)
        self._is_stored = [slot in stored for slot in order]
        self._waits = [first_use.get(slot, len(order)) - n for n, slot in enumerate(order)]
        self._last_use = [last_use.get(slot, 0) for slot in order]
        changes, made = [0] * (len(order) + 1), {slot: n + 1 for n, slot in enumerate(order)}
        for slot, last in last_use.items():
            if slot in made or HELD not in records[slot].marks:
                # A value costs more if it might have been fused, above all with its first reader.
                size, start = records[slot].type.nbytes + policy.LAUNCH_BYTES, made.get(slot, 0)
                for end, weight in (
                    [(last, 2)] if slot in stored else [(last, 3), (first_use[slot], 1)]
                ):
                    changes[start] += weight * size
                    changes[end + 1] -= weight * size
        self._costs = list(accumulate(changes))
        self._runs = self._like_lines()

    def _like_lines(self) -> list[list[int]]:
        runs: list[list[int]] = []
        levels: list[tuple[int, dict[Signature, list[int]]]] = []
        for line, signature in enumerate(self._signatures[:-1], 1):
            cost = self._costs[line]
            while levels and levels[-1][0] > cost:
                levels.pop()
            if not levels or levels[-1][0] < cost:
                levels.append((cost, {}))
            run = levels[-1][1].setdefault(signature, [])
            run.append(line)
            if len(run) == 2:
                runs.append(run)
        return runs

    def _best_first(self, runs: list[list[int]]) -> list[list[int]]:
        """Return the runs that reach far: first the cheapest, then those after a due value."""
        reach = max([run[-1] - run[0] for run in runs], default=0)
        runs = [run for run in runs if 2 * (run[-1] - run[0]) >= reach]

        def rank(run: list[int]) -> tuple[int, ...]:
            last = run[0] - 1
            return self._costs[run[0]], not self._is_stored[last], self._waits[last], -last

        return sorted(runs, key=rank)

    def _steps(self, lines: Sequence[int]) -> list[tuple[Signature, ...]]:
        return [tuple(self._signatures[start:end]) for start, end in pairwise(lines)]

    def are_small_writes(self, lines: Sequence[int]) -> bool:
        """Tell whether the steps are of few kinds, and each writes to a few elements."""
        steps = set(self._steps(lines))
        if len(steps) > _LONGEST_PATTERN or len(lines) < 2 + len(steps):
            return False
        step = {own for step in steps for own in step}
        writes = [own for own in step if isinstance(own.operation, Update)]
        if not writes or not all(isinstance(own.operation, Loop | Update) for own in step):
            return False
        sizes = [own.layout.size for own in step if own not in writes]
        sizes += [prod(walk[0]) for own in writes for _, walk in own.readings if walk]
        return bool(max(sizes) <= min(_FEW, min(own.layout.size for own in writes) // _WALLS))

    def of_stored_steps(self) -> list[int]:
        """Return the ends of steps each of which stores a value anyway, as a stencil's do."""
        counts, runs = [0, *accumulate(self._is_stored)], []
        for run in self._runs:
            ends = run[:1] + [end for start, end in pairwise(run) if counts[end] > counts[start]]
            if len(ends) >= 3 - self._is_stored[ends[0] - 1]:
                runs.append(ends)
        if not runs:
            return []
        lines = self._best_first(runs)[0]

        def held(start: int, end: int) -> int:
            return sum([self._held[n] and self._last_use[n] < end for n in range(start, end)])

        # The variables of the latest step still have its temporaries.
        before = held(*lines[-3:-1]) if len(lines) > 2 else 0
        return lines[:-1] if held(*lines[-2:]) > before else lines

    def _long_runs(self) -> list[list[int]]:
        half = len(self._signatures) // 2
        return self._best_first([r for r in self._runs if len(r) > 2 and r[-1] - r[0] >= half])

    def of_bundles(self, to_the_end: bool) -> list[int]:
        """Return the ends of bundles of equal steps. `to_the_end` adds ever smaller bundles."""
        for run in self._long_runs():
            steps = self._steps(run)
            for period in range(1, min(_LONGEST_PATTERN, len(steps) // 2) + 1):
                if steps[period:] != steps[:-period]:
                    continue
                size = 1 << max(_BUNDLE // (run[period] - run[0]), 1).bit_length() - 1
                ends, done, lines = run[period - 1 : -1 : period], 0, []
                while size and (to_the_end or done + size <= len(ends)):
                    if done + size <= len(ends):
                        done += size
                        lines.append(ends[done - 1])
                    else:
                        size //= 2
                return lines
        return []

    def of_varying_steps(self) -> list[int]:
        """Return the cheap lines at which the program branches, if few kinds of step result."""
        if not (runs := self._long_runs()):
            return []
        signatures, most = self._signatures, self._costs[runs[0][0]]
        lines = [line for line in range(1, len(signatures)) if self._costs[line] <= most]
        successors = defaultdict(set)
        for line in lines:
            successors[signatures[line - 1]].add(signatures[line])
        lines = [line for line in lines if len(successors[signatures[line - 1]]) > 1]
        return lines if 2 * sum(map(len, set(self._steps(lines)))) <= len(signatures) else []

    def cheapest(self) -> list[int]:
        """Return one cheap line in the later half, which leaves some nodes after it."""
        count = len(self._signatures)
        return [min(range(count - count // 8 - 1, count // 2, -1), key=self._costs.__getitem__)]


def moving_offsets(records: Sequence[Record], values: Sequence[Any]) -> set[int]:
    """Return the offsets that differ among like nodes, if the graph is a bundle of small writes."""
    places: defaultdict[tuple[Signature, int], list[int]] = defaultdict(list)
    for _, signature, _, _, first in records:
        for place, (_, walk) in enumerate(signature.readings if signature else ()):
            if signature and walk:
                places[signature, place].append(first + place)
    offsets = {key: len({values[n] for n in own}) for key, own in places.items()}
    if any(isinstance(key[0].operation, Update) and n >= ROUNDS // 2 for key, n in offsets.items()):
        return {n for key, own in places.items() if offsets[key] > 1 for n in own}
    return set()


def _stored_anyway(
    records: Sequence[Record], order: Sequence[int], values: Sequence[Any]
) -> set[int]:
    """Return the nodes that no kernel after their own is likely to take in."""
    reads: defaultdict[int, dict[object, int]] = defaultdict(dict)
    offsets: defaultdict[Signature, set[int]] = defaultdict(set)
    costs, found = dict[int, int](), set[int]()
    for slot in order:
        _, signature, sources, _, first = records[slot]
        assert signature is not None
        operation = signature.operation
        own = operation.cost if isinstance(operation, Loop) else 0
        costs[slot] = min(own + sum([costs.get(source, 1) for source in sources]), policy.COSTLY)
        if isinstance(operation, Update):
            offsets[signature].add(values[first + len(signature.readings) - 2])
        elif not isinstance(operation, Loop):
            found.update([slot, *sources] if isinstance(operation, Call) else [slot])
        for place, source in zip(signature.places, sources, strict=True):
            walk = signature.readings[place].walk
            size = prod(walk[0]) if walk else signature.layout.size
            reads[source][walk, values[first + place]] = size
    for slot, (node_type, signature, *_) in enumerate(records):
        is_reread = sum(reads[slot].values()) > 1.5 * node_type.layout.size
        moves = signature is not None and len(offsets.get(signature, ())) > _WALLS
        if moves or (is_reread and costs.get(slot, policy.COSTLY) > policy.TRIVIAL_COST):
            found.add(slot)
    return found
