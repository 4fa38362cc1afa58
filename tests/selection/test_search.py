"""The search, against quadrature, Monte Carlo, nested sampling, its prior and planted truths."""

from collections import Counter

import dynesty
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import kstest

import analysis as hg
from analysis.gp.expressions import expression
from analysis.inference.priors import PAPER_KERNELS
from analysis.selection.search import sampler
from analysis.selection.search.genome import genome_of
from analysis.studies.abc_ensemble import abc_ensemble
from analysis.studies.settings import Settings

validation = pytest.mark.validation
FEW = ["constant", "linear", "m52"]


def log_likelihood(data, text, points):
    named = zip(expression(text).parameters, np.transpose(points), strict=True)
    return hg.log_likelihood(data, text, **dict(named))


def plain_monte_carlo(data, text, prior, count):
    """ln Z as the mean likelihood of draws from a uniform prior, and its error."""
    low, high = prior.box(text)
    values = log_likelihood(
        data, text, np.random.default_rng(0).uniform(low, high, (count, len(low)))
    )
    weights = np.exp(values - values.max())
    return logsumexp(values) - np.log(count), weights.std() / weights.mean() / np.sqrt(count)


def planted(kernel, size, error):
    x = np.linspace(0, 4, size)
    noise = error**2 * np.eye(size)
    root = np.linalg.cholesky(kernel(x[:, None], x) + noise)
    return hg.Dataset(x, root @ np.random.default_rng(0).standard_normal(size), noise, "curve")


def rbf(a, b, length):
    return np.exp(-((a - b) ** 2) / (2 * length**2))


@pytest.fixture(scope="module")
def pairs(cc):
    return hg.search(cc, FEW, max_parts=2)


@pytest.mark.parametrize("source", ["cc31", "pantheon-binned"])
def test_held_to_the_four_kernels_it_is_the_evidence(catalogue_set, source):
    data, z = catalogue_set(source), [0.01, 1, 2.5]
    found, exact = hg.search(data, PAPER_KERNELS, max_parts=1), hg.evidence(data)
    assert found.probabilities == pytest.approx(exact.probabilities, abs=0.02)
    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.15)
    ours, theirs = found.predict(z), exact.predict(z)
    assert np.abs((ours.mean - theirs.mean) / theirs.std).max() < 0.05
    assert ours.std == pytest.approx(theirs.std, rel=0.03)


def test_each_structure_has_its_own_evidence(cc, pairs):
    """Two oracles: `evidence`, and a plain mean over the prior that shares only ln L with it."""
    own = hg.evidence(cc, list(pairs.parts))
    odds = {k: p * np.exp(own.log_evidence[k] + 132) for k, p in pairs.prior_probabilities.items()}
    for name, probability in pairs.probabilities.items():
        expected = odds[name] / sum(odds.values())
        assert probability == pytest.approx(expected, abs=4 * pairs.probability_errors[name])
        if expected > 0.01:
            value, error = plain_monte_carlo(cc, name, pairs.prior, 10_000)
            for found in (own, pairs):
                both = np.hypot(error, found.error[name])
                assert found.log_evidence[name] == pytest.approx(value, abs=4 * both)
    assert max(pairs.probability_errors.values()) < 0.01


def test_equivalent_expressions_count_once(pairs):
    sums = ["constant + linear", "constant + m52", "linear + m52", "m52 + m52"]
    products = ["linear*linear", "linear*m52", "m52*m52"]
    expected = dict.fromkeys(FEW, 1 / 6) | dict.fromkeys(sums + products, 1 / 14)
    assert pairs.prior_probabilities == pytest.approx(expected)
    assert pairs.probabilities["M52+linear"] == pairs.probabilities["linear + m52"]
    assert pairs.probability(expected)[0] == pytest.approx(1)


def test_every_structure_reads_back_as_itself():
    structures = genome_of(("linear", "rbf", "constant + m52", "linear + chy"), 3).structures
    assert len(structures) > 50
    assert tuple(expression(str(each)) for each in structures) == structures


def test_with_the_likelihood_off_it_returns_the_prior(cc):
    blind = hg.Dataset(cc.z[:3], cc.values[:3], 1e20 * np.eye(3), "hubble")
    prior = hg.Prior((1, 100), (0.1, 10), scale="log-uniform")
    found = hg.search(blind, ["linear", "rbf", "m52"], prior=prior, particles=1536)
    pulls = [
        (found.probabilities[name] - expected) / found.probability_errors[name]
        for name, expected in found.prior_probabilities.items()
    ]
    assert np.abs(pulls).max() < 4
    for size in Counter(found.parts.values()):
        share, _ = found.probability(name for name, parts in found.parts.items() if parts == size)
        assert share == pytest.approx(1 / 3, abs=0.015)
    lengths = found.samples("rbf")["length"]
    assert kstest(np.log10(lengths), "uniform", (-1, 2)).statistic < 0.05


def test_seeds_agree_and_one_seed_repeats(cc, pairs):
    other = hg.search(cc, FEW, max_parts=2, seed=2).probabilities
    assert other != pairs.probabilities
    assert other == pytest.approx(pairs.probabilities, abs=0.03)
    first, again = (hg.search(cc, FEW, max_parts=1, particles=128) for _ in range(2))
    assert first.to_frame().equals(again.to_frame())


@pytest.mark.parametrize(
    ("truth", "kernel"),
    [
        ("rbf + rbf", lambda a, b: 25 * rbf(a, b, 1.5) + rbf(a, b, 0.15)),
        ("linear*rbf", lambda a, b: a * b * rbf(a, b, 0.3)),
    ],
)
def test_a_planted_kernel_is_found(truth, kernel):
    found = hg.search(planted(kernel, 45, 0.05), ["linear", "rbf"], max_parts=2, particles=512)
    assert found.probabilities[truth] > 0.9


def test_derive_agrees_with_predict(pairs):
    drawn, band = pairs.derive(lambda u: u.df, [0, 1]), pairs.predict([0, 1], 1)
    assert np.abs((drawn.mean - band.mean) / band.std).max() < 0.05
    assert drawn.std == pytest.approx(band.std, rel=0.1)


@pytest.mark.parametrize("even_enough", [0.0, 1.1], ids=["weighted", "tempered"])
def test_a_large_set_ends_on_its_exact_likelihood(monkeypatch, even_enough):
    """The sketch is made wrong by a unit for one kernel, which either way must be undone."""
    data = planted(lambda a, b: rbf(a, b, 1.0), 125, 0.1)
    prior, likelihood = hg.Prior((0, 3), (0.7, 3)), sampler.likelihood_of(data)
    exact, true = hg.evidence(data, ["rbf", "m72"], prior=prior), likelihood.observations(0)

    class Skewed:
        def log_likelihood(self, kernels):
            return true.log_likelihood(kernels) + (kernels.smoothness == 3)

    monkeypatch.setattr(likelihood, "sketch", Skewed)
    monkeypatch.setattr(sampler, "NEARLY_EQUAL", even_enough)
    found = hg.search(data, ["rbf", "m72"], max_parts=1, prior=prior, particles=256)
    assert found.log_evidence == pytest.approx(exact.log_evidence, abs=0.3)


def test_fixed_values_a_mean_and_abc_take_expressions(cc):
    fixed = hg.Prior(30, 2)
    found = hg.search(cc, ["linear*m52", "rbf"], max_parts=1, prior=fixed, mean=60, particles=512)
    exact = hg.evidence(cc, ["linear*m52", "rbf"], prior=fixed, mean=60)
    assert found.probabilities == pytest.approx(exact.probabilities, abs=0.03)
    run = hg.abc_smc(cc, ["linear + constant"], generations=2, mean_cv=0.5)
    assert run.fit("constant+linear").log_likelihood > hg.fit(cc, "m52").log_likelihood - 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_parts": 0}, "max_parts"),
        ({"max_parts": 10**9}, "too many"),
        ({"particles": 10}, "particles"),
        ({"particles": 10**9}, "particles"),
        ({"kernels": ["rbf", "rbf*rbf"]}, "once"),
        ({"kernels": "rbf", "prior": hg.Prior((1e11, 1e12), (10, 100))}, "No jitter"),
    ],
)
def test_slips_get_a_message(cc, options, message):
    with pytest.raises(hg.DataError, match=message):
        hg.search(cc, **options)


def test_the_chapters_that_draw_a_and_l_refuse_an_expression(cc):
    with pytest.raises(hg.DataError, match="has others"):
        abc_ensemble(cc, Settings.checked({"kernels": "m52, constant + linear"}))


@validation
@pytest.mark.parametrize("source", ["cc31", "pantheon-binned"])
def test_every_pair_of_the_default_blocks(catalogue_set, source):
    data = catalogue_set(source)
    found = hg.search(data, max_parts=2)
    for name in [name for name, probability in found.probabilities.items() if probability > 0.003]:
        value, error = plain_monte_carlo(data, name, found.prior, 20_000)
        both = np.hypot(error, found.error[name])
        assert found.log_evidence[name] == pytest.approx(value, abs=4 * both)


@validation
@pytest.mark.parametrize("name", ["linear + m52", "m52 + m52"])
def test_nested_sampling_agrees(cc, pairs, name):
    top, random = pairs.prior.box(name)[1], np.random.default_rng(0)
    nested = dynesty.NestedSampler(
        lambda p: log_likelihood(cc, name, p), lambda u: u * top, len(top), 800, rstate=random
    )
    nested.run_nested(print_progress=False)
    both = np.hypot(nested.results.logzerr[-1], pairs.error[name])
    assert pairs.log_evidence[name] == pytest.approx(nested.results.logz[-1], abs=3 * both)


@validation
@pytest.mark.parametrize("source", ["cc31", "pantheon-binned"])
def test_two_seeds_of_the_default_search_agree_within_their_errors(catalogue_set, source):
    first, second = (hg.search(catalogue_set(source), seed=seed) for seed in (1, 2))
    assert first.probabilities == pytest.approx(second.probabilities, abs=0.03)
    errors = first.probability_errors, second.probability_errors
    pulls = [
        (probability - second.probabilities[name]) / np.hypot(*(each[name] for each in errors))
        for name, probability in first.probabilities.items()
        if probability > 0.005
    ]
    assert 0.6 < np.sqrt(np.mean(np.square(pulls))) < 1.5
