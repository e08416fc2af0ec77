"""The floating-point problem that every solver in this package works on."""

from dataclasses import dataclass

from certify.model.arrays import Floats, frozen
from certify.model.wiring import Wiring


@dataclass(frozen=True, eq=False)
class Problem:
    """A factor graph at one temperature, in logarithms.

    Every variable has two states or more, every factor two variables or more, and every state a
    non-zero entry in each of its factors. A zero entry is -inf. Unary terms are the finite
    `fields`, one for each state.

    *Messages* are the logarithms of the factor-to-variable messages, in one flat array laid out
    by `wiring.message_starts`. Each edge's entries matter only up to a constant.
    """

    wiring: Wiring
    logs: Floats
    fields: Floats

    def __post_init__(self) -> None:
        frozen(self.logs)
        frozen(self.fields)
