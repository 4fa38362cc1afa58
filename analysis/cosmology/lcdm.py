"""The best flat ΛCDM model of one or more data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from analysis.common.arrays import Array
from analysis.cosmology.inputs import check_datasets
from analysis.cosmology.models import Cosmology
from analysis.datasets.dataset import Dataset


@dataclass(frozen=True)
class LcdmFit:
    """Flat ΛCDM at its least χ².

    `scales` holds, for each data set, H₀, the offset in magnitudes or c/(H₀ r_d), by its kind.
    `h0` is in the units of the H(z) data, and None without any.
    """

    omega_m: float
    h0: float | None
    chi2: float
    chi2_by_set: tuple[float, ...]
    scales: tuple[float, ...]


def predict(cosmology: Cosmology, data: Dataset, scale: float) -> Array:
    """A cosmology's values for the rows of `data`, at a scale as `LcdmFit.scales` holds them."""
    curve = cosmology.unscaled(data)
    return curve + scale if data.kind == "supernova" else curve * scale


def best_scales(cosmology: Cosmology, datasets: Sequence[Dataset]) -> tuple[Array, Array]:
    """Each set's best scale and its χ². The H(z) sets share one scale, and so do the BAO sets."""
    systems = []
    for data in datasets:
        curve = cosmology.unscaled(data)
        additive = data.kind == "supernova"
        columns = [np.ones(len(data)), data.values - curve] if additive else [curve, data.values]
        systems.append(data.whiten(np.transpose(columns)))
    groups = [i if data.kind == "supernova" else data.kind for i, data in enumerate(datasets)]
    scales, chi2 = np.empty((2, len(datasets)))
    for i, system in enumerate(systems):
        shared = [other for other, group in zip(systems, groups, strict=True) if group == groups[i]]
        template, target = np.vstack(shared).T
        scales[i] = template @ target / (template @ template)
        chi2[i] = np.sum((system @ [scales[i], -1]) ** 2)
    return scales, chi2


def fit_lcdm(*datasets: Dataset) -> LcdmFit:
    """Fit 0 ≤ Ωm ≤ 1, with H₀, each supernova set's offset and r_d free."""
    check_datasets(datasets)

    def total(omega_m: float) -> float:
        return best_scales(Cosmology(omega_m), datasets)[1].sum()

    found = minimize_scalar(total, bounds=(0, 1), method="bounded", options={"xatol": 1e-7})
    scales, chi2 = (part.tolist() for part in best_scales(Cosmology(found.x), datasets))
    h0 = next((s for s, data in zip(scales, datasets, strict=True) if data.kind == "hubble"), None)
    return LcdmFit(float(found.x), h0, sum(chi2), tuple(chi2), tuple(scales))
