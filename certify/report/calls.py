"""The next step, written so that it can be typed."""

from typing import Protocol


class Call(Protocol):
    """Spells a command on the model at hand, in Python or for the shell."""

    def __call__(self, verb: str, /, **options: object) -> str: ...


def python_call(verb: str, /, **options: object) -> str:
    if verb == "bounds":
        return "result.belief_bounds"
    function = "critical_temperature" if verb == "critical" else verb
    arguments = ["model", *(f"{name}={value!r}" for name, value in options.items())]
    return f"certify.{function}({', '.join(arguments)})"
