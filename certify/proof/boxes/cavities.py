"""The first half of a sweep: bounds on what each variable sends to each of its factors."""

from typing import NamedTuple

from certify._jit import kernel, unsigned
from certify.model.arrays import Floats, Indices
from certify.proof.numerics.non_negative import one, times_down, times_up


class Variables(NamedTuple):
    state_starts: Indices
    variable_starts: Indices
    incoming: Indices  # where each message to a variable begins, laid out by `variable_starts`
    reference: Indices
    fields: Floats  # bounds on each state's field, against the reference state
    logs: bool


@kernel
def bound_cavities(
    start: int, stop: int, variables: Variables, box: Floats, cavities: Floats
) -> None:
    """n_{i→I} = field · Π_{J ≠ I} m_{J→i}: the product before I times the product after it."""
    state_starts, variable_starts, incoming, reference, fields, logs = variables
    for variable in range(start, stop):
        first, last = variable_starts[variable], variable_starts[variable + 1]
        for state in range(state_starts[variable + 1] - state_starts[variable]):
            if state == reference[variable]:
                continue
            own = unsigned(state_starts[variable] + state)
            low, high = fields[0, own], fields[1, own]
            for link in range(first, last):
                at = unsigned(incoming[link] + state)
                cavities[0, at], cavities[1, at] = low, high
                low, high = times_down(low, box[0, at], logs), times_up(high, box[1, at], logs)
            low = high = one(logs)
            for link in range(last - 1, first, -1):
                at, before = unsigned(incoming[link] + state), unsigned(incoming[link - 1] + state)
                low, high = times_down(low, box[0, at], logs), times_up(high, box[1, at], logs)
                cavities[0, before] = times_down(cavities[0, before], low, logs)
                cavities[1, before] = times_up(cavities[1, before], high, logs)
