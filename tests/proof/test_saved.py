"""Every kind of proof is pinned by a certificate in a `saved` folder at or below this one."""

from pathlib import Path

import certify
from certify.proof.kinds import KINDS


def test_every_kind_has_a_saved_certificate():
    paths = Path(__file__).parent.glob("**/saved/**/*.cert")
    saved = [certify.Certificate.load(path) for path in paths]
    assert {part.kind for certificate in saved for part in certificate.parts} == set(KINDS)
