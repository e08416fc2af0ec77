import math

import numpy as np
import pytest

from certify.paper.table import brackets, section_8_3
from certify.paper.uniqueness import conjecture, footnote_7

pytestmark = pytest.mark.usefixtures("stopped_clock")

TRUE = [0.666667, 0.788675, 0.879918]
REFERENCE = {
    "heskes": [0.550510, 0.585786, 0.648847],
    "tatikonda-jordan": [0.622459] * 3,
    "sharp": TRUE,
    "spectral": TRUE,
    "true": TRUE,
}


def test_section_8_3():
    table = section_8_3()
    for row, values in REFERENCE.items():
        assert list(table[row].values()) == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize(
    ("grid", "entries"),
    [
        ("torus", [0.75]),
        ("open", [0.5, 0.75]),
        ("two loops", [0, math.sqrt(1 / 8), 0.5, 1 - math.sqrt(1 / 8), 0.75, 1]),
    ],
)
def test_figure_3(grid, entries):
    found = np.unique(brackets("heskes")[grid].allocation.data.round(4))
    assert found == pytest.approx(entries, abs=1e-4)


def test_footnote_7():
    assert list(footnote_7().values()) == pytest.approx([math.log(2), 4 / 3], rel=1e-6)


def test_the_machine_is_unique_where_bp_does_not_converge():
    found = {strength: (r.verdict, r.converges) for strength, r in conjecture().items()}
    assert found == dict.fromkeys((6, 10, 20), ("unique", False))
