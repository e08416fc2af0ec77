"""Models on the pixels of an image."""

from itertools import product

import numpy as np
import pytest

import certify


def test_the_distribution_is_that_of_the_energies():
    rng = np.random.default_rng(0)
    costs, pair = rng.normal(size=(2, 3, 3)), rng.normal(size=(3, 3))
    costs[0, 1], costs[1, 2, 0], pair[0, 2] = 0, np.inf, np.inf
    marginals = np.zeros((6, 3))
    for labels in product(range(3), repeat=6):
        image = np.reshape(labels, (2, 3))
        energy = np.take_along_axis(costs, image[..., None], axis=2).sum()
        energy += pair[image[:-1], image[1:]].sum() + pair[image[:, :-1], image[:, 1:]].sum()
        marginals[range(6), labels] += np.exp(-energy)
    exact = certify.infer(certify.image_model(costs, pair), "exact")
    np.testing.assert_allclose(exact.probabilities, marginals.ravel() / marginals[0].sum())
    assert exact.log_z == pytest.approx(np.log(marginals[0].sum()))


def test_unsigned_costs_do_not_wrap_round():
    costs, pair = np.uint8([[[0, 200], [3, 1]]]), np.uint8([[0, 1], [1, 0]])
    model = certify.image_model(costs, pair)
    assert [model.table(f).tolist() for f in range(3)] == [[[0, -1], [-1, 0]], [0, -200], [-3, -1]]


@pytest.mark.parametrize(
    ("costs", "pair", "match"),
    [
        (np.ones((4, 3)), np.eye(3), "height, width, labels"),
        (np.ones((0, 4, 3)), np.eye(3), "height, width, labels"),
        (np.ones((3, 4, 5)), np.eye(3), "5 labels"),
        (np.full((2, 2, 2), np.nan), np.eye(2), "costs has an entry"),
        (np.ones((2, 2, 2)), np.full((2, 2), -np.inf), "pair has an entry"),
    ],
)
def test_bad_energies_are_refused(costs, pair, match):
    with pytest.raises(certify.ModelError, match=match):
        certify.image_model(costs, pair)


@pytest.mark.parametrize("build", [certify.grid, certify.torus])
def test_a_lattice_takes_an_image_as_its_field(build):
    image = np.arange(12.0).reshape(3, 4)
    model, flat = build(3, 4, h=image), build(3, 4, h=image.ravel())
    np.testing.assert_array_equal(model.entries, flat.entries)
    with pytest.raises(certify.ModelError, match=r"shape \(4, 3\)"):
        build(3, 4, h=image.T)
