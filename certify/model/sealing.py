"""Arrays that nobody can write to, for everything that the checker shares with a search."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

import numpy as np

Value = TypeVar("Value")


def sealed(value: Value) -> Value:
    """An array, or each array in a tuple, as a view that cannot be made writable again.

    numpy's own flag can simply be switched back, so the view goes through a read-only buffer.
    An array that owns its data is taken over, and any other is copied.
    """
    if isinstance(value, np.ndarray):
        base: Any = value.base
        if type(base) is memoryview and base.readonly and base.c_contiguous:
            return value
        owner = value if base is None and value.flags.c_contiguous else value.copy()
        owner.setflags(write=False)
        return np.asarray(owner.data)  # type: ignore[return-value]
    if isinstance(value, tuple):
        return cast(Value, getattr(value, "_make", tuple)(map(sealed, value)))
    return value


def seal_fields(instance: Any) -> None:
    """Seals the arrays of a frozen dataclass, from its `__post_init__`."""
    state = vars(instance)
    for name, value in state.items():
        state[name] = sealed(value)


class lazy(Generic[Value]):
    """A property that is computed once. In Python 3.11 `cached_property` locks out all threads."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = vars(instance)[self._compute.__name__] = self._finish(self._compute(instance))
        return value

    def _finish(self, value: Value) -> Value:
        return value


class sealed_property(lazy[Value]):
    """A property that is computed once, and sealed."""

    def _finish(self, value: Value) -> Value:
        return sealed(value)
