"""Direct measurements of the expansion rate, such as cosmic chronometers."""

from analysis.common.arrays import Array
from analysis.cosmology.probes.base import Scale
from analysis.cosmology.probes.table import Table
from analysis.cosmology.universe import Universe


class Hubble(Table):
    """H(z), in any one unit."""

    only = "H"

    def observe(self, u: Universe, quantity: str) -> Array:
        return u.H

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        ratio = self.ratio_to(fiducial)
        return {"H0": Scale(ratio.value * fiducial.H0.item(), ratio.sigmas)}
