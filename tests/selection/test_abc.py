import random
from functools import partial

import numpy as np
import pandas as pd
import pyabc
import pytest

import analysis as hg
from analysis.experiments.parallel import parallel_map
from analysis.gp.likelihood import likelihood_of
from analysis.inference.priors import PAPER_KERNELS
from analysis.selection.abc_limit import abc_limit
from analysis.selection.abc_smc.density import Density
from analysis.selection.abc_smc.simulator import Simulator

# Shares of prior volume by generation, found independently, for rbf, chy, m52 and m72.
EXACT = {
    "cc31": {
        0: [0.245, 0.251, 0.252, 0.252],
        1: [0.159, 0.286, 0.292, 0.263],
        2: [0, 0.373, 0.394, 0.233],
        3: [0, 0.370, 0.475, 0.156],
        4: [0, 0.393, 0.576, 0.031],
        6: [0, 0.202, 0.798, 0],
        7: [0, 0, 1, 0],
    },
    "pantheon-binned": {
        0: [0.180, 0.279, 0.286, 0.255],
        1: [0.080, 0.212, 0.457, 0.251],
        2: [0, 0.058, 0.756, 0.186],
        3: [0, 0, 0.915, 0.085],
        4: [0, 0, 1, 0],
    },
}


def distance_from_exact(probabilities, source):
    return np.abs(probabilities.to_numpy()[list(EXACT[source])] - list(EXACT[source].values())).max(
        axis=None
    )


def probabilities(data, seed):
    return hg.abc_smc(data, seed=seed).probabilities


@pytest.mark.parametrize("source", EXACT)
def test_the_exact_limit(catalogue_set, source):
    limit = abc_limit(catalogue_set(source), PAPER_KERNELS, hg.Prior(), max(EXACT[source]) + 1)
    assert distance_from_exact(limit.probabilities, source) < 0.003


@pytest.mark.parametrize("seeds", [6, pytest.param(50, marks=pytest.mark.validation)])
@pytest.mark.parametrize("source", EXACT)
def test_the_mean_over_seeds_is_near_the_exact_limit(catalogue_set, source, seeds):
    task = partial(probabilities, catalogue_set(source))
    runs = parallel_map(task, range(seeds), "") if seeds > 10 else list(map(task, range(seeds)))
    distance = distance_from_exact(sum(runs) / seeds, source)
    print(f"{source}: the mean of {seeds} seeds is within {distance:.3f} of the exact shares")
    assert distance < 0.05


def test_a_seed_fixes_the_run_and_global_state_is_left_alone(cc, capfd):
    before = np.random.get_state()[1].copy(), np.random.get_state()[2], random.getstate()  # noqa: NPY002
    first, again, other = (hg.abc_smc(cc, seed=seed, generations=2) for seed in (3, 3, 4))
    assert first.particles.equals(again.particles)
    assert not first.probabilities.equals(other.probabilities)
    state = np.random.get_state()  # noqa: NPY002
    assert (state[1].tolist(), state[2], random.getstate()) == (before[0].tolist(), *before[1:])
    assert capfd.readouterr() == ("", "")


def test_particles_clear_their_threshold_and_the_population_adapts(cc):
    run = hg.abc_smc(cc, ["rq", "m32"], generations=3, mean_cv=0.3)
    assert np.all(np.diff(run.thresholds) > 0)
    assert run.particles.groupby("generation").size().nunique() > 1
    own = run.particles[run.particles["kernel"] == "rq"]
    values = hg.log_likelihood(cc, "rq", **own[["amplitude", "length", "alpha"]])
    assert np.all(values >= run.thresholds[own["generation"]] - 1e-9)
    last = run.last_population("rq")
    expected = last["length"] @ last["weight"] / last["weight"].sum()
    assert run.fit("rq").parameters["length"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_kernels_may_die_with_a_handful_of_particles(cc, seed):
    run = hg.abc_smc(cc, seed=seed, population=12, min_population=12, mean_cv=1, generations=7)
    assert run.probabilities.sum(axis=1).tolist() == pytest.approx([1] * 7)
    assert run.probabilities["rbf"].iloc[-1] == 0


def test_matrices_that_cannot_be_factorised_are_counted(cc):
    run = hg.abc_smc(cc, "rbf", prior=hg.Prior((0, 3e7), (1, 5)), generations=2, mean_cv=0.5)
    assert run.failures > 100
    assert "could not be trusted" in repr(run)
    assert np.isfinite(run.thresholds).all()
    with pytest.raises(hg.DataError, match="No jitter"):
        hg.abc_smc(cc, "rbf", prior=hg.Prior((1e11, 1e12), (10, 100)), population=10)


def test_a_log_likelihood_above_1000_does_not_end_the_run(cc):
    tiny = hg.Dataset(cc.z, cc.values * 1e-20, cc.covariance * 1e-40, kind="hubble")
    run = hg.abc_smc(tiny, generations=2, mean_cv=0.5)
    assert len(run.probabilities) == 2
    assert run.thresholds.min() > 1000


def test_a_distance_belongs_to_its_point_whatever_the_order_of_calls(cc):
    prior, rng = hg.Prior().completed(cc), np.random.default_rng(0)
    simulator = Simulator("m52", likelihood_of(cc), prior, rng)
    proposed = [simulator.propose(simulator.from_prior) for _ in range(3)]
    for point in [*proposed, {"amplitude": 130.0, "length": 2.0}]:
        distance = simulator.simulate(point)["distance"]
        assert distance == pytest.approx(-hg.log_likelihood(cc, "m52", **point))
        assert simulator.prior_density(point) == pytest.approx(1 / (200 * 5))


def test_our_transition_is_pyabcs():
    rng = np.random.default_rng(0)
    points, weights = rng.random((30, 2)) @ [[100, 1], [0, 2]], rng.dirichlet(np.ones(30))
    stock = pyabc.MultivariateNormalTransition()
    stock.fit(pd.DataFrame(points), weights)
    ours = Density.around(points, weights, np.eye(2))
    assert ours(points[::-1] * 1.1) == pytest.approx(stock.pdf(pd.DataFrame(points[::-1] * 1.1)))
    spread = np.cov(points.T, aweights=weights, bias=True) + stock.cov
    assert np.cov(ours.draw(rng, 100_000).T) == pytest.approx(spread, rel=0.03)


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"population": 2}, {"generations": 0}, {"mean_cv": 0}]
)
def test_bad_settings_are_refused(cc, options):
    with pytest.raises(hg.DataError, match=next(iter(options))):
        hg.abc_smc(cc, **options)
