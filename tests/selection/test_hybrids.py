import random

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import analysis as hg
from analysis.selection.hybrid import Hybrid
from analysis.selection.structures import loophole

# The best fitness of each structure, found by an independent multi-start search.
STRUCTURES = ["rbf", "rq", "m52", "rbf+rq", "rbf+m52", "rq+m52", "rbf+rq+m52"]
BEST = {
    "cc31": [-137.00, -138.34, -136.62, -143.38, -141.67, -143.40, -148.54],
    "pantheon-binned": [54.76, 53.31, 56.72, 50.57, 52.40, 50.56, 45.03],
}
SMALL = {"population": 100, "generations": 15}


def recomputed(data, chromosome):
    """F and k_eff, straight from Eqs. 4.1 and 4.6."""
    c1, l1, n1, c2, l2, alpha, n2, c3, l3, n3 = chromosome
    x = np.log(data.z) if data.kind == "supernova" else data.z
    r, total = np.abs(x[:, None] - x), data.covariance.copy()
    if c1:
        total += c1**2 * np.exp(-n1 * r**2 / (2 * l1**2))
    if c2:
        total += c2**2 * (1 + r**2 / (2 * alpha * l2**2)) ** (-alpha * n2)
    if c3:
        s = np.sqrt(5) * r / l3
        total += c3**2 * (1 + s + s**2 / 3) ** n3 * np.exp(-n3 * s)
    k_eff = 3 * (c1 * l1 > 1e-3) + 4 * (c2 * l2 > 1e-3) + 3 * (c3 * l3 > 1e-3)
    white = np.linalg.solve(factor := np.linalg.cholesky(total), data.values)
    value = multivariate_normal(np.zeros(len(x))).logpdf(white) - np.log(factor.diagonal()).sum()
    return value - k_eff * np.log(len(x)) / 2, k_eff


@pytest.mark.parametrize("options", [{}, {"start": "pure", **SMALL}])
@pytest.mark.parametrize("source", BEST)
def test_a_winners_fitness_is_what_its_genes_give(catalogue_set, source, options):
    data = catalogue_set(source)
    run = hg.evolve(data, **options)
    assert (run.fitness, run.k_eff) == pytest.approx(recomputed(data, run.chromosome), abs=1e-5)
    assert run.history[-1] == pytest.approx(run.fitness, abs=1e-5)
    assert len(run.history) == options.get("generations", 100) + 1
    assert np.all(np.diff(run.history) >= 0)
    assert run.history[-1] > run.history[0]
    assert np.all(run.chromosome <= run.space.high)
    assert run.to_gpy().log_likelihood() == pytest.approx(run.log_likelihood, abs=1e-4)


def test_a_seed_fixes_the_run_and_global_state_is_left_alone(cc, capfd):
    def state():
        _, keys, position, *_ = np.random.get_state()  # noqa: NPY002
        return keys.tolist(), position, random.getstate()

    before = state()
    first, again, other = (
        hg.evolve(cc, seed=seed, **SMALL).chromosome.tolist() for seed in (3, 3, 4)
    )
    assert first == again != other
    assert state() == before
    assert capfd.readouterr() == ("", "")


def test_matrices_that_cannot_be_factorised_only_kill_their_owners(cc):
    run = hg.evolve(cc, max_amplitude=3e7, **SMALL)
    assert run.failures > 0
    assert np.isfinite(run.fitness)
    with pytest.raises(hg.DataError, match="No jitter"):
        hg.evolve(cc, max_amplitude=1e20, max_length=1e9, **SMALL)


@pytest.mark.parametrize("source", BEST)
def test_best_hybrid_reaches_the_best_known_of_each_structure(catalogue_set, source):
    data = catalogue_set(source)
    best = hg.best_hybrid(data)
    assert best.structure == "m52"
    for structure, known in zip(STRUCTURES, BEST[source], strict=True):
        hybrid = best.structures[structure]
        assert hybrid.structure == structure
        assert hybrid.fitness >= known - 0.01
        assert (hybrid.fitness, hybrid.k_eff) == pytest.approx(
            recomputed(data, hybrid.chromosome), abs=1e-5
        )
        assert np.all(hybrid.chromosome <= np.array(hybrid.space.high) * (1 + 1e-12))


def test_the_loophole_hides_a_whole_rbf(cc):
    space = hg.evolve(cc, **SMALL).space
    for hidden in (
        loophole(cc, space),
        Hybrid.from_genes(cc, [133.84, 1e-6, 2.67e-13, *[0] * 7], space),
    ):
        assert (hidden.k_eff, hidden.fitness) == pytest.approx((0, -131.85), abs=0.005)


@pytest.mark.parametrize(
    "options", [{"mutation": 50}, {"population": 1.5}, {"start": "x"}, {"max_length": 0}]
)
def test_bad_settings_are_refused(cc, options):
    with pytest.raises(hg.DataError, match=next(iter(options))):
        hg.evolve(cc, **options)
