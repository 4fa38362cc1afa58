"""Rewrites data/recombination.toml from CAMB: `python tests/references/recombination.py`."""

from itertools import product
from pathlib import Path

import camb
import numpy as np

PIVOT = 0.02223, 0.142  # ω_b and ω_bc
NAMES = {"r_star": "rstar", "z_star": "zstar", "r_d": "rdrag"}

points = np.array(list(product(np.linspace(-0.06, 0.06, 5), repeat=2)))
derived = []
for omega_b, omega_bc in PIVOT * np.exp(points):
    given = {"ombh2": omega_b, "omch2": omega_bc - omega_b, "mnu": 0.06, "nnu": 3.044}
    derived.append(camb.get_background(camb.set_params(H0=68, **given)).get_derived_params())

b, m = points.T
terms = np.column_stack([np.ones(len(b)), b, m, b * b, b * m, m * m])
lines = [
    "# The sound horizon at last scattering and at the drag epoch, in Mpc, and the redshift of",
    "# last scattering. The logarithm of each is a quadratic in b = ln(ω_b/pivot) and",
    "# m = ln(ω_bc/pivot), with these coefficients of 1, b, m, b², bm and m².",
    f"# tests/references/recombination.py fits them to CAMB {camb.__version__} over ±6%, with one",
    "# neutrino of 0.06 eV and N_eff = 3.044.",
    f"pivot = {list(PIVOT)}",
]
for ours, theirs in NAMES.items():
    logs = np.log([each[theirs] for each in derived])
    coefficients = np.linalg.lstsq(terms, logs)[0]
    worst = np.abs(terms @ coefficients - logs).max()
    lines.append(f"{ours} = {coefficients.round(9).tolist()} # right to {worst:.0e}")
(Path(__file__).parents[2] / "data/recombination.toml").write_text("\n".join(lines) + "\n", "utf-8")
