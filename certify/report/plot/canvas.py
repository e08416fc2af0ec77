"""What all plots share: their Axes, their colours and their lettering."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from certify.proof.certificate import Verdict
from certify.report.words import shortened

SIZE = (7.0, 5.0)
BLUE, ORANGE, GREY = "#2a7ab9", "#e2711d", "#cfcfcf"
COLOURS = {Verdict.UNIQUE: BLUE, Verdict.MULTIPLE: ORANGE, Verdict.UNKNOWN: GREY}


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=SIZE, layout="constrained").add_subplot()


def label(name: object, length: int = 24) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return shortened(name, length).replace("$", r"\$")


def verdict_legend(ax: Axes, verdicts: Iterable[Verdict]) -> None:
    """A key under the Axes, for the verdicts that occur."""
    present = set(verdicts)
    patches = [Patch(color=COLOURS[v], label=str(v)) for v in Verdict if v in present]
    ax.legend(
        handles=patches, loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=3, frameon=False
    )


def temperature_axis(ax: Axes, low: float, high: float) -> None:
    """A logarithmic x axis with plain numbers."""
    ax.set(xscale="log", xlim=(low, high), xlabel="temperature T")
    steps = (1, 1.5, 2, 3, 5, 7) if high < 12 * low else (1, 2, 5) if high < 2e3 * low else (1,)
    ax.xaxis.set_major_locator(LogLocator(subs=steps))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.9g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
