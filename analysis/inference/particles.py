"""One kernel's hyperparameter posterior, as weighted particles."""

from dataclasses import dataclass

import numpy as np

from analysis.common.arrays import Array, Frozen
from analysis.inference.proposal import systematic


@dataclass(frozen=True, eq=False)
class Particles(Frozen):
    """Rows of hyperparameters with `weights` that add up to 1, and the kernel's ln Z ± `error`."""

    log_evidence: float
    error: float
    points: Array
    weights: Array

    def representatives(self, count: int) -> tuple[Array, Array]:
        """At most `count` particles with weights, picked at evenly spaced ranks of the last axis.

        That axis is mostly a length, on which the curve depends most.
        """
        order = np.argsort(self.points[:, -1], kind="stable")
        picked, repeats = np.unique(systematic(self.weights[order], count), return_counts=True)
        return self.points[order[picked]].T, repeats / count

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Random rows of hyperparameters."""
        return rng.choice(self.points, count, p=self.weights)
