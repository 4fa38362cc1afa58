"""One kernel as an ABC model: proposals drawn ahead, so that their ln L comes in batches."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel, family
from analysis.gp.likelihood import Likelihood
from analysis.inference.priors import Prior

FAILED = 1e300  # the distance of a point whose ln L cannot be trusted; finite, for the median
_BATCH = 48


@dataclass
class Simulator:
    """Hands out one proposal at a time, and remembers the last one's prior density and distance.

    The distance is −ln L. The authors add 1000, which changes no decision.
    """

    kernel: str
    likelihood: Likelihood
    prior: Prior
    rng: np.random.Generator
    floor: float = -np.inf
    failures: int = 0
    prior_density: float = 0.0
    _distance: float = FAILED
    _queue: list[tuple[list[float], float, float]] = field(default_factory=list)

    def __deepcopy__(self, memo: dict) -> "Simulator":
        return self  # pyabc copies its transitions, which must go on sharing this

    @property
    def names(self) -> tuple[str, ...]:
        return family(self.kernel).parameters

    def start_generation(self, floor: float) -> None:
        """Forget proposals of the generation before; points under `floor` will be rejected."""
        self.floor, self._queue = floor, []

    def from_prior(self, rng: np.random.Generator, count: int) -> Array:
        return self.prior.from_unit_cube(self.kernel, rng.random((count, len(self.names))))

    def propose(self, draw: Callable[[np.random.Generator, int], Array]) -> dict[str, float]:
        """The next point from `draw`."""
        if not self._queue:
            self._queue = self._evaluated(draw(self.rng, _BATCH))
        point, self.prior_density, self._distance = self._queue.pop()
        return dict(zip(self.names, point, strict=True))

    def simulate(self, point: object) -> dict[str, float]:
        """The summary statistic of the point just proposed."""
        self.failures += self._distance == FAILED
        return {"distance": self._distance}

    def _evaluated(self, points: Array) -> list[tuple[list[float], float, float]]:
        low, high = self.prior.box(self.kernel)
        inside = np.all((low < points) & (points <= high), axis=1)
        density, distance = np.zeros(len(points)), np.full(len(points), FAILED)
        density[inside] = np.exp(self.prior.log_density(self.kernel, points[inside]))
        values = self.likelihood(Kernel.of(self.kernel, *points[inside].T), self.floor)
        distance[inside] = np.fmin(-values, FAILED)
        return list(zip(points.tolist(), density.tolist(), distance.tolist(), strict=True))
