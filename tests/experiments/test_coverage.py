"""The coverage report, on methods whose coverage is known."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy.special import erf

import analysis as hg
from analysis.common.errors import DataError
from analysis.cosmology.probes import probes_of
from analysis.cosmology.survey import Survey
from analysis.experiments.coverage import coverage, default_redshifts
from analysis.experiments.direct import direct_bands
from analysis.experiments.simulate import Mocks
from analysis.gp.band import Band
from analysis.inference.fit import fit

TRUE = FlatLambdaCDM(70, 0.3)
LCDM = [(0.3, -1, 0)]


@pytest.fixture(autouse=True)
def _in_process(monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")


def known_shape(width):
    """Least squares for H₀ with the true E(z). Its bands are exact, then scaled by `width`."""

    def method(data):
        shape = TRUE.efunc(data.z)
        weights = np.linalg.solve(data.covariance, shape)
        h0, sigma = weights @ data.values / (weights @ shape), width / np.sqrt(weights @ shape)

        def band(z, mean, std):
            return Band(z, mean, std, z < 0, make_covariance=None)

        return SimpleNamespace(
            hubble=lambda z: band(z, *np.outer([h0, sigma], TRUE.efunc(z))),
            deceleration=lambda z: band(z, 1.5 * TRUE.Om(z) - 1, np.ones(len(z))),
        )

    return method


@pytest.mark.parametrize("width", [1, 0.7])
def test_it_measures_a_known_coverage(width, catalogue_set):
    data = catalogue_set("cc33")  # correlated errors
    report = coverage(data, method=known_shape(width), cosmologies=LCDM, mocks=1000, h0=70)
    assert report.truth[0, 0, 0] == pytest.approx(70)
    for sigmas in (1, 2):
        expected = erf(sigmas * width / np.sqrt(2))
        assert report.share(sigmas)[0, 0] == pytest.approx(expected, abs=0.05)
    assert report.falls_short == (width < 1)


def test_workers_and_further_mocks_change_nothing(cc, monkeypatch):
    alone = coverage(cc, method=known_shape(1), mocks=20)
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "2")
    shared = coverage(cc, method=known_shape(1), mocks=30)
    assert np.array_equal(alone.means, shared.means[:20])
    assert not np.array_equal(
        alone.means, coverage(cc, method=known_shape(1), mocks=20, seed=2).means
    )


def test_the_papers_method_misses_where_ours_holds(cc):
    options = {"cosmologies": LCDM, "mocks": 40, "z": [1.9]}
    assert coverage(cc, method=partial(fit, kernel="rbf"), **options).falls_short
    assert not coverage(cc, **options).falls_short


def test_without_a_scale_it_scores_the_shape(catalogue_set):
    report = coverage(catalogue_set("union3"), cosmologies=LCDM, mocks=3)
    frame = report.to_frame()
    assert frame.query("quantity == 'H'").truth.tolist() == pytest.approx(
        TRUE.efunc([0.5, 1, 1.5, 1.9])
    )
    assert "3 mocks" in repr(report)


def test_priors_scatter_about_the_truth(catalogue_set):
    data = [catalogue_set("desi-dr2")]
    survey = Survey(probes_of(data), rd_prior=(147, 2))
    mocks = Mocks(survey, survey.fiducial)
    means, sigmas = np.transpose([mocks.draw(s)[1]["rd_prior"] for s in range(400)])
    assert (means.mean(), means.std(), *set(sigmas)) == pytest.approx((147, 2, 2), abs=0.3)


def test_q_of_a_process_agrees_with_its_draws(cc):
    process, z = fit(cc, "m72"), np.array([0.3, 0.8])
    pairs = process.predict(np.r_[z - 0.01, z + 0.01])
    draws = np.random.default_rng(1).multivariate_normal(pairs.mean, pairs.covariance, 20_000)
    q = (1 + z) * np.log(draws[:, 2:] / draws[:, :2]) / 0.02 - 1
    hubble, band = direct_bands(process, z)
    assert hubble.std == pytest.approx(process.predict(z).std, rel=1e-4)
    slope = process.predict(z, 1).mean / process.predict(z).mean
    assert band.mean == pytest.approx((1 + z) * slope - 1, abs=1e-5)
    assert band.std == pytest.approx(q.std(axis=0), rel=0.03)


def test_default_redshifts_follow_the_data(cc):
    assert default_redshifts(cc.z.max()).tolist() == [0, 0.5, 1, 1.5, 1.9]
    assert default_redshifts(0.2).max() == 0.19


@pytest.mark.parametrize(
    "options",
    [{"mocks": 0}, {"seed": -1}, {"h0": 0}, {"cosmologies": []}, {"cosmologies": [(2, -1, 0)]}],
)
def test_bad_options_are_refused(options, cc):
    with pytest.raises(DataError):
        coverage(cc, **options)


def test_a_process_of_magnitudes_is_not_taken_for_h(catalogue_set):
    with pytest.raises(DataError, match="only for H"):
        coverage(catalogue_set("union3"), method=fit, mocks=1)


def test_a_mock_that_the_method_refuses_is_counted_and_left_out(monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    faint = hg.Dataset([0.1, 0.5, 1], [70, 90, 120], np.diag([25, 30, 40]) ** 2, kind="hubble")
    report = hg.coverage(faint, cosmologies=[(0.3, -1, 0)], mocks=12)
    assert 0 < report.refused == 12 - report.mocks
