"""The band of a mixture of kernels, against its parts' own Gaussians and against its draws."""

import pickle

import numpy as np
import pytest
from scipy.special import ndtr

import analysis as hg
from analysis.inference.fit import Fit


def lcdm(z):
    return 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("sigmas", [1, 2, 5])
def test_the_edges_of_two_gaussians(cc, order, sigmas):
    given, z = {"amplitude": 20.0, "length": 0.3}, [0, 0.7, 2.4]
    evidence = hg.evidence(cc, ["rbf", "m32"], prior=hg.Prior(**given), mean=lcdm)
    band = evidence.predict(z, order)

    def below(y, side=1):
        parts = {k: Fit.at(cc, k, mean=lcdm, **given).predict(z, order) for k in ("rbf", "m32")}
        shares = evidence.probabilities
        return sum(shares[k] * ndtr(side * (y - one.mean) / one.std) for k, one in parts.items())

    low, high = band.interval(sigmas)
    assert np.r_[below(low), below(high, -1)] == pytest.approx(ndtr(-sigmas), rel=1e-6)
    assert below(band.median) == pytest.approx(0.5)


def test_rare_short_lengths_widen_sigma_but_not_the_interval(cc):
    evidence, z = hg.evidence(cc, mean=lcdm), np.linspace(0, 2, 9)
    band, drawn = evidence.predict(z, 1), evidence.derive(lambda u: u.df, z)
    low, high = band.interval()
    assert np.all(high - low < band.std / 5)
    held = drawn.weights @ ((low < drawn.draws) & (drawn.draws < high))
    assert held == pytest.approx(0.683, abs=0.04)
    np.testing.assert_array_equal(band.draws, drawn.draws)


def test_the_edges_on_a_fine_grid(cc):
    evidence, z = hg.evidence(cc, ["m52"]), np.linspace(0, 2.5, 20_001)
    fine, coarse = evidence.predict(z), pickle.loads(pickle.dumps(evidence.predict(z[7::999])))
    gap = np.array(fine.interval(2))[:, 7::999] - coarse.interval(2)
    assert np.abs(gap / coarse.std).max() < 1e-3


def test_a_band_can_be_pickled_once_it_has_draws(cc):
    band = hg.evidence(cc, "m52").predict(np.linspace(0, 2, 200))
    envelope = band.envelope()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(band)).envelope(), envelope)


def test_one_gaussian_and_a_pinned_point(cc):
    band = hg.evidence(cc, "linear*m52", prior=hg.Prior(100, 1)).predict([0, 1])
    assert np.array(band.interval(2)) == pytest.approx(band.mean + np.outer([-2, 2], band.std))
