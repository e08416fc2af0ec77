import math

import pytest

import certify
from tests.support.models import reentrant_spins

pytestmark = pytest.mark.usefixtures("stopped_clock")


def test_the_default_range_shows_a_reentrant_model():
    scan = certify.scan(reentrant_spins())
    assert [phase.verdict for phase in scan.phases] == ["unique", "multiple", "unique"]
    assert 1.08 < scan.phases[1].low < scan.phases[1].high < 2.19
    assert scan.reentrant
    assert "Re-entrant" in repr(scan)


@pytest.mark.parametrize("J", [1e-3, 1, 1e3])
def test_the_default_range_follows_the_couplings(J):
    scan = certify.scan(certify.torus(3, J=J), points=5)
    cold, hot = scan.phases
    assert (cold.verdict, hot.verdict, scan.reentrant) == ("multiple", "unique", False)
    assert f"the proof at T = {hot.low:g} holds at every higher one" in repr(scan)
    assert cold.high < J / math.atanh(1 / 3) < hot.low


def test_ranges():
    chain, calls = certify.grid(1, 3), []
    assert certify.scan(chain, [3, 1, 3], progress=lambda: calls.append(0)).temperatures == [1, 3]
    assert len(calls) == 2
    assert certify.scan(chain, points=3).temperatures == [0.25, 1, 4]
    assert certify.scan(chain, low=10, points=2).temperatures == [10, 160]
    narrow = certify.scan(chain, low=2, high=2.00001, points=9).temperatures
    assert (narrow[0], narrow[-1], len(narrow)) == (2, 2.00001, 9)


@pytest.mark.parametrize(
    "options",
    [
        {"temperatures": []},
        {"temperatures": [1, 0]},
        {"temperatures": "hot"},
        {"temperatures": [1], "low": 1},
        {"low": 2, "high": 2},
        {"points": 1},
    ],
)
def test_bad_ranges(options):
    with pytest.raises(certify.ModelError):
        certify.scan(certify.grid(2), **options)


def test_options_that_contradict_each_other_are_refused():
    model = certify.torus(3)
    with pytest.raises(certify.ModelError, match="not both"):
        certify.scan(model, [2, 3], points=5)
    with pytest.raises(certify.ModelError, match="not both"):
        certify.hessian(model, certify.check(model, "sharp", 4).allocation, method="heskes")
