"""The paper's Section 2: each kernel at its optimum, computed by GPy and checked against us."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models.friedmann import LambdaCdm
from analysis.cosmology.probes import probes_of
from analysis.cosmology.survey import Survey
from analysis.datasets.dataset import Dataset
from analysis.experiments.store import stored
from analysis.gp.band import Band
from analysis.gp.coordinate import coordinate
from analysis.inference.fit import Fit, fit, runner_up
from analysis.inference.process import chi_squared
from analysis.studies.settings import Settings

VANILLA_KERNELS = ("rbf", "rq", "m52", "m72")


def plot_redshifts(data: Dataset) -> Array:
    """The redshifts of the paper's figures: to z = 3 for H, and far below the data for m."""
    if data.kind == "supernova":
        return np.geomspace(min(1e-3, data.z.min() / 2), 1.25 * data.z.max(), 140)
    return np.linspace(0, np.ceil(3 * data.z.max()) / 2, 151)


def gap(band: Band, reference: Band) -> Array:
    """How far one mean lies from another, in the σ of the second; 0 where a kernel pins that."""
    return (band.mean - reference.mean) / np.where(reference.std > 0, reference.std, np.inf)


@dataclass(frozen=True, eq=False)
class Comparison:
    """`bands` and `scores` are GPy's. `scores` also says how far our own code is from GPy.

    `second_rbf` is RBF at another local maximum of ln L, if it has one.
    """

    data: Dataset
    fits: Mapping[str, Fit]
    bands: Mapping[str, Band]
    scores: pd.DataFrame
    lcdm_chi2: float
    second_rbf: Fit | None

    def largest_gap(self, extrapolated: bool) -> float:
        """The most that one kernel's mean lies from another's in its σ, inside or past the data."""
        gaps = [
            np.abs(gap(a, b))[a.extrapolated == extrapolated].max(initial=0.0)
            for a in self.bands.values()
            for b in self.bands.values()
        ]
        return float(max(gaps))


def discordant(log_likelihood: ArrayLike, chi2: ArrayLike) -> Array:
    """For each two fits, whether the one with the higher ln L also has the higher χ²."""
    log_likelihood, chi2 = np.asarray(log_likelihood), np.asarray(chi2)
    return (log_likelihood[:, None] - log_likelihood) * (chi2[:, None] - chi2) > 0


def discordant_pairs(log_likelihood: Array, chi2: Array) -> tuple[int, int]:
    """How many pairs of fits are `discordant`, and how many pairs there are."""
    return int(discordant(log_likelihood, chi2).sum()) // 2, comb(len(chi2), 2)


def compare_kernels(data: Dataset, settings: Settings) -> Comparison:
    """Fit each of the notebook's kernels, and have GPy reconstruct and score it there."""
    return _compare(data, settings.kernels or VANILLA_KERNELS)


@stored
def _compare(data: Dataset, kernels: tuple[str, ...]) -> Comparison:
    z = plot_redshifts(data)
    fits, bands, rows = {name: fit(data, name) for name in kernels}, {}, []
    for name, best in fits.items():
        model, ours = best.to_gpy(), best.predict(z)
        mean, variance = (v[:, 0] for v in model.predict(coordinate(data.kind, z)[:, None]))
        bands[name] = replace(ours, mean=mean, std=np.sqrt(variance))
        rows.append(
            {
                "kernel": name,
                "alpha": np.nan,
                **best.parameters,
                "log_likelihood": float(model.log_likelihood()),
                "chi2": chi_squared(data, model.predict(model.X)[0][:, 0]),
                "log_likelihood_error": abs(model.log_likelihood() - best.log_likelihood),
                "mean_error": np.abs(gap(bands[name], ours)).max(),
            }
        )
    second = runner_up(data, fits["rbf"]) if "rbf" in fits else None
    lcdm = Likelihood(LambdaCdm(), Survey(probes_of([data])))
    return Comparison(data, fits, bands, pd.DataFrame(rows), lcdm.least_chi2, second)
