"""How results read in a terminal, a REPL and a notebook."""

from dataclasses import fields
from typing import Any


class Displayed:
    """Gives a result type its printed forms."""

    def __repr__(self: Any) -> str:
        facts = ", ".join(f"{field.name}={getattr(self, field.name)!r}" for field in fields(self))
        return f"{type(self).__name__}({facts})"
