"""Verdicts over two parameters."""

import pytest

import certify

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_the_phase_boundary_of_the_ferromagnet():
    diagram = certify.phase_diagram(
        lambda J, h: certify.torus(3, J=J, h=h), [0.34, 0.36, 1], [0, 1.04, 1.08]
    )
    assert [[verdict == "multiple" for verdict in row] for row in diagram.verdicts] == [
        [False, True, True],
        [False, False, True],
        [False, False, False],
    ]
    assert repr(diagram).endswith("1.04   . . #\n  0      . # #")
