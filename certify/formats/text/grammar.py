"""Parsing with lark, for the formats that are made of blocks in braces."""

import re
from functools import cache

from lark import Lark, Token, UnexpectedInput, UnexpectedToken

from certify.formats.text.numbers import parse_numbers
from certify.formats.text.source import error_at, quoted
from certify.model.arrays import Floats
from certify.model.errors import ModelError


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar + "\n%ignore /\\s+/\n", parser="lalr")


def parse_blocks(grammar: str, text: str) -> list[tuple[str, list[Token]]]:
    """Each top-level block's rule name and tokens."""
    try:
        tree = _parser(grammar).parse(text)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise error_at(text, len(text.rstrip()), "the file ends inside a block") from None
        offset = error.pos_in_stream or 0
        found = quoted(text[offset : offset + 80].partition("\n")[0])
        cause = f"{found} is out of place, or a ';' or bracket near it is missing"
        raise error_at(text, offset, cause) from None
    return [(block.data, block.children) for block in tree.children]  # type: ignore


def blank_comments(pattern: re.Pattern[str], text: str) -> str:
    """Keeps the lines. `pattern` matches comments, and in its first group what may hide one."""
    return pattern.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


def error_in(token: Token, before: str, cause: str) -> ModelError:
    """An error at the end of `before`, which has the line breaks of the start of `token`."""
    line = (token.line or 1) + before.count("\n")
    return ModelError(f"line {line}: {cause}")


def numbers_in(token: Token, text: str) -> Floats:
    """The numbers of `text`, which has the same lines as `token`."""
    return parse_numbers(text, lambda offset, cause: error_in(token, text[:offset], cause))
