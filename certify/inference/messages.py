"""Messages to start from, and the beliefs that messages stand for."""

import numpy as np

from certify.inference import sweep_kernels
from certify.inference.ragged import normalised, shifted
from certify.inference.sweeper import Sweeper
from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats
from certify.model.errors import ModelError

# How far below the best state a guess puts a state that it rules out.
_RULED_OUT = 50.0


def start_messages(problem: Problem, start: Floats | None) -> Floats:
    """A checked copy of `start` with each message's largest entry 0; uniform for None."""
    starts = problem.wiring.message_starts
    if start is None:
        return np.zeros(starts[-1])
    start = np.asarray(start, dtype=np.float64)
    if start.shape != (starts[-1],) or not np.isfinite(start).all():
        raise ModelError(f"start must hold {starts[-1]} finite log-messages")
    return shifted(start, starts)


def random_messages(problem: Problem, rng: np.random.Generator, scale: float = 1.0) -> Floats:
    """Independent normal log-messages with standard deviation `scale`."""
    return rng.normal(0, scale, int(problem.wiring.message_starts[-1]))


def messages_towards(problem: Problem, log_beliefs: Floats) -> Floats:
    """What each factor would send if its variables' cavities were these log-beliefs.

    They need not be normalised. -inf rules a state out, as far as positive messages can.
    """
    guess = shifted(np.asarray(log_beliefs, dtype=np.float64), problem.wiring.state_starts)
    finite = guess > -np.inf
    if not finite.all():
        depth = (
            _RULED_OUT + np.ptp(problem.logs[problem.logs > -np.inf]) if len(problem.logs) else 0
        )
        guess[~finite] = guess[finite].min() - depth
    sweeper = Sweeper(problem, start_messages(problem, None), fields=guess)
    sweeper.sweep(1)
    return sweeper.messages()


def message_sums(problem: Problem, messages: Floats) -> Floats:
    """Σ_{I∋i} m_{I→i}(a), for each state a of each variable i."""
    sums = np.zeros(len(problem.fields))
    _add_along_edges(problem, sums, messages, into_states=True)
    return sums


def node_beliefs(problem: Problem, messages: Floats) -> Floats:
    """Normalised log-beliefs, laid out by `wiring.state_starts`: equation (7)."""
    return normalised(problem.fields + message_sums(problem, messages), problem.wiring.state_starts)


def cavities(problem: Problem, log_beliefs: Floats, messages: Floats) -> Floats:
    """The log variable-to-factor messages: equation (6)."""
    result = -np.asarray(messages, dtype=np.float64)
    _add_along_edges(problem, log_beliefs, result, into_states=False)
    return result


def summed_cavities(problem: Problem, messages: Floats) -> Floats:
    """`cavities` up to constants, for messages ≤ 0. A huge message absorbs none of the others."""
    fields = shifted(problem.fields, problem.wiring.state_starts)
    result = cavities(problem, fields + message_sums(problem, messages), messages)
    huge = (messages < -sweep_kernels.LARGE_LOG) & (result > sweep_kernels.ABSORBED * messages)
    if huge.any():
        others = fields + message_sums(problem, np.where(huge, 0, messages))
        result[huge] = others[problem.wiring.message_state[huge]]
    return shifted(result, problem.wiring.message_starts)


def _add_along_edges(
    problem: Problem, by_state: Floats, by_message: Floats, *, into_states: bool
) -> None:
    wiring = problem.wiring
    arrays = [np.require(array, np.float64, ["C", "W"]) for array in (by_state, by_message)]
    if [array.shape for array in arrays] != [problem.fields.shape, (wiring.message_starts[-1],)]:
        raise ModelError("the beliefs or messages do not have the size that the model needs")
    sweep_kernels.add_along_edges(
        arrays[0], arrays[1], into_states, wiring.edge_variable, wiring.state_starts
    )
