"""Us against each peer, on the same inputs. Each race checks that the answers agree."""

import statistics
import time
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import peers

import analysis as hg
from analysis.selection.hybrid import Hybrid


def timed(work, repeats=1):
    """The median seconds of a call, and its result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return statistics.median(times), result


def agree(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, atol=tolerance, rtol=0)


def mock_rates(size, seed=0):
    rng = np.random.default_rng(seed)
    z, errors = rng.uniform(0.05, 2, size), rng.uniform(4, 30, size)
    values = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + errors * rng.standard_normal(size)
    return hg.Dataset(z, values, np.diag(errors**2), kind="hubble")


def scan(data, points):
    fresh = replace(data)  # so that the set-up is paid each time
    return hg.log_likelihood(fresh, "m52", amplitude=points[:, 0], length=points[:, 1])


def likelihood():
    points = np.random.default_rng(0).random((3000, 2)) * [200, 5]
    rivals = {
        "george": peers.george_scan,
        "scikit-learn": peers.sklearn_scan,
        "GPy": peers.gpy_scan,
    }
    for data, target in ((hg.load("cc31"), 10), (mock_rates(40), 10), (mock_rates(60), 5)):
        ours, values = timed(partial(scan, data, points), 9)
        times = {}
        for name, rival in rivals.items():
            times[name], theirs = timed(partial(rival, data, points), 3)
            agree(values, theirs, 1e-6)
        best = min(times, key=times.get)
        yield f"ln L, 3000 sets, N = {len(data)}", ours, best, times[best], target


def our_fit(copies, kernel, z):
    fit = hg.fit(copies.pop(), kernel)  # a fresh one each time, since a data set remembers its fits
    return np.r_[fit.log_likelihood, fit.predict(z).mean / 100]


def fitting():
    data, z = hg.load("cc31"), np.linspace(0, 2.5, 100)
    rivals = {"george": peers.george_fit, "scikit-learn": peers.sklearn_fit, "GPy": peers.gpy_fit}
    for kernel in ("m52", "rbf"):
        copies = [replace(data) for _ in range(101)]
        seconds, answer = timed(partial(our_fit, copies, kernel, z), len(copies))
        runs = {name: timed(partial(rival, data, kernel, z), 41) for name, rival in rivals.items()}
        times = {name: t for name, (t, theirs) in runs.items() if abs(theirs[0] - answer[0]) < 1e-3}
        best = min(times, key=times.get)
        agree(answer, runs[best][1], 1e-3)
        yield f"fit and predict, `cc31`, {kernel.upper()}", seconds, best, times[best], 2


def abc():
    for name in ("cc31", "pantheon-binned"):
        data = hg.load(name)
        ours, run = timed(partial(hg.abc_smc, data), 3)
        for seed in range(1, 5):
            try:
                seconds, shares = timed(partial(peers.stock_pyabc, data, seed))
                break
            except Exception as error:  # stock pyabc can crash as a kernel dies
                print(f"stock pyabc, seed {seed}: {error!r}")
        else:
            raise RuntimeError("Stock pyabc never finished.")
        agree(run.probabilities, shares, 0.2)  # two single runs, the first generation of 100
        yield f"ABC-SMC, `{name}`", ours, "stock pyabc", seconds, 10


def genetic():
    data = hg.load("cc31")
    ours, run = timed(partial(hg.evolve, data), 3)
    seconds, (genes, fitness) = timed(partial(peers.stock_pygad, data, run.space.high, 1))
    agree(
        Hybrid.from_genes(data, genes, run.space).fitness, fitness, 1e-6
    )  # winners differ by luck
    yield "genetic algorithm, trial 4, `cc31`", ours, "stock pygad", seconds, 5
    with patch("analysis.gp.pairs._WORTH_A_TABLE", np.inf):
        seconds, plain = timed(partial(hg.evolve, data), 3)
    agree(run.fitness, plain.fitness, 1e-6)
    yield "genetic algorithm, trial 4, `cc31`", ours, "no Chebyshev table", seconds, None


def evidence():
    data = hg.load("cc31")
    ours, result = timed(partial(hg.evidence, data), 9)
    seconds, (values, errors) = timed(partial(peers.dynesty_evidence, data, 8000))
    agree(list(result.log_evidence.values()), values, 4 * errors.max())
    yield "evidence of four kernels, `cc31`", ours, f"dynesty, to {errors.max():.3f}", seconds, 50


def search():
    """We must be within 0.02 for every seed. pyabc has 2000 particles, with which that is 2σ."""
    data = hg.load("cc31")
    exact = hg.evidence(data).probabilities
    runs = [timed(partial(hg.search, data, exact, max_parts=1, seed=seed)) for seed in range(1, 6)]
    for _, found in runs:
        agree([found.probabilities[name] for name in exact], list(exact.values()), 0.02)
    seconds, shares = timed(partial(peers.exact_pyabc, data, 2000, 1))
    agree(shares, list(exact.values()), 0.04)
    ours = statistics.median(seconds for seconds, _ in runs)
    yield "`search` held to four kernels, `cc31`", ours, "pyabc's exact mode", seconds, 10


def large():
    data, unit = hg.load("pantheon-plus"), np.random.default_rng(0).random((3000, 2))
    sample = slice(0, None, 150)  # the peers' cost does not depend on the point
    draws = {
        "l uniform to 100": (unit * [200, 100], (50, 100)),
        "l log-uniform from 0.1": (np.c_[200 * unit[:, 0], 0.1 * 1000 ** unit[:, 1]], (None, None)),
    }
    for label, (points, targets) in draws.items():
        ours, values = timed(partial(scan, data, points))
        rivals = {"dense SciPy": peers.scipy_scan, "GPy": peers.gpy_scan}
        for (name, rival), target in zip(rivals.items(), targets, strict=True):
            seconds, theirs = timed(partial(rival, data, points[sample]))
            agree(values[sample], theirs, 1e-3)
            seconds *= len(points) / len(theirs)
            yield f"ln L, 3000 sets, `pantheon-plus`, {label}", ours, name, seconds, target


RACES = (likelihood, fitting, abc, genetic, evidence, search, large)
