"""How results read in a terminal, a REPL and a notebook."""

from typing import Any

from certify.report.summary import Summary


class Displayed:
    """Gives a result type its printed forms."""

    def summary(self: Any) -> Summary:
        """The answer in one sentence, then the facts behind it."""
        from certify.report.brackets import bracket_summary
        from certify.report.verdicts import verdict_summary

        # By name, because these two classes are defined above this layer. Others override this.
        wording: dict[str, Any] = {"Result": verdict_summary, "Bracket": bracket_summary}
        summary: Summary = wording[type(self).__name__](self)
        return summary

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
