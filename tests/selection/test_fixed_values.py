"""Priors that fix a hyperparameter."""

import numpy as np
import pytest
from scipy.special import logsumexp

import analysis as hg
from analysis.inference.fit import Fit
from analysis.reporting import abc, posterior
from analysis.selection.abc_limit import abc_limit
from analysis.studies.abc_ensemble import abc_ensemble
from analysis.studies.posterior import marginalised, prior_sensitivity
from analysis.studies.recovery import kernel_recovery
from analysis.studies.settings import Settings

CELLS = (np.arange(2000) + 0.5) / 2000
# A prior, and evenly spread points of it.
CASES = {
    "length": (hg.Prior(length=2), {"amplitude": 200 * CELLS, "length": 2}),
    "amplitude": (hg.Prior(amplitude=(130, 130)), {"amplitude": 130, "length": 5 * CELLS}),
    "log": (
        hg.Prior(130, (0.5, 8), scale="log-uniform"),
        {"amplitude": 130, "length": 0.5 * 16**CELLS},
    ),
    "both": (hg.Prior(130, 2), {"amplitude": [130], "length": 2}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_evidence_integrates_over_the_rest(cc, case):
    prior, points = CASES[case]
    evidence = hg.evidence(cc, ["rbf", "m52"], prior=prior)
    for name, value in evidence.log_evidence.items():
        scan = hg.log_likelihood(cc, name, **points)
        assert value == pytest.approx(logsumexp(scan) - np.log(len(scan)), abs=0.002)
    for name, draws in evidence.samples("m52").items():
        assert (set(draws) == set(np.ravel(points[name]))) == (np.size(points[name]) == 1)
    assert "fixed at" in repr(evidence)
    assert evidence.notes == ()
    derived, band = evidence.derive(lambda u: u.f, [0, 2]), evidence.predict([0, 2])
    assert derived.std == pytest.approx(band.std, rel=0.01)


def test_with_all_fixed_it_is_that_fit(cc):
    band = hg.evidence(cc, "m52", prior=hg.Prior(130, 2)).predict([0, 2])
    expected = Fit.at(cc, "m52", amplitude=130, length=2).predict([0, 2])
    assert band.covariance == pytest.approx(expected.covariance)


def test_rq_at_an_alpha_of_one_is_cauchy(cc):
    rq = hg.evidence(cc, "rq", prior=hg.Prior(length=(0, 5 / np.sqrt(2)), alpha=1))
    assert rq.log_evidence["rq"] == pytest.approx(
        hg.evidence(cc, "chy").log_evidence["chy"], abs=0.002
    )


def test_a_cut_is_judged_at_the_fixed_value(cc):
    amplitudes = np.arange(100.0, 3000)
    best = amplitudes[hg.log_likelihood(cc, "m52", amplitude=amplitudes, length=12).argmax()]
    (note,) = hg.evidence(cc, "m52", prior=hg.Prior(length=12)).notes
    assert f"amplitude = {best:.3g}," in note


def test_a_fixed_amplitude_beyond_double_precision_is_refused(cc):
    with pytest.raises(hg.DataError, match="No jitter"):
        hg.evidence(cc, "rbf", prior=hg.Prior(1e7, (0, 1e4)))


@pytest.mark.parametrize("case", CASES)
def test_abc_finds_the_shares_of_the_free_volume(cc, case):
    (prior, points), kernels = CASES[case], ["rbf", "chy", "m52", "m72"]
    scans = np.array([hg.log_likelihood(cc, name, **points) for name in kernels])
    kept = (scans >= np.quantile(scans, 0.75)).sum(axis=1)
    expected = kept / kept.sum()
    assert abc_limit(cc, kernels, prior, 2).probabilities.iloc[1].tolist() == pytest.approx(
        expected, abs=0.003
    )
    generations = 5 if case == "both" else 2  # a tie at the median can delay the end
    run = hg.abc_smc(cc, prior=prior, population=1500, min_population=1500, generations=generations)
    assert run.probabilities.iloc[-1].tolist() == pytest.approx(expected, abs=0.05)
    for name, values in points.items():
        if np.size(values) == 1:
            assert set(run.particles[name]) == set(np.ravel(values))
            assert run.fit(kernels[expected.argmax()]).parameters[name] == np.ravel(values)[0]


@pytest.mark.parametrize(
    "fixed",
    [
        {"cc_length": "[2, 2]"},
        {"cc_amplitude": "[130, 130]", "prior_scale": "log-uniform"},
        {"cc_length": "[2, 2]", "cc_amplitude": "[130, 130]", "kernels": "RQ, M52"},
    ],
)
def test_the_chapters_draw_it(cc, fixed, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_WORKERS", "1")
    settings = Settings.checked({"abc_runs": 1, "abc_generations": 2, "mocks": 10, **fixed})
    ensemble, averaged = abc_ensemble(cc, settings), marginalised(cc, settings)
    plots = [abc.distributions(ensemble, name) for name in ("length", "amplitude")]
    for plot in [*plots, posterior.collapse(ensemble), posterior.marginals(averaged)]:
        plot.figure.draw_without_rendering()
        assert np.isfinite(plot.frame["density"]).all()
    assert ensemble.width_ratios().empty == ("cc_length" in fixed)
    assert prior_sensitivity(averaged.evidence)["prior"].str.contains("fixed at").all()
    assert kernel_recovery(ensemble, settings)["claimed"].between(0.25, 1).all()
