"""The paper's Section 3 over many seeds, beside its exact limit and the true posterior."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.experiments.parallel import parallel_map, spawn_seeds
from analysis.experiments.store import stored
from analysis.gp.band import Band
from analysis.gp.expressions import expression
from analysis.inference.fit import fit
from analysis.inference.priors import PAPER_KERNELS, Prior
from analysis.selection.abc_limit import Limit, abc_limit, highest_inside
from analysis.selection.abc_smc import AbcRun, abc_smc
from analysis.selection.evidence import Evidence
from analysis.studies.posterior import kernel_evidence
from analysis.studies.settings import Settings
from analysis.studies.vanilla import plot_redshifts


def lifetimes(probabilities: pd.DataFrame) -> pd.Series:
    """How many generations each kernel lasts."""
    return (probabilities > 0).sum()


def alone_after(probabilities: pd.DataFrame, kernel: str) -> float:
    """After how many generations a kernel is the only one left; NaN if that never happens."""
    alone = np.flatnonzero(probabilities.drop(columns=kernel).sum(axis=1) == 0)
    return float(alone[0] + 1) if alone.size else np.nan


@dataclass(frozen=True, eq=False)
class AbcEnsemble:
    """`bands` holds each run's reconstructions, and `optimised` those at the maximum of ln L.

    `peaks` are each kernel's highest ln L inside the prior.
    """

    data: Dataset
    runs: tuple[AbcRun, ...]
    limit: Limit
    evidence: Evidence
    bands: tuple[Mapping[str, Band], ...]
    optimised: Mapping[str, Band]
    peaks: Mapping[str, float]

    @property
    def kernels(self) -> tuple[str, ...]:
        return self.runs[0].kernels

    @property
    def winner(self) -> str:
        """The kernel with the largest last share in the exact limit."""
        return str(self.limit.probabilities.iloc[-1].idxmax())

    def probabilities(self) -> pd.DataFrame:
        """A row for each generation and kernel: the runs' mean and extremes, and the limit."""
        stacked = pd.concat([run.probabilities.stack() for run in self.runs], axis=1)
        summary = stacked.agg(["mean", "min", "max"], axis=1)
        summary["exact"] = self.limit.probabilities.stack()
        return summary.rename_axis(["generation", "kernel"]).reset_index()

    def survival(self) -> pd.DataFrame:
        """A row a kernel: how long it lasts, its last share and its posterior probability."""
        lives = pd.DataFrame([lifetimes(run.probabilities) for run in self.runs])
        columns = {
            "exact_lifetime": lifetimes(self.limit.probabilities),
            "shortest": lives.min(),
            "longest": lives.max(),
            "last_share": pd.DataFrame([run.probabilities.iloc[-1] for run in self.runs]).mean(),
            "posterior": pd.Series(self.evidence.probabilities),
        }
        return pd.DataFrame(columns).rename_axis("kernel").reset_index()

    def histograms(self, parameter: str, bins: int = 30) -> pd.DataFrame:
        """The first run's weighted distribution of a hyperparameter, by kernel and generation."""
        run = self.runs[0]
        edges = np.linspace(*run.prior.axis_limits(parameter), bins + 1)
        frames = []
        for (kernel, generation), group in run.particles.groupby(["kernel", "generation"]):
            density = np.histogram(group[parameter], edges, weights=group["weight"], density=True)[
                0
            ]
            columns = {"low": edges[:-1], "high": edges[1:], "density": density}
            frames.append(pd.DataFrame({"kernel": kernel, "generation": generation, **columns}))
        return pd.concat(frames, ignore_index=True)

    def width_ratios(self) -> pd.Series:
        """By run: the winner's spread in l in its last population over that of its posterior.

        It is empty if the prior fixes l.
        """
        if not self.evidence.prior.free(self.winner)[1]:
            return pd.Series(dtype=float)
        values, density = self.evidence.posteriors[self.winner].marginal(1)
        true = _spread(values, density * np.diff(self.evidence.posteriors[self.winner].edges[1]))
        alive = [run for run in self.runs if run.probabilities[self.winner].any()]
        last = [run.last_population(self.winner) for run in alive]
        return pd.Series([_spread(p["length"], p["weight"]) / true for p in last])

    def band_ratios(self) -> pd.DataFrame:
        """A row a run: each kernel's σ past the data over its σ at the optimum."""
        return pd.DataFrame(
            {k: np.mean((b.std / self.optimised[k].std)[b.extrapolated]) for k, b in bands.items()}
            for bands in self.bands
        )


def _spread(values: Array, weights: Array) -> float:
    return float(np.sqrt(np.cov(values, aweights=weights, bias=True)))


def abc_ensemble(data: Dataset, settings: Settings) -> AbcEnsemble:
    """`abc_runs` runs with the notebook's kernels, prior and sampler settings."""
    sampler = (settings.abc_population, settings.abc_min_population, settings.abc_generations)
    kernels = settings.kernels or PAPER_KERNELS
    for name in kernels:
        if name != "rq" and expression(name).parameters != ("amplitude", "length"):
            raise DataError(
                f"This chapter draws the hyperparameters of the paper's kernels, and {name} has "
                "others. `hg.abc_smc` and `hg.evidence` take it."
            )
    return _ensemble(
        data, kernels, settings.prior(data.kind), sampler, settings.seed, settings.abc_runs
    )


def _run(data: Dataset, options: dict[str, Any], seed: int) -> AbcRun:
    return abc_smc(data, seed=seed, **options)


@stored
def _ensemble(
    data: Dataset,
    kernels: tuple[str, ...],
    prior: Prior,
    sampler: tuple[int | None, ...],
    seed: int,
    count: int,
) -> AbcEnsemble:
    evidence = kernel_evidence(data, kernels, prior)
    options = dict(zip(("population", "min_population", "generations"), sampler, strict=True))
    task = partial(_run, data, {"kernels": kernels, "prior": evidence.prior, **options})
    found = parallel_map(task, spawn_seeds(seed, count, "abc"), "ABC-SMC runs")
    runs = tuple(replace(run, data=data) for run in found)  # one copy of the data, not one a run
    z = plot_redshifts(data)
    return AbcEnsemble(
        data,
        runs,
        abc_limit(data, kernels, evidence.prior, len(runs[0].thresholds)),
        evidence,
        tuple({k: r.fit(k).predict(z) for k in kernels if r.probabilities[k].any()} for r in runs),
        {name: fit(data, name).predict(z) for name in kernels},
        {name: highest_inside(data, name, evidence.prior) for name in kernels},
    )
