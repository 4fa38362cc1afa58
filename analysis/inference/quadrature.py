"""One kernel's evidence, by Gauss–Legendre quadrature in the logarithms of its hyperparameters."""

from collections.abc import Mapping
from functools import cache, reduce

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset
from analysis.gp.expressions import expression
from analysis.gp.likelihood import UNTRUSTWORTHY, likelihood_of
from analysis.inference.maxima import search_bounds
from analysis.inference.optimise import climb
from analysis.inference.posterior import Posterior
from analysis.inference.priors import Prior

MOST_AXES = 3  # with more hyperparameters, a rule that resolves the posterior has too many nodes
TOLERANCE = 0.002  # on ln Z between two rules, of which the finer is kept: 0.2% of a probability
_DEPTH = 12.0  # the integrand is followed down to e⁻¹² of its peak; the rest is far below that
# Of the first look, in the logarithm: about a hill's width. Any other kind is as broad as α.
_SURVEY_STEP = {"amplitude": 0.8, "length": 0.6, "alpha": 2.5}
_RESOLVED = 1.6  # the mean change of the log-integrand between nodes; about one node for each σ
_FIRST_NODES = {"amplitude": 14, "length": 14, "alpha": 10}  # one for each σ, down to that depth
_GROWTH = 1.45  # of the nodes along an axis, so that each rule in two dimensions costs double
_MOST_NODES = 2_000_000  # some seconds of work, and a few hundred megabytes
_MOST_ZOOMS = 8  # each at least halves the region; a limit, lest widening undo it for ever

_legendre = cache(np.polynomial.legendre.leggauss)


class _Integrand:
    """ln (likelihood × prior) for each unit of the free hyperparameters' logarithms."""

    def __init__(self, data: Dataset, kernel: str, prior: Prior) -> None:
        self.likelihood, self.kernel, self.prior = likelihood_of(data), kernel, prior
        self.top, self.free = -np.inf, prior.free(kernel)
        low, high = prior.box(kernel)
        # A range that starts at 0 is followed far below both its top and the data's own scale.
        tiny = np.minimum(1e-5 * high, np.exp(search_bounds(data, kernel)[0]))
        self.bounds = np.log([np.where(low > 0, low, tiny), high])

    def __call__(self, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1], order="F")  # kernels of one shape side by side
        kernels = expression(self.kernel).from_logs(flat)
        offset = self.prior.log_density(self.kernel, np.exp(flat)) + flat[:, self.free].sum(axis=1)
        if self.top == -np.inf:
            values = self.likelihood.scan(kernels, _DEPTH, offset)
        else:
            values = self.likelihood(kernels, self.top - _DEPTH - offset) + offset
        inside = np.all((self.bounds[0] <= flat) & (flat <= self.bounds[1]), axis=1)
        self.top = np.fmax.reduce(values[inside], initial=self.top)
        return values.reshape(points.shape[:-1], order="F")


def integrate(data: Dataset, kernel: str, prior: Prior) -> Posterior:
    """Find where the posterior is, then add nodes until they resolve it and two rules agree."""
    integrand = _Integrand(data, kernel, prior)
    region, peaks = _locate(integrand)
    zooms = 0
    free, (lowest, highest) = prior.free(kernel), prior.box(kernel)
    sizes = np.where(free, _by_axis(_FIRST_NODES, kernel), 1)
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
                points = list(map(np.exp, nodes))
                for axis in np.flatnonzero(~free):
                    points[axis], edges[axis] = lowest[[axis]], np.r_[lowest[axis], highest[axis]]
                error = change + TOLERANCE / 10  # for the tails, and the likelihood's own error
                return Posterior(log_evidence, error, tuple(points), tuple(edges), mass)
            previous, coarse = log_evidence, ~coarse
        else:
            previous, coarse = None, coarse if coarse.any() else ~coarse
        sizes = np.where(coarse & free, np.ceil(sizes * _GROWTH).astype(int), sizes)
    raise DataError(
        f"The posterior of {kernel} is too narrow to integrate inside this prior. "
        "Give a tighter prior around the optimum that `fit` finds."
    )


def _by_axis(table: Mapping[str, float], kernel: str) -> Array:
    return np.array([table.get(kind, table["alpha"]) for kind in expression(kernel).kinds])


def _grid(axes: list[Array]) -> Array:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)


def _rule(region: Array, sizes: Array) -> tuple[list[Array], list[Array]]:
    """The nodes and the weights along each axis. A fixed value has one node, of weight 1."""
    half, rules = (region[1] - region[0]) / 2, [_legendre(int(size)) for size in sizes]
    nodes = [region[0, k] + half[k] * (x + 1) for k, (x, _) in enumerate(rules)]
    return nodes, [half[k] * w if len(w) > 1 else np.ones(1) for k, (_, w) in enumerate(rules)]


def _locate(integrand: _Integrand) -> tuple[Array, Array]:
    """A box around all that a survey of the prior finds, and the peaks climbed from its best."""
    low, high = integrand.bounds
    steps = _by_axis(_SURVEY_STEP, integrand.kernel)
    counts = np.ceil((high - low) / steps).astype(int) + 1
    points = _grid([np.linspace(*ends) for ends in zip(low, high, counts, strict=True)])
    values = np.fmax(integrand(points), -np.inf).ravel()
    points = points.reshape(len(values), -1)
    if integrand.top == -np.inf:
        raise DataError(f"Everywhere in the prior of {integrand.kernel}, {UNTRUSTWORTHY}")
    peaks, heights = climb(integrand, points[np.argsort(-values)[:4]], integrand.bounds, 0.01)
    seen = np.vstack([points, peaks])[np.r_[values, heights] > integrand.top - _DEPTH]
    corners = seen.min(axis=0) - steps / 2, seen.max(axis=0) + steps / 2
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
    changes = np.zeros(values.ndim)
    for axis in np.flatnonzero(np.array(values.shape) > 1):
        weight = np.delete(mass, 0, axis) + np.delete(mass, -1, axis)
        changes[axis] = np.average(np.abs(np.diff(floored, axis=axis)), weights=weight)
    return changes > _RESOLVED


def _refuse_if_unreachable(mass: Array, failed: Array, kernel: str) -> None:
    """Amplitudes too large to evaluate count as zero only if the posterior has ended by then.

    At a fixed amplitude it is the smoother kernels, of larger l or α, that cannot be evaluated.
    """
    amplitudes = [k for k, kind in enumerate(expression(kernel).kinds) if kind == "amplitude"]
    axes = [k for k in amplitudes if mass.shape[k] > 1] or range(mass.ndim)
    brink = sum(np.delete(mass, -1, axis)[np.delete(failed, 0, axis)].sum() for axis in axes)
    if brink > TOLERANCE / 10:
        raise DataError(f"The posterior of {kernel} reaches amplitudes where {UNTRUSTWORTHY}")
