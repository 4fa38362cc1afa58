"""The kernels' true posterior, and how it moves with the prior."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.datasets.dataset import Dataset
from analysis.experiments.store import stored
from analysis.gp.band import Band
from analysis.inference.priors import PAPER_KERNELS, Prior
from analysis.selection.average import variance_between
from analysis.selection.evidence import Evidence, evidence
from analysis.studies.settings import Settings
from analysis.studies.vanilla import plot_redshifts


@stored
def kernel_evidence(data: Dataset, kernels: tuple[str, ...], prior: Prior) -> Evidence:
    """`evidence`, kept for the chapters that share it."""
    return evidence(data, kernels, prior=prior)


@dataclass(frozen=True, eq=False)
class Marginalised:
    """The bands with hyperparameters marginalised: each kernel's, and their weighted `mixture`."""

    evidence: Evidence
    bands: Mapping[str, Band]
    mixture: Band
    kernel_share: Array


def marginalised(data: Dataset, settings: Settings) -> Marginalised:
    """The posterior under the notebook's kernels and prior."""
    return _marginalised(data, settings.kernels or PAPER_KERNELS, settings.prior(data.kind))


@stored
def _marginalised(data: Dataset, kernels: tuple[str, ...], prior: Prior) -> Marginalised:
    found = kernel_evidence(data, kernels, prior)
    z = plot_redshifts(data)
    bands = {name: found.predict(z, kernel=name) for name in kernels}
    parts, weights = list(bands.values()), np.array(list(found.probabilities.values()))
    return Marginalised(found, bands, found.predict(z), variance_between(parts, weights))


def prior_sensitivity(found: Evidence) -> pd.DataFrame:
    """The kernels' probabilities and H₀ under this prior, a wider one, and their other scale."""
    return _sensitivity(found.data, tuple(found.posteriors), found.prior)


@stored
def _sensitivity(data: Dataset, kernels: tuple[str, ...], prior: Prior) -> pd.DataFrame:
    priors = [prior]
    for scale, depth in (("uniform", 0.0), ("log-uniform", 0.01)):
        for stretch in ((1, 1, 1), (5, 4, 1)):
            ranges = [
                (depth * top, top * factor) if low < top else (low, top)  # what is fixed stays so
                for low, top, factor in zip(*prior.box("rq"), stretch, strict=True)
            ]
            priors.append(Prior(*ranges, scale=scale))  # type: ignore[arg-type, misc]
    rows = []
    for each in dict.fromkeys(priors):
        found = kernel_evidence(data, kernels, each)
        today = found.predict(0.0)
        rows.append(
            {
                "prior": each.describe(kernels),
                **found.probabilities,
                "H0": today.mean[0],
                "H0_error": today.std[0],
            }
        )
    return pd.DataFrame(rows)
