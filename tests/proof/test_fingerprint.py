"""What the fingerprint of a model depends on."""

import numpy as np

import certify
from certify.model.wiring import Wiring
from certify.proof.fingerprint import fingerprint

TABLE = [[2.0, 1.0], [0.5, 3.0]]


def test_the_fingerprint_ignores_names_sharing_and_the_sign_of_zero():
    shared = certify.FactorGraph.from_tables([("a", [0.0, 1]), ("b", [0.0, 1])])
    wiring = Wiring([2, 2], [0, 1, 2], [0, 1], [1, 0], [0, 2, 4])
    assert fingerprint(shared) == fingerprint(certify.FactorGraph(wiring, [-0.0, 1, 0.0, 1]))


def test_the_fingerprint_tells_close_models_apart():
    tables = [TABLE, np.transpose(TABLE), np.nextafter(TABLE, 9), np.flip(TABLE)]
    models = [
        certify.FactorGraph.from_tables([(scope, table)], log=log)
        for table in tables
        for scope in [(0, 1), (1, 0)]
        for log in (False, True)
    ]
    assert len(set(map(fingerprint, models))) == len(models)
