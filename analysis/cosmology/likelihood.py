"""The joint likelihood of a history, at a cost that does not grow with the number of rows.

A data set is linear in the departures from coasting at the nodes. So it is whitened and reduced by
QR once, and from then on a history costs one small matrix product, with nothing linearised.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import NODES, Shape, interpolation
from analysis.cosmology.observables import coasting, departure, quantities
from analysis.cosmology.scales import (
    Scales,
)
from analysis.datasets.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Reduced:
    """A data set as χ² = |design · departures − target|²; its scale is parameter `column`."""

    quantities: tuple[str, ...]
    design: Array
    target: Array
    column: int

    @classmethod
    def of(cls, data: Dataset, column: int) -> "Reduced":
        rows = quantities(data)
        present = tuple(np.unique(rows))
        nodes = interpolation(np.log1p(data.z))
        design = np.hstack([nodes * (rows == quantity)[:, None] for quantity in present])
        if data.kind == "supernova":
            system = np.column_stack([design, data.values - coasting(data)])
        else:
            system = np.column_stack([design * coasting(data)[:, None], data.values])
        system = data.whiten(system)
        reduced = np.asarray(np.linalg.qr(system, mode="r"))
        return cls(present, reduced[:, :-1], reduced[:, -1], column)

    def residuals(self, shape: Shape, parameters: Array) -> Array:
        scale = parameters[..., self.column, None]
        parts = [departure(name, shape.slowness, shape.reach) for name in self.quantities]
        if self.quantities == ("supernova",):
            return (parts[0] + scale) @ self.design.T - self.target
        return np.concatenate(parts, axis=-1) @ self.design.T * np.exp(scale) - self.target


class Likelihood:
    """The data sets, and the priors on H₀, M_B and r_d, which count as measurements."""

    def __init__(self, datasets: Sequence[Dataset], scales: Scales) -> None:
        self.sets = list(map(Reduced.of, datasets, scales.columns))
        self.priors = scales.priors()

    def _by_set(self, parameters: Array) -> list[Array]:
        shape = Shape(parameters[..., : len(NODES)])
        return [data.residuals(shape, parameters) for data in self.sets]

    def pulls(self, parameters: Array) -> dict[str, Array]:
        """How many σ each quantity with a prior lies above that prior's mean."""
        return {
            name: (value(parameters) - mean) / sigma
            for name, (value, (mean, sigma)) in self.priors.items()
        }

    def residuals(self, parameters: Array) -> Array:
        """Numbers whose squares add up to −2 ln L, for one parameter vector or a row for each."""
        pulls = [pull[..., None] for pull in self.pulls(parameters).values()]
        return np.concatenate(self._by_set(parameters) + pulls, axis=-1)

    def chi2(self, parameters: Array, weights: Array) -> list[float]:
        """Each data set's χ² about the mean prediction of weighted draws."""
        means = (np.average(part, axis=0, weights=weights) for part in self._by_set(parameters))
        return [float(mean @ mean) for mean in means]

    def jacobian(self, parameters: Array) -> Array:
        """The derivatives of the residuals, by central differences."""
        steps = 1e-4 * np.eye(len(parameters))
        return (self.residuals(parameters + steps) - self.residuals(parameters - steps)).T / 2e-4
