from dataclasses import replace

import pytest

import certify

pytestmark = pytest.mark.usefixtures("stopped_clock")

TORUS = certify.torus(3)


@pytest.mark.parametrize(("method", "kind"), [("sharp", "hessian"), ("spectral", "starts")])
def test_true_claims_pass_and_false_ones_are_caught(method, kind):
    result, bracket = certify.check(TORUS, method, 3), certify.critical_temperature(TORUS, method)
    for claim in (result, bracket):
        report = certify.cross_check(TORUS, claim)
        assert report.kind == kind
        assert report.fixed_points == (1 if kind == "starts" else None)
    for forged in (replace(result, temperature=2.88), replace(bracket, unique_above=2.88)):
        with pytest.raises(certify.Contradiction, match=r"T = 2\.88"):
            certify.cross_check(TORUS, forged)


@pytest.mark.parametrize("coupling", [10, 18, 30])
def test_rounding_on_a_stiff_single_loop_is_no_contradiction(coupling):
    loop = certify.grid(2, J=coupling)
    assert certify.cross_check(loop, certify.check(loop, "spectral")).fixed_points <= 1


def test_crossed_ends_are_caught():
    bracket = certify.critical_temperature(TORUS, "spectral")
    with pytest.raises(certify.Contradiction, match="both"):
        certify.cross_check(TORUS, replace(bracket, multiple_at=3.0))


def test_without_a_claim_there_is_nothing_to_refute():
    assert certify.cross_check(TORUS, certify.check(TORUS, "heskes")).kind == "none"
    with pytest.raises(certify.ModelError, match="cross_check needs"):
        certify.cross_check(TORUS, "unique")
