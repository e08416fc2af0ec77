"""The state that searches share with each other, and keep from one turn to the next."""

from dataclasses import dataclass, field

from certify.inference.tempered_graph import Problem
from certify.model.arrays import Floats, Indices, Mask, indices
from certify.model.sealing import lazy
from certify.proof.certificate import Betas
from certify.proof.pairs.pair_box import is_in_range
from certify.proof.reduce.barren import Barren
from certify.proof.reduce.folding import Folded, fold
from certify.proof.reduce.two_core import Core
from certify.proof.time_limit import Deadline
from certify.search.tools.barren import worth_setting_aside
from certify.search.tools.existence import ExistenceProofs
from certify.search.tools.hunt import Hunt
from certify.search.tools.narrowing import Narrowing
from certify.search.tools.pair_narrowing import PairNarrowing
from certify.search.tools.references import lasting, likeliest_states, midpoint, short_run
from certify.search.tools.tightening import Tightening


@dataclass(frozen=True)
class Memory:
    """What searches found at nearby temperatures, to start from."""

    # By the name of the method, and the bytes of the components' numbers.
    allocations: dict[tuple[str, bytes], Floats] = field(default_factory=dict)
    # The messages at some fixed points, by the number of the component.
    fixed_points: dict[int, list[Floats]] = field(default_factory=dict)


class Workspace:
    """Work on some components at one interval of temperatures. Each piece is made when needed."""

    def __init__(self, core: Core, components: Indices, betas: Betas, memory: Memory) -> None:
        self.core, self.components, self.betas, self.memory = core, components, betas, memory
        self._selections: dict[bytes, Workspace] = {}
        self._first_messages: Floats | None = None
        self._narrowing: Narrowing | None = None
        self._pair_narrowing: PairNarrowing | None = None
        self._tightening: Tightening | None = None
        self._existence: ExistenceProofs | None = None

    def select(self, chosen: Mask) -> "Workspace":
        """The workspace for some of the components. It is the same one each time."""
        key = chosen.tobytes()
        if key not in self._selections:
            core, components = self.core.select(chosen), indices(self.components[chosen])
            self._selections[key] = Workspace(core, components, self.betas, self.memory)
        return self._selections[key]

    @lazy
    def folded(self) -> Folded:
        return fold(self.core, self.betas)

    @lazy
    def problem(self) -> Problem:
        return midpoint(self.folded)

    def narrowing(self, deadline: Deadline) -> Narrowing:
        """The box around all fixed points."""
        if self._narrowing is None:
            self._narrowing = Narrowing(self.folded, self.problem, self._messages(deadline))
        return self._narrowing

    def pair_narrowing(self, deadline: Deadline) -> PairNarrowing | None:
        """The same for large graphs of pair factors, if their numbers are in its range."""
        if self._pair_narrowing is None and is_in_range(self.folded):
            self._pair_narrowing = PairNarrowing(self.folded, self.problem, deadline)
        return self._pair_narrowing

    @property
    def has_pair_narrowing(self) -> bool:
        return self._pair_narrowing is not None

    @lazy
    def barren(self) -> Barren:
        return worth_setting_aside(self.folded)

    def tightening(self, deadline: Deadline) -> Tightening:
        """The cones around all fixed points. For one component only."""
        if self._tightening is None:
            problem = midpoint(self.barren.rest)
            whole = self.barren.rest is self.folded
            messages = self._messages(deadline) if whole else short_run(problem, deadline)
            (reference,) = likeliest_states(problem, lasting(problem, messages, deadline))
            self._tightening = Tightening(self.barren, reference)
        return self._tightening

    def existence(self, deadline: Deadline) -> ExistenceProofs:
        """The fixed points that were found, and proofs that they exist. For one component only."""
        if self._existence is None:
            remembered = self.memory.fixed_points.setdefault(int(self.components[0]), [])
            hunt = Hunt(self.folded, self.problem, self._messages(deadline), remembered)
            self._existence = ExistenceProofs(self.folded, hunt)
        return self._existence

    def _messages(self, deadline: Deadline) -> Floats:
        if self._first_messages is None:
            self._first_messages = short_run(self.problem, deadline)
        return self._first_messages
