"""Keeping searches away from the checker's arrays: those are sealed, and searches get copies.

A seal turns an ordinary write into an error. But `ufunc.at` and some BLAS calls ignore it, so
only a copy makes a write harmless.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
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

    def __init__(self, compute: Callable[[Any], Value], name: str | None = None) -> None:
        self._compute, self._name, self.__doc__ = compute, name or compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return cast(Value, self)
        value = vars(instance)[self._name] = self._finish(self._compute(instance))
        return value

    def _finish(self, value: Value) -> Value:
        return value


class sealed_property(lazy[Value]):
    """A property that is computed once, and sealed."""

    def _finish(self, value: Value) -> Value:
        return sealed(value)


def lent(original: Value) -> Value:
    """A stand-in for a frozen dataclass that shares no memory with it.

    Each field and lazy property is copied from the original when it is first used. So nothing is
    computed twice, and nothing is copied that the borrower does not need.
    """
    if isinstance(original, np.ndarray):
        return cast(Value, sealed(original.copy()))
    if isinstance(original, tuple):
        return cast(Value, getattr(original, "_make", tuple)(map(lent, original)))
    if not is_dataclass(original):
        return original
    stand_in = object.__new__(_borrowing(cast(Any, type(original))))
    vars(stand_in)["_borrow"] = lambda name: lent(getattr(original, name))
    return cast(Value, stand_in)


@cache
def _borrowing(kind: type) -> Any:
    """The subclass of `kind` whose attributes are borrowed."""

    def borrowed(name: str) -> lazy[Any]:
        return lazy(lambda stand_in: stand_in._borrow(name), name)

    names = [field.name for field in fields(kind)]
    names += [name for name, value in vars(kind).items() if isinstance(value, lazy)]
    return type(kind.__name__, (kind,), {name: borrowed(name) for name in names})
