"""The one likelihood: any model, against any survey."""

from functools import cached_property

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.models.base import Model
from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe
from analysis.inference.parameters import Parameters
from analysis.inference.proposal import least_chi2, most_probable

_WILDEST_Q = 25.0  # beyond this, E changes by more than a spline can follow between two nodes


class Likelihood:
    """Takes rows of the sampler's coordinates to universes, and those to residuals."""

    def __init__(self, model: Model, survey: Survey, geometry: Geometry | None = None) -> None:
        self.model, self.survey, self.geometry = model, survey, geometry or Geometry()
        self.parameters = Parameters(
            [*model.parameters(), *self.geometry.parameters(), *survey.parameters]
        )
        self._parts = {
            one.name: one.residuals(model.grid, survey.fiducial) for one in survey.measurements
        }

    def universes(self, vectors: Array) -> Universe:
        """A universe for each row."""
        return Universe(self.model, self.parameters.named(vectors), self.survey.in_mpc)

    @np.errstate(all="ignore")  # a universe in which a prediction does not exist gives NaN
    def by_measurement(self, vectors: Array) -> dict[str, Array]:
        """Each measurement's residuals, by its name."""
        u = self.universes(vectors)
        left_out = np.where(self.model.excluded(u.parameters), np.nan, 0.0)
        return {name: part(u) + left_out for name, part in self._parts.items()}

    def __call__(self, vectors: Array) -> Array:
        """For each row, numbers whose squares add up to −2 ln L; NaN where L is zero."""
        return np.hstack(list(self.by_measurement(vectors).values()))

    def chi2(self, vectors: Array, weights: Array | None = None) -> dict[str, float]:
        """Each measurement's χ² about the mean prediction of weighted draws."""
        parts = self.by_measurement(vectors).items()
        return {name: float(np.sum(np.average(r, 0, weights) ** 2)) for name, r in parts}

    @cached_property
    def peak(self) -> Array:
        """A point close to the peak of the posterior."""
        return most_probable(self, self.parameters, self._is_resolved)

    @cached_property
    def best_fit(self) -> Array:
        """The point of least χ², as a batch of one. Only a model of few parameters has one."""
        return least_chi2(self, self.parameters, self.peak)[None]

    @property
    def least_chi2(self) -> float:
        """The χ² of all measurements at the best fit."""
        return sum(self.chi2(self.best_fit).values())

    @np.errstate(all="ignore")
    def _is_resolved(self, vector: Array) -> bool:
        """Whether one history is tame enough for the nodes, so that its distance keeps growing."""
        u = self.universes(vector[None]).at(np.expm1(self.model.grid.nodes))
        (distance,) = u.DC
        return bool(np.abs(u.q).max() < _WILDEST_Q and np.all(distance[1:] > 0.99 * distance[:-1]))
