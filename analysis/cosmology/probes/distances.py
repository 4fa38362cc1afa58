"""Distances in Mpc, as from sirens, Cepheid hosts and clusters. They set the scale."""

from analysis.common.arrays import Array
from analysis.cosmology.probes.base import Scale
from analysis.cosmology.probes.table import Table
from analysis.cosmology.universe import Universe


class Distances(Table):
    """D_L, D_A or D_M."""

    def observe(self, u: Universe, quantity: str) -> Array:
        return getattr(u, quantity)

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        ratio = self.ratio_to(fiducial)
        return {"H0": Scale(fiducial.H0.item() / (ratio.value or 1), ratio.sigmas)}
