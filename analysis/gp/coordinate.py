"""The GP's coordinate x: z, or ln z for supernovae."""

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.gp.kinds import KINDS

# zⁿ dⁿ/dzⁿ = Σₖ s(n, k) dᵏ/d(ln z)ᵏ, with s the Stirling numbers of the first kind.
STIRLING = ({0: 1.0}, {1: 1.0}, {1: -1.0, 2: 1.0}, {1: 2.0, 2: -3.0, 3: 1.0})
HIGHEST_DERIVATIVE = len(STIRLING) - 1


def coordinate(kind: str, z: Array) -> Array:
    """x at the redshifts z."""
    if not KINDS[kind].logarithmic:
        return z
    if np.any(z <= 0):
        raise DataError("Supernovae are modelled in ln z, so every z must be above 0.")
    return np.log(z)


def redshift(kind: str, x: Array) -> Array:
    """z at the coordinates x."""
    return np.exp(x) if KINDS[kind].logarithmic else x


def chain_rule(kind: str, z: Array, order: int) -> dict[int, Array]:
    """The factors cₖ(z) of dⁿ/dzⁿ = Σₖ cₖ dᵏ/dxᵏ."""
    if not KINDS[kind].logarithmic:
        return {order: np.ones(1)}
    return {k: factor / z**order for k, factor in STIRLING[order].items()}
