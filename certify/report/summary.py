"""An answer as a sentence, labelled facts and tables, in plain text or in HTML."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape

from certify.report.words import plain


@dataclass
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def lines(self) -> list[str]:
        return ["", plain(self.title), *_columns([self.header, *self.rows])]

    def html(self) -> str:
        rows = [_row(self.header, "th"), *(_row(row, "td") for row in self.rows)]
        return f"<p>{_escaped(self.title)}</p><table>{''.join(rows)}</table>"


@dataclass(repr=False)
class Summary:
    """Every piece may hold a user's text: it is made harmless when it is rendered."""

    headline: str
    facts: list[tuple[str, str]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)

    def add(self, label: str, *lines: str) -> None:
        self.facts += [("" if number else label, line) for number, line in enumerate(lines)]

    def __repr__(self) -> str:
        tables = (line for table in self.tables for line in table.lines())
        return "\n".join([plain(self.headline), *_columns(self.facts), *tables])

    def _repr_html_(self) -> str:
        facts = "".join(_row(fact, "td") for fact in self.facts)
        tables = "".join(table.html() for table in self.tables)
        # The classes keep Jupyter from reading text between dollar signs as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><strong>{_escaped(self.headline)}</strong></p><table>{facts}</table>{tables}</div>"
        )


def _columns(rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]


def _escaped(value: object) -> str:
    return escape(plain(value))


def _row(cells: Sequence[object], tag: str) -> str:
    inner = "".join(f'<{tag} style="text-align:left">{_escaped(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"
