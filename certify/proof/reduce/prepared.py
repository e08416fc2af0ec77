"""A model with its reductions, which every verb makes once and then shares."""

from certify.model.graph import FactorGraph
from certify.model.restriction import Restriction
from certify.model.sealing import lazy
from certify.proof.reduce.slicing import Sliced, slice_model
from certify.proof.reduce.two_core import Core


class Prepared:
    """Each reduction is made when it is first needed, and is sealed."""

    def __init__(self, model: FactorGraph) -> None:
        self.model = model

    @lazy
    def restriction(self) -> Restriction:
        return Restriction.of(self.model)

    @lazy
    def sliced(self) -> Sliced:
        return slice_model(self.model, self.restriction)

    @lazy
    def core(self) -> Core:
        return Core.of(self.sliced)

    def __reduce__(self) -> tuple[type["Prepared"], tuple[FactorGraph]]:
        """Pickling would break the seals, so another process makes the reductions again."""
        return Prepared, (self.model,)
