"""Do the evidence and ABC find the kernel that made the data, and how sure do they claim to be?"""

from functools import partial

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.datasets.dataset import Dataset
from analysis.experiments.parallel import parallel_map, spawn_seeds
from analysis.experiments.store import stored
from analysis.gp.coordinate import coordinate
from analysis.gp.kernels import Kernel
from analysis.inference.priors import Prior
from analysis.selection.abc_limit import abc_limit
from analysis.selection.evidence import evidence
from analysis.studies.abc_ensemble import AbcEnsemble
from analysis.studies.settings import Settings

_CELLS = 100  # resolves ABC's last shares to a few per cent, which the mocks' own scatter dwarfs


def draw_mock(data: Dataset, kernel: str, prior: Prior, rng: np.random.Generator) -> Dataset:
    """Hyperparameters from the prior, a function from the GP, and noise from the covariance."""
    parameters = prior.from_unit_cube(kernel, rng.random(prior.box(kernel)[0].shape))
    x = coordinate(data.kind, data.z)
    total: Array = Kernel.of(kernel, *parameters)(np.abs(x[:, None] - x)) + data.covariance
    return data.with_values(np.linalg.cholesky(total) @ rng.standard_normal(len(x)))


def kernel_recovery(ensemble: AbcEnsemble, settings: Settings) -> pd.DataFrame:
    """A row for each mock and method: the true kernel, the pick, and the probability claimed."""
    setup = ensemble.kernels, ensemble.evidence.prior, len(ensemble.limit.thresholds)
    return _recovery(ensemble.data, *setup, settings.seed, settings.mocks)


def summarise(recovery: pd.DataFrame) -> pd.DataFrame:
    """A row a method: how often it is right, with the binomial error, and how sure it is."""
    groups = recovery.assign(
        right=recovery["picked"] == recovery["truth"], excluded=recovery["truth_probability"] < 0.01
    ).groupby("method", sort=False)
    summary = groups[["right", "claimed", "excluded"]].mean()
    summary["error"] = np.sqrt(summary["right"] * (1 - summary["right"]) / groups.size())
    return summary.reset_index()


def _judge(
    data: Dataset, kernels: tuple[str, ...], prior: Prior, generations: int, job: tuple[int, int]
) -> list[dict[str, object]]:
    index, seed = job
    truth = kernels[index % len(kernels)]
    mock = draw_mock(data, truth, prior, np.random.default_rng(seed))
    answers = {
        "evidence": pd.Series(evidence(mock, kernels, prior=prior).probabilities),
        "ABC": abc_limit(mock, kernels, prior, generations, _CELLS).probabilities.iloc[-1],
    }
    return [
        {
            "mock": index,
            "method": method,
            "truth": truth,
            "picked": shares.idxmax(),
            "claimed": shares.max(),
            "truth_probability": shares[truth],
        }
        for method, shares in answers.items()
    ]


@stored
def _recovery(
    data: Dataset, kernels: tuple[str, ...], prior: Prior, generations: int, seed: int, count: int
) -> pd.DataFrame:
    jobs = enumerate(spawn_seeds(seed, count, "recovery"))
    results = parallel_map(partial(_judge, data, kernels, prior, generations), jobs, "Mocks")
    return pd.DataFrame([row for rows in results for row in rows])
