"""Exit statuses."""

from collections.abc import Collection
from enum import IntEnum


class Status(IntEnum):
    SUCCESS = 0
    CRASH = 1
    BAD_INPUT = 2
    MULTIPLE = 3
    UNKNOWN = 4
    REJECTED = 5
    INTERRUPTED = 130
    PIPE_CLOSED = 141


OF_VERDICT = {"unique": Status.SUCCESS, "multiple": Status.MULTIPLE, "unknown": Status.UNKNOWN}


def of_batch(statuses: Collection[Status]) -> Status:
    """The first of 1, 2, 3, 4 and 0 that occurs."""
    return min((status for status in statuses if status), default=Status.SUCCESS)
