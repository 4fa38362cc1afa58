"""The recommended reconstruction: one H(z) from any mix of probes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.common.errors import DataError
from analysis.common.threads import one_thread
from analysis.cosmology import checks
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.history import History
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import ShapePrior, model_named
from analysis.cosmology.outliers import LinearFit, Row, limit
from analysis.cosmology.probes import Probe, probes_of
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.probes.supernovae import in_hubble_flow
from analysis.cosmology.survey import Survey
from analysis.datasets.dataset import Dataset
from analysis.inference.proposal import propose
from analysis.inference.sampler import sample

_ROUGHNESS = 0.5  # σ by which the linear fit may understate an outlier


def reconstruct(
    *datasets: Dataset | Probe,
    model: str | None = None,
    curvature: bool = False,
    duality: bool = False,
    prior: ShapePrior | None = None,
    h0_prior: Gaussian | None = None,
    mb_prior: Gaussian | None = None,
    rd_prior: Gaussian | None = None,
    omega_m_prior: Gaussian | None = None,
) -> History:
    """The expansion history, from any mix of independent measurements.

    It is marginalised over the model's parameters, H₀, r_d and each supernova set's offset. With
    nothing to set the scale, the result is H/H₀. Every run gives the same result.

    Parameters
    ----------
    *datasets : Dataset or Probe
        H(z), supernovae, BAO, distances, the CMB, and measurements of your own.
    model : str, optional
        "deceleration", a Gaussian process on q(z); "dark-energy", one on w(z); "lcdm"; or "w0wa".
        The default is "dark-energy" with the CMB, and otherwise "deceleration".
    curvature : bool
        Whether Ωk is free. Otherwise space is flat.
    duality : bool
        Whether ε in D_L = (1+z)^(1+ε) D_M is free. Otherwise it is 0.
    prior : ShapePrior, optional
        The kernel, amplitude and length of the Gaussian process.
    h0_prior, mb_prior, rd_prior : (mean, sigma), optional
        Gaussian priors: on H₀ in the unit of the H(z) data, on M_B in magnitudes, on r_d in Mpc.
    omega_m_prior : (mean, sigma), optional
        One on Ωm, for a model that fits it.

    Returns
    -------
    History

    Examples
    --------
    >>> import analysis as hg
    >>> history = hg.reconstruct(hg.load("cc33"), hg.load("desi-dr2"), curvature=True)
    >>> band, omega_k = history.hubble([0, 1, 2]), history.omega_k
    """
    with one_thread():
        survey = survey_of(datasets, h0_prior, mb_prior, rd_prior, omega_m_prior)
        chosen = model_named(model, prior, survey.recombination)
        checks.check_survey(survey, chosen)
        likelihood = Likelihood(chosen, survey, Geometry(curvature, duality))
        if chosen.free_form:
            likelihood.geometry.check_measured(survey)
        linear = LinearFit(likelihood)
        outlier = worst_outlier(likelihood, linear)
        history, chi2 = _posterior(likelihood)
    likelihood.geometry.check_learnt(history.parameters)
    checks.check_h0(history)
    notes = [*checks.data_notes(survey), *checks.scale_notes(survey)]
    notes += checks.fit_notes(likelihood, chi2, linear.fitted)
    if outlier:
        notes.append(f"{outlier}. Check it: it moves {checks.shift(history, outlier.without)}.")
    return replace(history, survey=survey.kept(), notes=tuple(notes))


def survey_of(datasets: Sequence[Dataset | Probe], *priors: Gaussian | None) -> Survey:
    """A user's data as they are fitted, with the priors on H₀, M_B, r_d and Ωm."""
    return Survey(probes_of(list(map(in_hubble_flow, datasets))), *priors)


def _posterior(likelihood: Likelihood) -> tuple[History, dict[str, float]]:
    """The draws, and the χ² of every measurement."""
    survey, model = likelihood.survey, likelihood.model
    checks.check_fit(survey, likelihood.chi2(likelihood.peak[None]), model.name)
    proposal = propose(likelihood, likelihood.parameters, likelihood.peak)
    vectors, weights = sample(likelihood, proposal)
    few = np.arange(len(weights)) % 16 < 2  # one pair of draws in eight is plenty for χ²
    chi2 = likelihood.chi2(vectors[few], weights[few])
    checks.check_fit(survey, chi2, model.name)
    return History(
        likelihood.universes(vectors),
        weights,
        survey,
        likelihood.parameters.numbers,
        None if model.free_form else likelihood.least_chi2,
        {name: chi2[name] for name in survey.rows},
    ), chi2


@dataclass(frozen=True, eq=False)
class Outlier:
    """A row that lies so many σ from the fit `without` it."""

    row: Row
    sigmas: float
    without: History

    def __str__(self) -> str:
        return f"The {self.row} lies {self.sigmas:.3g}σ from the fit to the others"


def worst_outlier(likelihood: Likelihood, linear: LinearFit) -> Outlier | None:
    """The row that stands out from the fit to the others, if any. A wild one is refused."""
    survey, row = likelihood.survey, linear.worst_row()
    rows = sum(survey.rows.values())
    if row.sigmas < limit(checks.UNUSUAL, rows) - _ROUGHNESS:
        return None
    others = survey.replacing(row.probe, row.left_out(survey.fiducial))
    rest = Likelihood(likelihood.model, others, likelihood.geometry)
    try:
        checks.check_fit(others, rest.chi2(rest.peak[None]), rest.model.name)
    except DataError as error:
        raise DataError(f"{error} The worst is the {row}, which that χ² leaves out.") from None
    without, _ = _posterior(rest)
    outlier = Outlier(row, row.distance_from(without.universes, without.weights), without)
    if outlier.sigmas > limit(checks.IMPOSSIBLE, rows):
        raise DataError(
            f"{outlier}, which is beyond any chance. If it is a slip, or stands for a missing "
            "value, correct it or remove the row."
        )
    return outlier if outlier.sigmas > limit(checks.UNUSUAL, rows) else None
