"""What each kind of measurement sees of a flat universe.

Every prediction is written as that of a coasting universe (q = 0, so E = 1+z and D_M H₀/c = x)
together with a smooth departure from it, and one scale for the whole data set.
"""

import numpy as np

from analysis.common.arrays import Array
from analysis.datasets.dataset import Dataset

MAGNITUDES_PER_E_FOLD = 5 / np.log(10)


def quantities(data: Dataset) -> Array:
    """What each row measures: "hubble", "supernova", "DM", "DH" or "DV"."""
    return np.full(len(data), data.kind) if data.quantity is None else data.quantity


def departure(quantity: str, slowness: Array, reach: Array) -> Array:
    """The ratio to coasting (for magnitudes, the difference), from (1+z)/E and D_M H₀/(c x)."""
    match quantity:
        case "hubble":
            return 1 / slowness
        case "supernova":
            return MAGNITUDES_PER_E_FOLD * np.log(reach)
        case "DM":
            return reach
        case "DH":
            return slowness
        case _:
            return np.cbrt(reach * reach * slowness)


def coasting(data: Dataset) -> Array:
    """Each row's value in a coasting universe, with D_H = c/H and D_V = (z D_M² D_H)^(1/3)."""
    z, x = data.z, np.log1p(data.z)
    if data.kind == "hubble":
        return 1 + z
    if data.kind == "supernova":
        return MAGNITUDES_PER_E_FOLD * np.log(
            (1 + (z if data.z_helio is None else data.z_helio)) * x
        )
    volume = np.cbrt(z * x * x / (1 + z))
    return np.select([data.quantity == "DM", data.quantity == "DH"], [x, 1 / (1 + z)], volume)


def unscaled(data: Dataset, slowness: Array, reach: Array) -> Array:
    """Each row's prediction without its scale: E, 5 log₁₀(D_L H₀/c), or a distance times H₀/c."""
    rows, departures = quantities(data), np.empty(len(data))
    for quantity in np.unique(rows):
        chosen = rows == quantity
        departures[chosen] = departure(quantity, slowness[chosen], reach[chosen])
    return coasting(data) + departures if data.kind == "supernova" else coasting(data) * departures
