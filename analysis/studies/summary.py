"""The reconstruction that a chapter's parameters ask for, and its result as plain text."""

from collections.abc import Sequence
from typing import Any

from analysis.common.errors import DataError
from analysis.cosmology.history import History
from analysis.datasets.dataset import Dataset
from analysis.experiments.lcdm_test import lcdm_test
from analysis.studies.settings import Settings

_ASKED_FIRST = {"H0": "h0", "q0": "q0", "transition redshift": "transition_redshift"}


def assumptions(settings: Settings) -> dict[str, Any]:
    """The geometry and the priors on scales among a chapter's parameters, for any model."""
    names = ("curvature", "duality", "h0_prior", "mb_prior", "rd_prior")
    return {name: getattr(settings, name) for name in names}


def why_not(history: History, name: str) -> str:
    """The reason that a history refuses a quantity; empty if it does not."""
    try:
        getattr(history, name)
    except DataError as error:
        return str(error)
    return ""


def distance_from_lcdm(datasets: Sequence[Dataset], settings: Settings) -> str:
    """The test of ΛCDM in one sentence, or the reason that it cannot be made."""
    try:
        test = lcdm_test(*datasets, omega_m_prior=settings.omega_m_prior, **assumptions(settings))
    except DataError as refusal:
        return f"ΛCDM is not tested. {refusal}"
    return f"{test.summary}."


def summary(history: History, distance: str) -> str:
    """The numbers, the distance from ΛCDM and the cautions, for a terminal."""
    lines = [f"Data: {', '.join(history.rows)}", history.description]
    for label, name in _ASKED_FIRST.items():
        reason = why_not(history, name)
        found = f": not determined. {reason}" if reason else f" = {getattr(history, name)}"
        lines.append(label + found)
    others = history.estimates.items()
    lines += [f"{label} = {value}" for label, value in others if label not in ("H0", "q0", "z_t")]
    lines.append("Errors are 1σ or, where unequal, 68% credible intervals.")
    return "\n".join([*lines, distance, *history.notes]) + "\n"
