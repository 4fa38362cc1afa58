"""The deceleration q as a Gaussian process about a gentle trend.

    q(x) = a + b (z/(1+z) − ⅓) + g(x),    x = ln(1+z)

It is centred on q = 0, so it favours neither acceleration nor deceleration.
"""

from functools import lru_cache

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.grid import Grid
from analysis.cosmology.models.base import Z_LIMIT, Model, Values
from analysis.cosmology.models.friedmann import FIDUCIAL, W0waCdm
from analysis.cosmology.models.shape_prior import ShapePrior
from analysis.inference.parameters import Parameter

LEVEL_WIDTH, SLOPE_WIDTH = 0.5, 2.0  # σ(a) and σ(b); ΛCDM has a ≈ −0.05 and b ≈ 1.4


class Deceleration(Model):
    """q is free at each node, and ln E = ∫ (1 + q) dx."""

    name = "deceleration"
    free_form = True
    grid = Grid.reaching(Z_LIMIT, 44)  # which are 0.03 apart today, and 0.07 at z = 2
    # Chosen on mocks, for coverage first and narrow bands second. The guide gives the evidence.
    default_prior = ShapePrior("m52", (0.3, 4), (0.6, 1.5), (0.1, 0.64), 0.08)

    @property
    def derivatives(self) -> float:
        return 1 + self.prior.smoothness

    def parameters(self) -> list[Parameter]:
        return [_nodes(self.prior)]

    def log_expansion(self, values: Values, x: Array, order: int = 0) -> Array:
        coasting = {0: x, 1: 1.0}.get(order, 0.0)  # ln E = x where q = 0
        return coasting + values["q_nodes"] @ self.grid.matrix(x, order - 1).T


@lru_cache(maxsize=8)
def _nodes(prior: ShapePrior) -> Parameter:
    x = Deceleration.grid.nodes
    slope = SLOPE_WIDTH * (2 / 3 - np.exp(-x))
    start = W0waCdm().log_expansion(FIDUCIAL, x, 1)[0] - 1
    mixture = prior.mixture(x, trend=LEVEL_WIDTH**2 + np.outer(slope, slope))
    return Parameter("q_nodes", start, np.zeros(len(x)), *mixture)
