"""How often a method's bands hold the truth, on mocks of the user's own data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, erf

from analysis.common.arrays import Array
from analysis.common.checks import checked_seed, whole_number
from analysis.common.errors import DataError
from analysis.cosmology.probes import probes_of
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.reconstruct import reconstruct
from analysis.cosmology.survey import Survey
from analysis.datasets.dataset import Dataset
from analysis.experiments.direct import direct_bands
from analysis.experiments.parallel import parallel_map, spawn_seeds
from analysis.experiments.simulate import Mocks
from analysis.experiments.truths import Truth, triples, truth_of
from analysis.gp.band import redshifts

if TYPE_CHECKING:
    import pandas as pd

# (Ωm, w0, wa): ΛCDM, evolving dark energy, and phantom dark energy.
COSMOLOGIES = ((0.3, -1.0, 0.0), (0.32, -0.75, -0.86), (0.3, -1.2, 0.0))
QUANTITIES = ("H", "q")
_CHUNKS = 8  # each carries a copy of the covariances


def nominal(sigmas: int) -> float:
    """The share that a band of that many σ should cover."""
    return float(erf(sigmas / np.sqrt(2)))


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """The bands of every mock, beside the truth.

    `truth` is indexed by cosmology, quantity (H, then q) and redshift. `means`, `stds` and the
    booleans `held[1]` and `held[2]`, for the 68% and 95% bands, have the mock as a first index.
    `unit` is that of H, and None if it stands for H/H₀. `refused` counts the mocks that are
    left out because the method raised `DataError` on them.
    """

    cosmologies: tuple[Truth, ...]
    z: Array
    unit: str | None
    truth: Array
    means: Array
    stds: Array
    held: dict[int, Array]
    refused: int = 0

    @property
    def mocks(self) -> int:
        """The number of mocks of each cosmology."""
        return len(self.means)

    def share(self, sigmas: int = 1) -> Array:
        """The share of bands that hold the truth. NaN for H/H₀ at z = 0, which is 1 exactly."""
        shares = self.held[sigmas].mean(axis=0)
        if self.unit is None:
            shares[:, 0, self.z == 0] = np.nan
        return shares

    def error(self, sigmas: int = 1) -> float:
        """The standard deviation of one share, were the bands exactly right."""
        return float(np.sqrt(nominal(sigmas) * (1 - nominal(sigmas)) / self.mocks))

    @property
    def falls_short(self) -> bool:
        """Whether any band misses too often for chance. Exact bands do under 1% of the time."""
        counts = {n: np.rint(self.share(n) * self.mocks) for n in (1, 2)}
        chances = np.array([bdtr(np.nanmin(counts[n]), self.mocks, nominal(n)) for n in (1, 2)])
        return bool(chances.min() < 0.01 / (2 * self.truth.size))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each cosmology, quantity and redshift; `bias` and `std` are averages."""
        import pandas as pd

        levels = [list(map(str, self.cosmologies)), QUANTITIES, self.z.tolist()]
        columns = {
            "truth": self.truth,
            "bias": self.means.mean(axis=0) - self.truth,
            "std": self.stds.mean(axis=0),
            "cover68": self.share(1),
            "cover95": self.share(2),
        }
        index = pd.MultiIndex.from_product(levels, names=["cosmology", "quantity", "z"])
        frame = pd.DataFrame({name: part.ravel() for name, part in columns.items()}, index)
        return frame.dropna(subset="cover68").reset_index()

    def __repr__(self) -> str:
        heading = (
            f"Coverage on {self.mocks} mocks of each cosmology (Ωm, w0, wa); chance alone moves "
            f"cover68 by ±{self.error(1):.3f} and cover95 by ±{self.error(2):.3f}."
        )
        if self.refused:
            heading += f" The method refused {self.refused} more."
        return f"{heading}\n{self.to_frame().to_string(index=False, float_format='{:.3f}'.format)}"


def coverage(
    *datasets: Dataset,
    method: Callable[..., Any] = reconstruct,
    cosmologies: Iterable[Sequence[float]] = COSMOLOGIES,
    z: ArrayLike | None = None,
    mocks: int = 200,
    seed: int = 1,
    h0: float | None = None,
    h0_prior: Gaussian | None = None,
    mb_prior: Gaussian | None = None,
    rd_prior: Gaussian | None = None,
) -> Coverage:
    """Run `method` on mocks with the redshifts and covariances of `datasets`, and score its bands.

    `method(*mock_datasets, **priors)` returns an object with `hubble(z)` and `deceleration(z)` or,
    for H(z) data, one with `predict(z)`, as `fit` and `evidence` do. Each cosmology is
    (Ωm, w0, wa). The true H₀ is `h0`, or else close to that of the data. Priors keep their widths,
    and their means are drawn about the truth. The same seed gives every method the same mocks.
    """
    mocks, seed = whole_number("mocks", mocks, 1), checked_seed(seed)
    if h0 is not None and not 0 < h0 < np.inf:
        raise DataError(f"`h0` must be positive, not {h0!r}.")
    survey = Survey(probes_of(datasets), h0_prior, mb_prior, rd_prior)
    models = tuple(map(truth_of, triples(cosmologies)))
    z = default_redshifts(datasets) if z is None else redshifts(z)
    universes = [Mocks(survey, model.seen_by(survey, h0).at(z)) for model in models]

    seeds = np.transpose([spawn_seeds(seed, mocks, f"mocks of {model}") for model in models])
    task = partial(_score, method, datasets, universes, z)
    chunks = parallel_map(task, np.array_split(seeds, min(_CHUNKS, mocks)), "Mocks")
    scored = [row for row in chain(*chunks) if not isinstance(row, DataError)]
    if not scored:
        raise DataError(f"The method refused every mock. Of the first: {chunks[0][0]}")
    means, stds, *edges = np.moveaxis(np.array(scored), -2, 0)
    truth = np.array([[one.truth.H[0], one.truth.q[0]] for one in universes])
    held = {n: (edges[2 * n - 2] <= truth) & (truth <= edges[2 * n - 1]) for n in (1, 2)}
    return Coverage(models, z, survey.unit, truth, means, stds, held, mocks - len(scored))


def default_redshifts(datasets: Sequence[Dataset]) -> Array:
    """Five redshifts from 0 to near the end of the data."""
    last = max(data.z.max() for data in datasets)
    if 1.9 <= last <= 2.5 or last == 0:
        return np.array([0, 0.5, 1, 1.5, 1.9])
    return np.linspace(0, 0.95 * last, 5).round(1 - int(np.floor(np.log10(last))))


def _score(
    method: Callable[..., Any],
    datasets: Sequence[Dataset],
    universes: Sequence[Mocks],
    z: Array,
    seeds: Array,
) -> list[list[Array] | DataError]:
    """By mock, cosmology and quantity: the mean, σ, and the edges of the 68% and 95% bands."""

    def bands(universe: Mocks, seed: int) -> Array:
        mocks, priors = universe.draw(seed)
        result = method(*mocks, **priors)
        if hasattr(result, "hubble"):
            both = result.hubble(z), result.deceleration(z)
        elif all(data.kind == "hubble" for data in datasets):
            both = direct_bands(result, z)
        else:
            raise DataError(
                "For supernovae or BAO, the method's result needs `hubble(z)` and "
                "`deceleration(z)`: `predict(z)` is H(z) only for H(z) data."
            )
        return np.array([[b.mean, b.std, *b.interval(1), *b.interval(2)] for b in both])

    def row(own: Array) -> list[Array] | DataError:
        try:
            return list(map(bands, universes, own))
        except DataError as refusal:
            return refusal

    return list(map(row, seeds))
