"""Joining the steps of a loop over elements or short rows, each of which changes one array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from clxp._codegen.rounds import can_repeat, in_rounds
from clxp._planner.plan import Plan, Step

_FEWEST_ROUNDS: Final = 8


def _follows(step: Step, before: Step) -> bool:
    """Tell whether a step repeats the launch before it, on the same buffers."""
    if not all(
        len(own.plans) == len(own.outputs) == 1 and not own.effects for own in (step, before)
    ):
        return False
    ((output, donor),), ((earlier, oldest),) = step.outputs.items(), before.outputs.items()
    (plan,), (last,) = step.plans, before.plans
    moved = {earlier: output, oldest: earlier}
    return (
        donor == earlier
        and oldest is not None
        and plan.buffers == [moved.get(slot, slot) for slot in last.buffers]
        and (plan.launch.program, plan.launch.passes) == (last.launch.program, last.launch.passes)
        and can_repeat(plan.launch)
    )


def _as_one(steps: Sequence[Step]) -> Step:
    plans = [step.plans[0] for step in steps]
    ((first, donor),), (last,) = steps[0].outputs.items(), steps[-1].outputs
    plan = Plan(
        in_rounds(plans[0].launch, len(plans)),
        [last if slot == first else slot for slot in plans[0].buffers],
        [argument for own in plans for argument in own.arguments],
        [slot for own in plans for slot in own.computes],
        sum(own.traffic for own in plans),
        is_rigid=True,
    )
    between = {slot for step in steps[:-1] for slot in step.outputs}
    computed = [slot for step in steps for slot in step.computed]
    freed = [slot for step in steps for slot in step.freed if slot not in between]
    return Step({last: donor}, [plan], computed=computed, freed=freed)


def batched(steps: Sequence[Step]) -> list[Step]:
    runs: list[list[Step]] = []
    for step in steps:
        if runs and _follows(step, runs[-1][-1]):
            runs[-1].append(step)
        else:
            runs.append([step])
    return [
        step for run in runs for step in ([_as_one(run)] if len(run) >= _FEWEST_ROUNDS else run)
    ]
