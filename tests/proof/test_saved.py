"""Every kind of proof is pinned by a certificate in a `saved` folder at or below this one."""

from pathlib import Path

import pytest

import certify
from certify.proof.kinds import KINDS
from tests.support.saved import CASES, saved


def test_every_kind_has_a_saved_certificate():
    paths = Path(__file__).parent.glob("**/saved/**/*.cert")
    saved = [certify.Certificate.load(path) for path in paths]
    assert {part.kind for certificate in saved for part in certificate.parts} == set(KINDS)


@pytest.mark.parametrize("name", CASES)
def test_a_saved_certificate_of_format_2_still_verifies(name):
    assert certify.verify(*saved(name)) == CASES[name][2]
