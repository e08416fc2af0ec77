"""The error for bad input."""

import math
from numbers import Real


class ModelError(ValueError):
    """The input cannot be used. The message is one line that names the cause."""


def positive_number(name: str, value: object, *, finite: bool = True) -> float:
    """`value` as a float, or a `ModelError` about `name`."""
    if not isinstance(value, Real) or not float(value) > 0 or (finite and math.isinf(value)):
        kind = "positive, finite" if finite else "positive"
        raise ModelError(f"{name} must be a {kind} number, not {value!r}")
    return float(value)
