"""Flat universes of matter and dark energy, for mocks and for comparison."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.cosmology.observables import unscaled
from analysis.datasets.dataset import Dataset

_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(32)


@dataclass(frozen=True)
class Cosmology:
    """Matter, and dark energy with w = w0 + wa z/(1+z). The defaults are flat ΛCDM."""

    omega_m: float = 0.3
    w0: float = -1.0
    wa: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.omega_m <= 1 and np.isfinite([self.w0, self.wa]).all()):
            raise DataError(f"A cosmology is (Ωm, w0, wa), finite, with 0 ≤ Ωm ≤ 1; got {self}.")

    def __str__(self) -> str:
        return f"({self.omega_m:g}, {self.w0:g}, {self.wa:g})".replace("-", "−")

    def _dark_energy(self, z: Array) -> Array:
        growth = (1 + self.w0 + self.wa) * np.log1p(z) - self.wa * z / (1 + z)
        return (1 - self.omega_m) * np.exp(3 * growth)

    def expansion(self, z: ArrayLike) -> Array:
        """E = H/H₀."""
        z = np.asarray(z, dtype=float)
        return np.sqrt(self.omega_m * (1 + z) ** 3 + self._dark_energy(z))

    def deceleration(self, z: ArrayLike) -> Array:
        """q = (1 + 3 w Ω_DE) / 2."""
        z = np.asarray(z, dtype=float)
        w = self.w0 + self.wa * z / (1 + z)
        return 0.5 + 1.5 * w * self._dark_energy(z) / self.expansion(z) ** 2

    def reach(self, z: Array) -> Array:
        """D_M H₀ / (c ln(1+z)), by Gauss–Legendre quadrature."""
        along = np.expm1(np.outer(np.log1p(z), (_POINTS + 1) / 2))
        return ((1 + along) / self.expansion(along)) @ _WEIGHTS / 2

    def unscaled(self, data: Dataset) -> Array:
        """Each row's prediction without its scale."""
        return unscaled(data, (1 + data.z) / self.expansion(data.z), self.reach(data.z))


def checked_cosmologies(given: Iterable[Sequence[float]]) -> tuple[Cosmology, ...]:
    """Cosmologies from one (Ωm, w0, wa), or from a list of them."""
    try:
        triples = np.atleast_2d(np.array(list(given), dtype=float))
    except (TypeError, ValueError):
        triples = np.empty((0, 0))
    if triples.shape[1:] != (3,):
        raise DataError(f"`cosmologies` must be a list of (Ωm, w0, wa), not {given!r}.")
    return tuple(Cosmology(*triple) for triple in triples.tolist())
