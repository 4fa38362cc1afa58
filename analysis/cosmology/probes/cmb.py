"""The microwave background, compressed to what does not depend on the late universe's model."""

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology import early
from analysis.cosmology.probes.base import Measurement, Scale
from analysis.cosmology.universe import Universe
from analysis.datasets.dataset import Dataset
from analysis.inference.parameters import Parameter

_BARYONS = Parameter.scale("omega_b_h2", 0.02218, "")  # one ω_b for all sets, from near Planck's
_RANGES = {"theta_star": (0.005, 0.02), "omega_b": (0.015, 0.03), "omega_bc": (0.08, 0.25)}
"""Outside these a value is in another unit, or far from where `early` was fitted."""


class Cmb(Measurement):
    """The acoustic angle θ* = r*/D_M(z*), ω_b and ω_bc. With them, r_d is no longer free."""

    recombination = True
    measures = frozenset({"DM"})

    def __init__(self, data: Dataset, name: str) -> None:
        self.data, self.name, self.notes = data, name, data.notes
        self.z, self.values, self.cholesky = np.empty(0), data.values, data.cholesky
        self.quantities: list[str] = np.asarray(data.quantity).tolist()
        for quantity, value in zip(self.quantities, self.values, strict=True):
            low, high = _RANGES[quantity]
            if not low < value < high:
                raise DataError(
                    f"{name}: {quantity} = {value:g} is outside ({low:g}, {high:g}). The angle is "
                    "in radians, not 100 θ*, and the densities are Ω h²."
                )

    def prediction(self, u: Universe) -> Array:
        near, z_star = u.at(early.LAST_SCATTERING), early.at_recombination("z_star", u.parameters)
        distance = u.transverse(near.DC + near.DH * (z_star - near.z))
        predicted = {
            "theta_star": early.at_recombination("r_star", u.parameters) / distance,
            "omega_b": u.omega_b_h2,
            "omega_bc": early.baryons_and_dark_matter(u.parameters),
        }
        return np.hstack([predicted[name] for name in self.quantities])

    def with_values(self, values: Array) -> Dataset:
        return self.data.with_values(values)

    def nuisances(self, fiducial: Universe) -> list[Parameter]:
        return [_BARYONS]

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        usual = early.baryons_and_dark_matter(fiducial.parameters).item()
        ratio = np.sqrt(
            dict(zip(self.quantities, self.values, strict=True)).get("omega_bc", usual) / usual
        )
        return {"H0": Scale(fiducial.H0.item() * ratio)}
