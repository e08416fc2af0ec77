"""A check on options that count something."""

from numbers import Integral

from certify.model.errors import ModelError


def whole_number(name: str, value: object, *, least: int = 0) -> int:
    """`value` as an int, or a `ModelError` about `name`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ModelError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)
