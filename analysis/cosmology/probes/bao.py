"""Baryon acoustic oscillations: distances in units of the sound horizon r_d."""

from analysis.common.arrays import Array
from analysis.cosmology.probes.base import Scale
from analysis.cosmology.probes.table import Table
from analysis.cosmology.universe import Universe


class Bao(Table):
    """D_M, D_H or D_V over r_d, which measure H₀ r_d; or F_AP = D_M/D_H, which needs no scale."""

    def observe(self, u: Universe, quantity: str) -> Array:
        return u.DM / u.DH if quantity == "FAP" else getattr(u, quantity) / u.r_d

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        if not (ruled := self.quantity != "FAP").any():
            return {}
        ratio = self.ratio_to(fiducial, ruled)
        return {"H0_rd": Scale(fiducial.H0_rd.item() / (ratio.value or 1), ratio.sigmas)}
