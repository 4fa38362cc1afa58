"""Dark energy's equation of state as a Gaussian process in the scale factor a.

    w(a) = −1 + level + slope (1 − a) + g(a)

The level and the slope are w0 and wa in all but name, and g lets w leave that line. The least
amplitude keeps the prior from closing in on ΛCDM, which would pull the bands towards −1.
"""

from functools import lru_cache

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Values
from analysis.cosmology.models.friedmann import Friedmann
from analysis.cosmology.models.shape_prior import ShapePrior
from analysis.inference.parameters import Parameter

LEVEL_WIDTH, SLOPE_WIDTH = 0.5, 1.0  # σ of each: DESI's w0 + 1 and wa lie within about 1σ
# Nodes 0.04 apart in a resolve a length of 0.2. Before the first, at a = 0.08, w stays as it is.
W_GRID = Grid(-np.log(np.linspace(1, 0.08, 24)))
ONE_MINUS_A = -np.expm1(-W_GRID.nodes)


class DarkEnergy(Friedmann):
    """w is free at each node. Ωm is fitted, and the density stays positive."""

    name = "dark-energy"
    free_form = True
    default_prior = ShapePrior(("m32", "m52"), (0.2, 1), (0.2, 0.45), 0, 0.08)

    @property
    def derivatives(self) -> float:
        return 1 + self.prior.smoothness

    def parameters(self) -> list[Parameter]:
        return [*super().parameters(), _nodes(self.prior)]

    def excluded(self, values: Values) -> Array:
        rules_early = values["w_nodes"][:, -1:] >= 0  # dark energy, which it must not
        return rules_early | super().excluded(values)

    def w(self, values: Values, x: Array, order: int = 0) -> Array:
        last = W_GRID.nodes[-1]
        matrix = W_GRID.matrix(np.minimum(x, last), order)
        if order < 0:
            matrix[:, -1] += np.maximum(x - last, 0)
        elif order > 0:
            matrix[x > last] = 0
        return values["w_nodes"] @ matrix.T


@lru_cache(maxsize=8)
def _nodes(prior: ShapePrior) -> Parameter:
    constant = np.full(len(ONE_MINUS_A), -1.0)
    mixture = prior.mixture(
        ONE_MINUS_A, trend=LEVEL_WIDTH**2 + SLOPE_WIDTH**2 * np.outer(ONE_MINUS_A, ONE_MINUS_A)
    )
    return Parameter("w_nodes", constant, constant, *mixture)
