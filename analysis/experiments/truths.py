"""The true universes of mocks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.common.errors import DataError
from analysis.cosmology.models.base import Model
from analysis.cosmology.models.friedmann import W0waCdm
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe


@dataclass(frozen=True, eq=False)
class Truth:
    """One universe: a model and its parameters, under the `label` that tables give it."""

    label: str
    model: Model
    parameters: dict[str, float]

    def __str__(self) -> str:
        return self.label

    def seen_by(self, survey: Survey, h0: float | None = None) -> Universe:
        """This universe with roughly the scales of real data, so that mocks have their units."""
        own = self.parameters | ({"H0": h0} if h0 and survey.unit is not None else {})
        columns = {name: np.array([[value]], dtype=float) for name, value in own.items()}
        return Universe(self.model, {**survey.fiducial.parameters, **columns}, survey.in_mpc)


def triples(given: Any) -> list[tuple[float, float, float]]:
    """One (Ωm, w0, wa) or a list of them, checked."""
    try:
        rows = np.atleast_2d(np.array(list(given), dtype=float))
    except (TypeError, ValueError):
        rows = np.empty((0, 0))
    if rows.shape[1:] != (3,) or not (
        np.isfinite(rows).all() and np.all(abs(rows[:, 0] - 0.5) <= 0.5)
    ):
        raise DataError(f"A cosmology is (Ωm, w0, wa), finite, with 0 ≤ Ωm ≤ 1; got {given!r}.")
    return list(map(tuple, rows.tolist()))


def truth_of(given: Any) -> Truth:
    """The truth that (Ωm, w0, wa) stands for."""
    ((omega_m, w0, wa),) = triples([given])
    label = f"({omega_m:g}, {w0:g}, {wa:g})".replace("-", "−")
    return Truth(label, W0waCdm(), {"omega_m": omega_m, "w0": w0, "wa": wa})
