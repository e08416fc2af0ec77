"""The error for bad input."""

import math
from numbers import Real


class ModelError(ValueError):
    """The input cannot be used. The message is one line that names the cause."""


def positive_number(name: str, value: object, *, finite: bool = True) -> float:
    """`value` as a float, or a `ModelError` about `name`."""
    try:
        number = float(value) if isinstance(value, Real) else math.nan
    except OverflowError:
        raise ModelError(f"{name} is too large for floating point") from None
    if not number > 0 or (finite and number == math.inf):
        kind = "positive, finite" if finite else "positive"
        raise ModelError(f"{name} must be a {kind} number, not {value!r}")
    return number
