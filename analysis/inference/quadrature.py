"""One kernel's evidence, by Gauss–Legendre quadrature in the logarithms of its hyperparameters."""

from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.kernels import Kernel
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.fit import search_bounds
from analysis.inference.optimise import climb
from analysis.inference.priors import Prior

TOLERANCE = 0.002  # on ln Z between two rules, of which the finer is kept
_DEPTH = 12.0  # the integrand is followed until it has fallen by this much in its logarithm
_SURVEY_STEP = (0.8, 0.6, 2.5)  # of the first look, in ln A, ln l and ln α
_RESOLVED = 1.6  # the mean change of the log-integrand between nodes; about one node for each σ
_MOST_NODES = 2_000_000
_MOST_ZOOMS = 8

_legendre = cache(np.polynomial.legendre.leggauss)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A kernel's hyperparameter posterior on a grid: its nodes, their cells and their masses."""

    log_evidence: float
    error: float
    nodes: tuple[Array, ...]
    edges: tuple[Array, ...]
    mass: Array

    def marginal(self, axis: int) -> tuple[Array, Array]:
        """The values of one hyperparameter, and its posterior density there."""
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
        return np.diff(np.log(self.edges[axis])) * self.nodes[axis]

    def representatives(self, count: int) -> tuple[Array, Array]:
        """At most `count` nodes with weights, picked at evenly spaced ranks of the total mass."""
        picked, repeats = np.unique(
            self._pick((np.arange(count) + 0.5) / count), return_counts=True
        )
        index = np.unravel_index(picked, self.mass.shape)
        points = [nodes[i] for nodes, i in zip(self.nodes, index, strict=True)]
        return np.array(points), repeats / count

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


class _Integrand:
    """ln (likelihood × prior) for each unit of the hyperparameters' logarithms."""

    def __init__(self, data: Dataset, kernel: str, prior: Prior) -> None:
        self.likelihood, self.kernel, self.prior = likelihood_of(data), kernel, prior
        self.top = -np.inf
        low, high = prior.box(kernel)
        # A range that starts at 0 is followed far below both its top and the data's own scale.
        tiny = np.minimum(1e-5 * high, np.exp(search_bounds(data)[0, : len(high)]))
        self.bounds = np.log([np.where(low > 0, low, tiny), high])

    def __call__(self, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1])
        kernels = Kernel.from_logs(self.kernel, flat)
        offset = self.prior.log_density(self.kernel, np.exp(flat)) + flat.sum(axis=1)
        if self.top == -np.inf:
            values = self.likelihood.scan(kernels, _DEPTH, offset)
        else:
            values = self.likelihood(kernels, self.top - _DEPTH - offset) + offset
        inside = np.all((self.bounds[0] <= flat) & (flat <= self.bounds[1]), axis=1)
        self.top = np.fmax.reduce(values[inside], initial=self.top)
        return values.reshape(points.shape[:-1])


def integrate(data: Dataset, kernel: str, prior: Prior) -> Posterior:
    """Find where the posterior is, then add nodes until they resolve it and two rules agree."""
    integrand = _Integrand(data, kernel, prior)
    region, peaks = _locate(integrand)
    zooms = 0
    sizes = np.array([14, 14, 10][: region.shape[1]])
    previous = None
    while sizes.prod() <= _MOST_NODES:
        nodes, widths = _rule(region, sizes)
        values = integrand(_grid(nodes))
        failed = np.isnan(values)
        values[failed] = -np.inf
        if (wider := _widened(region, values, integrand)) is not None:
            region, previous = wider, None
            continue
        tighter = _narrowed(region, nodes, values > integrand.top - _DEPTH, peaks)
        if tighter is not None and zooms < _MOST_ZOOMS:
            region, previous, zooms = tighter, None, zooms + 1
            continue
        mass = np.exp(values - values.max()) * reduce(np.multiply.outer, widths)
        log_evidence = float(values.max() + np.log(mass.sum()))
        mass /= mass.sum()
        _refuse_if_unreachable(mass, failed, kernel)
        coarse = _unresolved(values, mass)
        if not coarse.any() and values.max() > integrand.top - 1:
            if previous is not None and (change := abs(log_evidence - previous)) < TOLERANCE:
                edges = [
                    np.exp(low + np.r_[0, np.cumsum(width)])
                    for low, width in zip(region[0], widths, strict=True)
                ]
                error = change + TOLERANCE / 10  # for the tails, and the likelihood's own error
                return Posterior(log_evidence, error, tuple(map(np.exp, nodes)), tuple(edges), mass)
            previous, coarse = log_evidence, ~coarse
        else:
            previous, coarse = None, coarse if coarse.any() else ~coarse
        sizes = np.where(coarse, np.ceil(sizes * 1.45).astype(int), sizes)
    raise DataError(
        f"The posterior of {kernel} is too narrow to integrate inside this prior. "
        "Give a tighter prior around the optimum that `fit` finds."
    )


def _grid(axes: list[Array]) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def _rule(region: Array, sizes: Array) -> tuple[list[Array], list[Array]]:
    half, rules = (region[1] - region[0]) / 2, [_legendre(int(size)) for size in sizes]
    nodes = [region[0, k] + half[k] * (x + 1) for k, (x, _) in enumerate(rules)]
    return nodes, [half[k] * w for k, (_, w) in enumerate(rules)]


def _locate(integrand: _Integrand) -> tuple[Array, Array]:
    """A box around all that a survey of the prior finds, and the peaks climbed from its best."""
    low, high = integrand.bounds
    steps = np.array(_SURVEY_STEP[: len(low)])
    counts = np.ceil((high - low) / steps).astype(int) + 1
    points = _grid([np.linspace(*ends) for ends in zip(low, high, counts, strict=True)])
    values = np.fmax(integrand(points), -np.inf).ravel()
    points = points.reshape(len(values), -1)
    if integrand.top == -np.inf:
        raise DataError(f"Everywhere in the prior of {integrand.kernel}, {UNTRUSTWORTHY}")
    peaks, heights = climb(integrand, points[np.argsort(-values)[:4]], integrand.bounds, 0.01)
    found = np.vstack([points, peaks])[np.r_[values, heights] > integrand.top - _DEPTH]
    corners = found.min(axis=0) - steps / 2, found.max(axis=0) + steps / 2
    return np.clip(corners, low, high), peaks[heights > integrand.top - _DEPTH]


def _narrowed(region: Array, nodes: list[Array], high: Array, peaks: Array) -> Array | None:
    """A much smaller region, if one holds the peaks, the `high` nodes and their neighbours."""
    tighter = region.copy()
    for axis, indices in enumerate(np.nonzero(high)):
        marks = np.r_[region[0, axis], nodes[axis], region[1, axis]]
        held = np.r_[indices + 1, np.searchsorted(nodes[axis], peaks[:, axis])]
        if held.size:
            ends = marks[np.clip([held.min() - 1, held.max() + 2], 0, len(marks) - 1)]
            if np.ptp(ends) < 0.5 * np.ptp(marks):
                tighter[:, axis] = ends
    return None if np.array_equal(tighter, region) else tighter


def _widened(region: Array, values: Array, integrand: _Integrand) -> Array | None:
    """A larger region, if the integrand is still high on a face that the prior does not fix."""
    wider = region.copy()
    for axis in range(values.ndim):
        for side, direction in enumerate((-1, 1)):
            if values.take(-side, axis=axis).max() > integrand.top - _DEPTH + 3:
                wider[side, axis] += direction * 0.3 * np.ptp(region[:, axis])
    wider = np.clip(wider, *integrand.bounds)
    return None if np.array_equal(wider, region) else wider


def _unresolved(values: Array, mass: Array) -> Array:
    """The axes along which the integrand changes too much from node to node."""
    floored = np.maximum(values, values.max() - 50)
    changes = []
    for axis in range(values.ndim):
        weight = np.delete(mass, 0, axis) + np.delete(mass, -1, axis)
        changes.append(np.average(np.abs(np.diff(floored, axis=axis)), weights=weight))
    return np.array(changes) > _RESOLVED


def _refuse_if_unreachable(mass: Array, failed: Array, kernel: str) -> None:
    """Amplitudes too large to evaluate count as zero only if the posterior has ended by then."""
    if mass[:-1][failed[1:]].sum() > TOLERANCE / 10:
        raise DataError(f"The posterior of {kernel} reaches amplitudes where {UNTRUSTWORTHY}")
