"""One kernel as an ABC model: proposals drawn ahead, so that their ln L comes in batches."""

from collections.abc import Callable, Mapping

import numpy as np

from analysis.common.arrays import Array
from analysis.gp.expressions import expression
from analysis.gp.likelihood import Likelihood
from analysis.inference.priors import Prior

FAILED = 1e300  # the distance of a point whose ln L cannot be trusted; finite, for the median
_BATCH = 48  # enough to spread NumPy's cost a call, and few are left over when a generation ends

Point = Mapping[str, float]


class Simulator:
    """Hands out one proposal at a time, and gives any point's prior density and distance.

    The distance is −ln L. The authors add 1000, which changes no decision.
    """

    def __init__(
        self, kernel: str, likelihood: Likelihood, prior: Prior, rng: np.random.Generator
    ) -> None:
        self.kernel, self.likelihood, self.prior, self.rng = kernel, likelihood, prior, rng
        self.names, self.free = expression(kernel).parameters, prior.free(kernel)
        self.floor, self.failures = -np.inf, 0
        self._queue: list[list[float]] = []
        self._known: dict[tuple[float, ...], tuple[float, float]] = {}

    def start_generation(self, floor: float) -> None:
        """Forget proposals of the generation before; points under `floor` will be rejected."""
        self.floor, self._queue = floor, []
        if self.free.any():  # a kernel's only point keeps its distance, which may be the tolerance
            self._known = {}

    def from_prior(self, rng: np.random.Generator, count: int) -> Array:
        """Rows of the free hyperparameters."""
        points = self.prior.from_unit_cube(self.kernel, rng.random((count, len(self.names))))
        return points[:, self.free]

    def propose(self, draw: Callable[[np.random.Generator, int], Array]) -> dict[str, float]:
        """The next point from `draw`, which gives rows of the free hyperparameters."""
        if not self._queue:
            points = self.prior.filled(self.kernel, draw(self.rng, _BATCH))
            self._evaluate(points)
            self._queue = points.tolist()
        return dict(zip(self.names, self._queue.pop(), strict=True))

    def prior_density(self, point: Point) -> float:
        """The prior's density at a point, 0 outside the box."""
        return self._look_up(point)[0]

    def simulate(self, point: Point) -> dict[str, float]:
        """A point's summary statistic."""
        distance = self._look_up(point)[1]
        self.failures += distance == FAILED
        return {"distance": distance}

    def _look_up(self, point: Point) -> tuple[float, float]:
        key = tuple([point[name] for name in self.names])
        if key not in self._known:
            self._evaluate(np.array([key]))
        return self._known[key]

    def _evaluate(self, points: Array) -> None:
        low, high = self.prior.box(self.kernel)
        inside = np.all((points > 0) & (low <= points) & (points <= high), axis=1)
        density, distance = np.zeros(len(points)), np.full(len(points), FAILED)
        density[inside] = np.exp(self.prior.log_density(self.kernel, points[inside]))
        values = self.likelihood(expression(self.kernel).kernel(points[inside].T), self.floor)
        distance[inside] = np.fmin(-values, FAILED)
        for point, *pair in zip(points.tolist(), density.tolist(), distance.tolist(), strict=True):
            self._known.setdefault(tuple(point), (pair[0], pair[1]))
