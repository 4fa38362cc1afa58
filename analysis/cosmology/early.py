"""Standard physics before recombination: photons, neutrinos, and the sound horizon."""

import tomllib
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy import constants
from scipy.interpolate import CubicSpline

from analysis.common.arrays import Array
from analysis.common.paths import DATA

TEMPERATURE = 2.7255  # K
N_EFF = 3.044  # shared equally by three neutrinos, one of which has a mass
NEUTRINO_MASS = 0.06  # eV
NEUTRINO_DENSITY = 0.000645  # Ω h² of that mass. Ωm holds it, and ω_bc does not
LAST_SCATTERING = 1090.0  # near enough to z* that the distance between them is linear in z
Z_END = 1100.0


@cache
def log_radiation() -> CubicSpline:
    """ln of the density of photons and all neutrinos, as Ω h², against x = ln(1+z)."""
    critical = 3 * (1e5 / (1e6 * constants.parsec)) ** 2 / (8 * np.pi * constants.G)  # for h = 1
    photons = 4 * constants.sigma * TEMPERATURE**4 / constants.c**3 / critical
    cooler = (4 / 11) ** (1 / 3) * (N_EFF / 3) ** (1 / 4)  # the neutrinos than the photons
    x = np.linspace(0, np.log1p(Z_END), 200)
    mass = NEUTRINO_MASS * constants.eV / (constants.k * cooler * TEMPERATURE) * np.exp(-x)
    p, weights = np.polynomial.laguerre.laggauss(40)
    fermi_dirac = weights * p**2 / (1 + np.exp(-p))
    massive = np.hypot(p, mass[:, None]) @ fermi_dirac / (p @ fermi_dirac)  # over a massless one
    return CubicSpline(x, np.log(photons * (1 + 7 / 8 * cooler**4 * (2 + massive))) + 4 * x)


def baryons_and_dark_matter(values: Mapping[str, Array]) -> Array:
    """ω_bc."""
    return values["omega_m"] * (values["H0"] / 100) ** 2 - NEUTRINO_DENSITY


def at_recombination(name: str, values: Mapping[str, Array]) -> Array:
    """The value of "r_star" or "r_d" in Mpc, or of "z_star". Only ω_b and ω_bc matter to them."""
    pivot_b, pivot_bc = _fits()["pivot"]
    b = np.log(values["omega_b_h2"] / pivot_b)
    m = np.log(baryons_and_dark_matter(values) / pivot_bc)
    c = _fits()[name]
    return np.exp(c[0] + c[1] * b + c[2] * m + c[3] * b**2 + c[4] * b * m + c[5] * m**2)


@cache
def _fits() -> dict[str, list[float]]:
    return tomllib.loads((DATA / "recombination.toml").read_text(encoding="utf-8"))
