"""One kernel's hyperparameter posterior on a grid, and the points that can stand for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.common.arrays import Array, Frozen, frozen

# The points of `cubature` in A, l and α. The curve depends on A gently, once l is given; but the
# variance of its n-th derivative goes as l⁻²ⁿ.
_GAUSS_POINTS = (2, 6, 3)


@dataclass(frozen=True, eq=False)
class Posterior(Frozen):
    """A kernel's hyperparameter posterior on a grid: its nodes, their cells and their masses.

    A hyperparameter that the prior fixes has one node, in a cell of no width.
    """

    log_evidence: float
    error: float
    nodes: tuple[Array, ...]
    edges: tuple[Array, ...]
    mass: Array

    def __setstate__(self, state: dict[str, Any]) -> None:
        axes = {name: tuple(map(frozen, state[name])) for name in ("nodes", "edges")}
        super().__setstate__(state | axes)

    def marginal(self, axis: int) -> tuple[Array, Array]:
        """The values of one hyperparameter, and its posterior density there; 1 if it is fixed."""
        mass = self.mass.sum(axis=tuple(set(range(self.mass.ndim)) - {axis}))
        return self.nodes[axis], mass / self._widths(axis)

    def joint(self, shares: tuple[float, ...]) -> tuple[Array, Array, Array, Array]:
        """Amplitudes, lengths, the density over them, and its levels that enclose `shares`."""
        mass = self.mass.reshape(*self.mass.shape[:2], -1).sum(axis=2)
        density = mass / np.outer(self._widths(0), self._widths(1))
        order = np.argsort(-density, axis=None)
        levels = np.interp(shares, mass.ravel()[order].cumsum(), density.ravel()[order])
        return self.nodes[0], self.nodes[1], density, levels

    def _widths(self, axis: int) -> Array:
        if len(self.nodes[axis]) == 1:
            return np.ones(1)
        return np.diff(np.log(self.edges[axis])) * self.nodes[axis]

    def representatives(self, count: int) -> tuple[Array, Array]:
        """At most `count` nodes with weights, picked at evenly spaced ranks of the total mass."""
        picked, repeats = np.unique(
            self._pick((np.arange(count) + 0.5) / count), return_counts=True
        )
        index = np.unravel_index(picked, self.mass.shape)
        points = [nodes[i] for nodes, i in zip(self.nodes, index, strict=True)]
        return np.array(points), repeats / count

    def cubature(self) -> tuple[Array, Array]:
        """A dozen points with weights, 36 with α, for averages that are costly at each point."""
        amplitudes, *others = self.nodes  # variances go as A², so A's own moments are matched
        rule = _nested_rule([amplitudes, *map(np.log, others)], self.mass)
        return np.vstack([rule[:1], np.exp(rule[1:-1])]), rule[-1]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Random rows of hyperparameters: a cell by its mass, then a point inside it."""
        cells = np.unravel_index(self._pick(rng.random(count)), self.mass.shape)
        return np.column_stack(
            [
                edges[i] * (edges[i + 1] / edges[i]) ** rng.random(count)
                for edges, i in zip(self.edges, cells, strict=True)
            ]
        )

    def _pick(self, ranks: Array) -> Array:
        cumulative = np.cumsum(self.mass)
        return np.searchsorted(cumulative, ranks * cumulative[-1])


def _nested_rule(axes: list[Array], mass: Array) -> Array:
    """Gauss's rule for the last axis and, at each of its points, the rule for the axes before it.

    A column is a point: its coordinates, and last its weight.
    """
    *inner, x = axes
    marginal = mass.reshape(-1, len(x)).sum(axis=0)
    points, weights = _gauss_rule(x, marginal / marginal.sum(), _GAUSS_POINTS[len(inner)])
    if not inner:
        return np.array([points, weights])
    held = np.flatnonzero(marginal > 0)
    rules = np.array([_nested_rule(inner, mass[..., i]) for i in held])
    between = np.apply_along_axis(lambda values: np.interp(points, x[held], values), 0, rules)
    columns = [
        [*rule[:-1], np.full(rule.shape[1], point), weight * rule[-1]]
        for point, weight, rule in zip(points, weights, between, strict=True)
    ]
    return np.hstack(columns)


def _gauss_rule(x: Array, mass: Array, count: int) -> tuple[Array, Array]:
    """Points and weights that share 2 `count` − 1 moments with the masses at x (Golub–Welsch)."""
    powers = np.vander(x - mass @ x, min(count, len(x)), increasing=True)
    orthonormal = np.linalg.qr(np.sqrt(mass)[:, None] * powers).Q
    points, vectors = np.linalg.eigh(orthonormal.T @ (x[:, None] * orthonormal))
    return points, vectors[0] ** 2
