"""The bands of `reconstruct` hold the truth. Run with `-s` to see the figures of the guide."""

import numpy as np
import pytest
from scipy.optimize import brentq

from analysis.cosmology.probes import probes_of
from analysis.cosmology.reconstruct import reconstruct
from analysis.cosmology.survey import Survey
from analysis.datasets import Dataset
from analysis.experiments.coverage import COSMOLOGIES, coverage
from analysis.experiments.simulate import Mocks
from analysis.experiments.truths import truth_of

pytestmark = pytest.mark.validation

MOCKS, SEED = 400, 2106
# Drawn at random after the prior was fixed, so that it cannot have been tuned to them.
UNSEEN = np.random.default_rng(SEED).uniform((0.2, -1.4, -1.2), (0.45, -0.6, 0.5), (3, 3)).round(2)


def require(datasets, cosmologies, **options):
    report = coverage(*datasets, cosmologies=cosmologies, mocks=MOCKS, seed=SEED, h0=70, **options)
    shares = report.to_frame().groupby("cosmology", sort=False)[["cover68", "cover95"]]
    print(*datasets, shares.agg(["min", "mean"]).round(3), sep="\n")
    assert np.nanmin(report.share(1)) >= 0.60
    assert np.nanmin(report.share(2)) >= 0.90


@pytest.mark.parametrize("names", ["cc31", "cc31 union3 desi-dr2", "cc31 pantheon-plus desi-dr2"])
def test_the_standard_cosmologies(names, catalogue_set):
    require([catalogue_set(name) for name in names.split()], COSMOLOGIES)


@pytest.mark.parametrize("names", ["cc31", "cc33 union3 desi-dr2"])
def test_cosmologies_drawn_at_random(names, catalogue_set):
    require([catalogue_set(name) for name in names.split()], UNSEEN)


@pytest.mark.parametrize(("name", "priors"), [("union3", {}), ("desi-dr2", {"rd_prior": (147, 1)})])
def test_one_probe_alone(name, priors, catalogue_set):
    require([catalogue_set(name)], COSMOLOGIES[1:2], **priors)


@pytest.mark.parametrize("last", [0.3, 10])
def test_surveys_of_other_depths(last):
    z = np.geomspace(1.02, 1 + last, 30) - 1
    hubble = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    require([Dataset(z, hubble, np.diag(0.05 * hubble) ** 2, "hubble")], COSMOLOGIES[1:2])


def test_the_derived_numbers(catalogue_set):
    datasets = [catalogue_set(name) for name in ("cc31", "pantheon-binned", "desi-dr2")]
    survey = Survey(probes_of(datasets))
    mocks = Mocks(survey, u := truth_of(COSMOLOGIES[1], 3).seen_by(survey))
    truth = {
        "z_t": brentq(lambda z: u.at(z).q.item(), 0.3, 2),
        "r_d": u.r_d.item(),
        "M_B (pantheon-binned (mock))": survey.magnitudes[0].absolute_magnitude(u).item(),
    }
    held = []
    for seed in range(MOCKS):
        found = reconstruct(*mocks.draw(seed)[0]).estimates
        edges = np.array([[found[name].interval(n) for name in truth] for n in (1, 2)])
        held.append((edges[..., 0] <= [*truth.values()]) & (edges[..., 1] >= [*truth.values()]))
    shares = np.mean(held, axis=0)
    print(*truth, shares)
    assert np.all(shares >= [[0.60], [0.90]])
