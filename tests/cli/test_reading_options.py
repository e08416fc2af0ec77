"""A refusal names the flag that settles it, and the answer says how the file was read."""

from pathlib import Path

import pytest

from tests.support.samples import COUNTS, SHIFT


@pytest.mark.parametrize(
    ("name", "text", "option", "origin"),
    [
        ("counts.net", COUNTS, "--rows normalise", "with its rows normalised"),
        ("shift.uai", SHIFT, "--axes pgmpy", "in pgmpy's axis order"),
        ("precision.csv", "i,j,w\n1,1,1\n2,2,1\n1,2,-0.3\n", "--coupling 1", "the diagonal"),
    ],
    ids=["rows", "axes", "coupling"],
)
def test_the_named_flag_settles_a_refusal(command, name, text, option, origin):
    Path(name).write_text(text)
    assert command("check", name).refused(f"set {option.split()[0]} to")
    assert origin in command("check --json", name, *option.split()).out
