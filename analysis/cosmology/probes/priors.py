"""Gaussian priors on H₀, M_B, r_d and Ωm, each of which is a measurement of one number."""

from typing import Any, ClassVar, TypeAlias

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology.probes.base import Measurement, Scale
from analysis.cosmology.probes.supernovae import MB_RANGE, Supernovae
from analysis.cosmology.universe import MAGNITUDES_PER_E_FOLD, Universe

Gaussian: TypeAlias = tuple[float, float]

PRIOR_LIMITS = {  # of each Gaussian prior's mean
    "h0_prior": (0.0, np.inf),
    "rd_prior": (0.0, np.inf),
    "mb_prior": MB_RANGE,
    "omega_m_prior": (0.0, 1.0),
}


def gaussian(given: Any, name: str) -> Gaussian:
    """A prior given as (mean, sigma), checked."""
    limits = PRIOR_LIMITS.get(name, (-np.inf, np.inf))
    try:
        mean, sigma = map(float, given if np.ndim(given) == 1 else ())
    except (TypeError, ValueError):
        raise DataError(f"`{name}` must be a pair (mean, sigma), not {given!r}.") from None
    if not (limits[0] < mean < limits[1] and 0 < sigma < np.inf):
        raise DataError(
            f"`{name}` = (mean, sigma) needs {limits[0]:g} < mean < {limits[1]:g} and a finite "
            f"sigma above 0; got ({mean:g}, {sigma:g})."
        )
    return mean, sigma


class ScalePrior(Measurement):
    """One number's mean and σ. Its name is that of the argument of `reconstruct`."""

    def __init__(self, given: Any) -> None:
        self.mean, self.sigma = gaussian(given, self.name)
        self.z, self.values = np.zeros(1), np.array([self.mean])
        self.cholesky = np.array([[self.sigma]])

    def with_values(self, values: Array) -> Gaussian:
        return values.item(), self.sigma


class HubbleConstant(ScalePrior):
    """H₀, in the unit of any H(z) data."""

    name = "h0_prior"
    powers: ClassVar = {"H0": 1}  # Gaussian in H₀, and so not in ln H₀

    def prediction(self, u: Universe) -> Array:
        return u.H0

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        return {"H0": Scale(self.mean)}


class SoundHorizon(ScalePrior):
    """r_d in Mpc."""

    name = "rd_prior"
    powers: ClassVar = {"H0": -1, "H0_rd": 1}

    def prediction(self, u: Universe) -> Array:
        return u.r_d

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        return {"H0": Scale(fiducial.H0_rd.item() / self.mean)}


class MatterDensity(ScalePrior):
    """Ωm, for a model that fits it."""

    name = "omega_m_prior"

    def prediction(self, u: Universe) -> Array:
        return u.omega_m


class AbsoluteMagnitude(ScalePrior):
    """M_B of the one set of apparent magnitudes."""

    name = "mb_prior"

    def __init__(self, given: Any, magnitudes: list[Supernovae]) -> None:
        super().__init__(given)
        if len(magnitudes) != 1:
            raise DataError(
                "`mb_prior` needs exactly one supernova set of apparent magnitudes, and there are "
                f"{len(magnitudes)}. Distance moduli have no M_B, and each compilation has its own."
            )
        (self.supernovae,) = magnitudes
        if self.supernovae.data.calibrators.any():
            raise DataError(
                f"The calibrators of {self.supernovae.name} set M_B. Leave `mb_prior` out."
            )

    def prediction(self, u: Universe) -> Array:
        return self.supernovae.absolute_magnitude(u)

    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        fainter = self.mean - self.prediction(fiducial).item()
        return {"H0": Scale(fiducial.H0.item() * np.exp(fainter / MAGNITUDES_PER_E_FOLD))}
