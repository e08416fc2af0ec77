"""The largest input that is accepted. Each size is checked before its memory is allocated."""

from certify.model.errors import ModelError

MAX_BYTES = 2**30  # of one file, after decompression
MAX_VARIABLES = 2 * 10**7
MAX_STATES = 10**8  # of all variables together
MAX_ENTRIES = 25 * 10**7  # of all tables together
MAX_ARITY = 60  # numpy arrays have at most 64 axes
MAX_NESTING = 64  # of XML elements


def require_at_most(limit: int, amount: float, what: str) -> None:
    if amount > limit:
        shown = f"{amount:,.0f}" if amount < 1e18 else "more than 1e18"
        raise ModelError(f"{shown} {what} exceed the limit of {limit:,}")
