import re

import numpy as np
import pytest

import certify


def test_bp_matches_libdai(corpus):
    text = (corpus / "libdai/testfast.out").read_text()
    block = re.search(r"^BP\s.*\n((?:#.*\n)+)", text, re.MULTILINE)[1]
    printed = re.findall(r"\{x(\d+)\}, \((.*?)\)", block)
    beliefs = certify.infer(certify.read(corpus / "libdai/testfast.fg"), "bp")
    assert len(printed) == 16
    for label, digits in printed:
        assert ", ".join(f"{p:.3e}" for p in beliefs.marginals[int(label)]) == digits


def test_exact_inference_matches_the_published_results(corpus):
    results = sorted(corpus.glob("uai/*/*.MAR"))
    assert results
    for result in results:
        path = result.with_suffix("")
        beliefs = certify.infer(certify.read(path, evidence=f"{path}.evid"), "exact")
        ours = [[len(marginal), *marginal] for marginal in beliefs.marginals.values()]
        published = np.array(result.read_text().split()[2:], dtype=float)
        np.testing.assert_allclose(
            np.concatenate(ours), published, rtol=0, atol=1e-6, err_msg=path.name
        )
        log10_z = float(result.with_suffix(".PR").read_text().split()[1])
        assert float(f"{beliefs.log_z / np.log(10):.6g}") == log10_z


@pytest.mark.parametrize("number", range(11, 19))
def test_frustrated_grids(corpus, number):
    model = certify.read(corpus / f"uai/grids/Grids_{number}.uai")
    assert not certify.infer(model, "bp", step=0.5).converged
    beliefs = certify.infer(model)
    assert certify.infer(model, "bp", start=beliefs, max_sweeps=1).history[0] < 1e-8
    assert np.diff(beliefs.free_energies).max() < 1e-8
