"""Type Ia supernovae: luminosity distances, up to an offset that is free for each set."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology.probes.base import Scale
from analysis.cosmology.probes.table import Table
from analysis.cosmology.universe import MAGNITUDES_PER_E_FOLD, Universe
from analysis.datasets.checks import NEARBY
from analysis.datasets.dataset import Dataset
from analysis.inference.parameters import FLAT, Parameter

# Type Ia supernovae have M_B near −19.3. Values that imply none in this range are distance moduli.
MB_RANGE = (-22.0, -16.5)


def in_hubble_flow(data: Any) -> Any:
    """Supernovae without the nearest, unless the user has set `z_min`. Other data just pass."""
    if not isinstance(data, Dataset) or data.kind != "supernova" or data.z_min is not None:
        return data
    if not (nearby := (data.z < NEARBY) & ~data.calibrators).any():
        return data
    where = f"below z = {NEARBY}, where peculiar velocities dominate"
    if nearby.all():
        raise DataError(f"Every row of {data.name} is {where}. Set `z_min` = 0 to keep them.")
    note = f"{nearby.sum()} row(s) {where}, are left out. Set `z_min` = 0 to keep them."
    return replace(data[~nearby], name=data.name, notes=(*data.notes, note))


class Supernovae(Table):
    """m = 5 log₁₀(D_L H₀/c) + offset, where D_L takes its factor 1+z from the Sun's frame.

    A calibrator has m = M_B + the distance modulus that its Cepheids give, whatever its redshift.
    """

    only = "DL"
    logarithmic = True

    def __init__(self, data: Dataset, name: str) -> None:
        super().__init__(data, name)
        self.offset = f"offset ({name})"
        z_helio = data.z if data.z_helio is None else data.z_helio
        solar_motion = MAGNITUDES_PER_E_FOLD * np.log((1 + z_helio) / (1 + data.z))
        moduli = 0 if data.cepheid_modulus is None else data.cepheid_modulus
        self._added = np.where(data.calibrators, moduli, solar_motion)
        self.quantity = np.where(data.calibrators, "M_B", self.quantity)

    @property
    def redshifts(self) -> Array:
        return self.z[~self.data.calibrators]

    def observe(self, u: Universe, quantity: str) -> Array:
        if quantity == "M_B":
            return self.absolute_magnitude(u) + np.zeros_like(u.z)
        shape = MAGNITUDES_PER_E_FOLD * np.log(u.DL / u.hubble_distance)
        return shape + u.parameters.get(self.offset, 0.0)

    def prediction(self, u: Universe) -> Array:
        return super().prediction(u) + self._added

    def nuisances(self, fiducial: Universe) -> list[Parameter]:
        if self.data.calibrators.all():
            raise DataError(f"{self.name} holds only calibrators, which say nothing of H(z).")
        rough = np.median((self.values - self.prediction(fiducial)[0])[~self.data.calibrators])
        return [Parameter.gaussian(self.offset, float(rough), FLAT, "mag")]

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        if not self.data.calibrators.any():
            return {}
        fainter = np.median((self.values - self.prediction(fiducial)[0])[self.data.calibrators])
        return {"H0": Scale(fiducial.H0.item() * np.exp(fainter / MAGNITUDES_PER_E_FOLD))}

    def absolute_magnitude(self, u: Universe) -> Array:
        """M_B = offset − 25 − 5 log₁₀(c/H₀ in Mpc)."""
        offset = u.parameters.get(self.offset, np.zeros((1, 1)))
        return offset - 25 - MAGNITUDES_PER_E_FOLD * np.log(u.hubble_distance)

    def holds_magnitudes(self, fiducial: Universe) -> bool:
        """Whether these are apparent magnitudes, and so not distance moduli."""
        return MB_RANGE[0] < self.absolute_magnitude(fiducial).item() < MB_RANGE[1]
