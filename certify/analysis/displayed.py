"""How a result prints itself. This is the only import that points up the layers."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from certify.report.summary import Summary


class Displayed:
    """Gives a result type its printed forms. The wording is in `report/`."""

    def summary(self, thorough: bool = True) -> "Summary":
        """The answer in one sentence, then the facts behind it.

        A thorough one computes further facts, such as the fixed points' beliefs. `repr` does not.
        """
        from certify.report.results import summarise

        return summarise(self, thorough)

    def __repr__(self) -> str:
        return repr(self.summary(thorough=False))

    def _repr_html_(self) -> str:
        return self.summary(thorough=False)._repr_html_()
