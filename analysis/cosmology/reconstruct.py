"""The recommended reconstruction: one H(z) from any mix of probes."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.cosmology.history import History
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models.base import Z_LIMIT
from analysis.cosmology.models.deceleration import Deceleration
from analysis.cosmology.probes import Bao, Supernovae, probes_of
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.survey import SIGNAL, Survey
from analysis.datasets.dataset import Dataset
from analysis.inference.proposal import propose
from analysis.inference.sampler import sample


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
    probes = probes_of(datasets)
    for probe in probes:
        if probe.z.max() > Z_LIMIT:
            raise DataError(
                f"{probe.name} reaches z = {probe.z.max():g}, and the reconstruction ends at "
                f"z = {Z_LIMIT:g}. Cut the data there."
            )
    rows = {probe.name: len(probe.values) for probe in probes}
    with one_thread():
        survey = Survey(probes, h0_prior, mb_prior, rd_prior)
        if survey.z_range[1] == 0:
            raise DataError("Every row is at z = 0, so there is no history to reconstruct.")
        if survey.unit is not None and survey.signal < SIGNAL:
            raise DataError(
                "The H(z) data are within 5σ of zero, so they cannot set the scale. Check that "
                "their errors are in the units of their values, and are not variances."
            )
        likelihood = Likelihood(Deceleration(), survey)
        _require_fit(likelihood.chi2(likelihood.peak[None]), rows)
        proposal = propose(likelihood, likelihood.parameters, likelihood.peak)
        vectors, weights = sample(likelihood, proposal)
        few = np.arange(len(weights)) % 8 < 2  # one pair of draws in four is plenty for χ²
        chi2 = likelihood.chi2(vectors[few], weights[few])
    _require_fit(chi2, rows)
    notes = (*_scale_notes(survey), *_tensions(chi2, rows))
    chi2 = {name: chi2[name] for name in rows}
    return History(likelihood.universes(vectors), weights, survey, chi2, notes)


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


def _scale_notes(survey: Survey) -> Iterator[str]:
    if survey.unit is None:
        yield "Nothing sets the scale, so the result is H/H0, and H0 is not determined."
    elif not survey.in_mpc:
        yield (
            "H is not in km/s/Mpc, to judge by its size, and is given in the data's own units. "
            "If these are H/H0, add `h0_prior` = (1, 0.001) to use the fact that E(0) = 1."
        )
    for kind, label in ((Supernovae, "supernova sets"), (Bao, "BAO sets")):
        if sum(isinstance(probe, kind) for probe in survey.probes) > 1:
            yield (
                f"The {label} are taken to be independent. Published compilations often share "
                "objects; if these do, the errors are too small."
            )


def _tensions(chi2: dict[str, float], rows: dict[str, int]) -> Iterator[str]:
    for name, value in chi2.items():
        if name not in rows:
            if value > 3**2:
                yield f"The fit lies {np.sqrt(value):.1f}σ from {name}: the inputs disagree."
        elif (chance := chdtrc(rows[name], value)) < 1e-3:
            yield f"The fit to {name} is poor (p = {chance:.1g}), so the errors may be too small."
