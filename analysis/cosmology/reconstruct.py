"""The recommended reconstruction: one H(z) from any mix of probes."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import chdtrc

from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.common.units import HUBBLE_UNIT
from analysis.cosmology.grid import Z_LIMIT
from analysis.cosmology.history import History
from analysis.cosmology.inputs import check_datasets
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.posterior import sample
from analysis.cosmology.proposal import best_fit, propose
from analysis.cosmology.scales import Gaussian, Scales, find_scales
from analysis.datasets.dataset import Dataset


def reconstruct(
    *datasets: Dataset,
    h0_prior: Gaussian | None = None,
    mb_prior: Gaussian | None = None,
    rd_prior: Gaussian | None = None,
) -> History:
    """The expansion history of a flat universe, from independent H(z), supernova and BAO data.

    It is marginalised over kernels, hyperparameters and mean, and over H₀, r_d and each supernova
    set's offset. The priors are Gaussians, as (mean, sigma): H₀ in the units of the H(z) data,
    M_B in magnitudes and r_d in Mpc. With nothing to set the scale, the result is H/H₀.
    """
    check_datasets(datasets)
    for data in datasets:
        if data.z.max() > Z_LIMIT:
            raise DataError(
                f"{data.name} reaches z = {data.z.max():g}, and the reconstruction ends at "
                f"z = {Z_LIMIT:g}. Cut the data there."
            )
    z = np.concatenate([data.z for data in datasets])
    if z.max() == 0:
        raise DataError("Every row is at z = 0, so there is no history to reconstruct.")
    names = _distinct_names(datasets)
    rows = dict(zip(names, map(len, datasets), strict=True))
    with one_thread():
        scales = find_scales(datasets, h0_prior, mb_prior, rd_prior)
        likelihood = Likelihood(datasets, scales)
        best = best_fit(likelihood, scales.start, scales.centre)
        _require_fit(dict(zip(names, likelihood.chi2(best[None], np.ones(1)), strict=True)), rows)
        parameters, weights = sample(likelihood, propose(likelihood, best, scales.centre))
        few = np.arange(len(weights)) % 8 < 2  # one pair of draws in four is plenty for χ²
        chi2 = dict(zip(names, likelihood.chi2(parameters[few], weights[few]), strict=True))
        pulls = likelihood.pulls(weights @ parameters)
    _require_fit(chi2, rows)
    notes = (*_scale_notes(datasets, scales), *_tensions(chi2, rows, pulls))
    return History(parameters, weights, scales, (float(z.min()), float(z.max())), rows, chi2, notes)


def _distinct_names(datasets: Sequence[Dataset]) -> list[str]:
    names = [data.name for data in datasets]
    if len(set(names)) == len(names):
        return names
    return [f"{name} [{number}]" for number, name in enumerate(names, start=1)]


def _require_fit(chi2: dict[str, float], rows: dict[str, int]) -> None:
    """Refuse data that scatter by over twice their errors, beyond any chance."""
    failures = [
        f"χ² = {chi2[name]:.4g} for the {count} rows of {name}"
        for name, count in rows.items()
        if chi2[name] > 4 * count and chdtrc(count, chi2[name]) < 1e-9
    ]
    if failures:
        raise DataError(
            f"No smooth history fits these data: {', '.join(failures)}. Its error bars would mean "
            "nothing. Look for outliers, errors that are too small, mislabelled columns, or data "
            "sets and priors that contradict one another."
        )


def _scale_notes(datasets: Sequence[Dataset], scales: Scales) -> Iterator[str]:
    if scales.unit is None:
        yield "Nothing sets the scale, so the result is H/H0, and H0 is not determined."
    elif scales.unit != HUBBLE_UNIT:
        yield (
            "H is not in km/s/Mpc, to judge by its size, and is given in the data's own units. "
            "If these are H/H0, add `h0_prior` = (1, 0.001) to use the fact that E(0) = 1."
        )
    for kind, label in (("supernova", "supernova sets"), ("bao", "BAO sets")):
        if sum(data.kind == kind for data in datasets) > 1:
            yield (
                f"The {label} are taken to be independent. Published compilations often share "
                "objects; if these do, the errors are too small."
            )


def _tensions(chi2: dict[str, float], rows: dict[str, int], pulls: dict) -> Iterator[str]:
    for name, value in chi2.items():
        if (chance := chdtrc(rows[name], value)) < 1e-3:
            yield f"The fit to {name} is poor (p = {chance:.1g}), so the errors may be too small."
    for name, pull in pulls.items():
        if abs(pull) > 3:
            yield f"The fit lies {abs(pull):.1f}σ from {name}: the inputs disagree."
