"""What a fit refuses, and the cautions that it gives."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import chdtr, chdtrc

from analysis.common.errors import DataError
from analysis.cosmology.history import History
from analysis.cosmology.likelihood import Likelihood
from analysis.cosmology.models import Model
from analysis.cosmology.outliers import LinearFit
from analysis.cosmology.probes import Bao, Supernovae
from analysis.cosmology.probes.table import Table
from analysis.cosmology.survey import H0_RANGE, SIGNAL, Survey

UNUSUAL = 1e-3  # what honest data do less often than this gets a note,
IMPOSSIBLE = 1e-9  # and what they do less often than this is refused
_TWICE = 2**2  # χ² must also be off by this factor: errors wrong by a fifth are no slip
_TENSION = 3.0  # σ between a fit and a prior


def check_survey(survey: Survey, model: Model) -> None:
    """Refuse data that hold no history."""
    if survey.z_range[1] == 0 and (model.free_form or not survey.recombination):
        raise DataError("No row lies between today and the CMB, so there is no history to fit.")
    if survey.unit is not None and survey.signal < SIGNAL:
        raise DataError(
            f"The data that would set the scale are within {SIGNAL:g}σ of zero, so they cannot. "
            "Check that their errors are in the units of their values, and are not variances; or "
            "add `h0_prior`."
        )


def check_fit(survey: Survey, chi2: Mapping[str, float], model: str) -> None:
    """Refuse data that scatter by over twice their errors, beyond any chance."""
    failures = [
        f"χ² = {chi2[name]:.4g} for the {count} rows of {name}"
        for name, count in survey.rows.items()
        if not (chi2[name] < _TWICE * count or chdtrc(count, chi2[name]) > IMPOSSIBLE)
    ]
    if failures:
        raise DataError(
            f"No smooth history of the {model} model fits these data: {', '.join(failures)}. Its "
            "error bars would mean nothing. Look for outliers, errors that are too small, "
            "mislabelled columns, or data sets and priors that contradict one another."
        )


def check_h0(history: History) -> None:
    """Refuse an absurd H₀, which a `Probe` in other units would give."""
    if history.survey.in_mpc and not H0_RANGE[0] < history.h0.median < H0_RANGE[1]:
        raise DataError(
            f"{' and '.join(history.survey.scale_sources)} would give H₀ = {history.h0}. H must be "
            "in km/s/Mpc, distances in Mpc and times in Gyr."
        )


def data_notes(survey: Survey) -> Iterator[str]:
    """The data sets' own cautions, and what is assumed of them."""
    yield from (f"{probe.name}: {note}" for probe in survey.probes for note in probe.notes)
    for kind, label in ((Supernovae, "supernova sets"), (Bao, "BAO sets")):
        if sum(isinstance(probe, kind) for probe in survey.probes) > 1:
            yield (
                f"The {label} are taken to be independent. Published compilations often share "
                "objects; if these do, the errors are too small."
            )


def scale_notes(survey: Survey) -> Iterator[str]:
    """What H is in, unless that is km/s/Mpc."""
    if survey.unit is None:
        yield "Nothing sets the scale, so the result is H/H0, and H0 is not determined."
    elif not survey.in_mpc:
        yield (
            "H is not in km/s/Mpc, to judge by its size, and is given in the data's own units. "
            "If these are H/H0, add `h0_prior` = (1, 0.001) to use the fact that E(0) = 1."
        )


def fit_notes(
    likelihood: Likelihood, chi2: Mapping[str, float], fitted: Mapping[str, float]
) -> Iterator[str]:
    """Cautions on a χ² that is too high or far too low. `fitted` counts each set's parameters.

    A forecast without noise has no χ² either, so only absurd errors get a low one refused.
    """
    survey = likelihood.survey
    for probe in survey.probes:
        name, rows, value = probe.name, len(probe.values), chi2[probe.name]
        freedom = rows - fitted[name]
        if (chance := chdtrc(rows, value)) < UNUSUAL:
            yield f"The fit to {name} is poor (p = {chance:.1g}), so the errors may be too small."
        elif freedom > 1 and _TWICE * value < freedom and chdtr(freedom, value) < UNUSUAL**2:
            finding = f"χ² = {value:.2g} is far too low for the {rows} rows of {name}"
            advice = (
                "Check that the matrix is not an inverse, nor the errors variances or per cent."
            )
            if isinstance(probe, Table) and np.median(probe.relative_errors) > 1:
                raise DataError(f"{finding}, whose errors are over 100%. {advice}")
            yield f"{finding}: unless they are free of noise, their errors are wrong. {advice}"
    missed = [prior.name for prior in survey.priors if chi2[prior.name] > _TENSION**2]
    for name in missed:
        yield f"The fit lies {np.sqrt(chi2[name]):.1f}σ from {name}: the inputs disagree."
    if len(sources := survey.scale_sources) > 1 and not set(missed) & set(sources):
        linear = LinearFit(likelihood, likelihood.peak)
        if (sigmas := linear.tension(worst := max(sources, key=linear.tension))) > _TENSION:
            others = " and ".join(name for name in sources if name != worst)
            yield (
                f"The scale that {worst} sets lies {sigmas:.1f}σ from that of {others}: the "
                "inputs disagree on H0, and the fit is a compromise between them."
            )


def shift(history: History, without: History) -> str:
    """What leaving a row out does to H₀, and to the number that it moves most."""
    ours, theirs = history.estimates, without.estimates
    moved = {
        label: abs(ours[label].median - one.median) / one.std
        for label, one in theirs.items()
        if label in ours
    }
    labels = dict.fromkeys([*moved.keys() & {"H0"}, max(moved, key=moved.__getitem__)])
    return " and ".join(
        f"{label} from {theirs[label]} to {ours[label]} ({moved[label]:.1f}σ)" for label in labels
    )
