"""How often a method's bands hold the truth, on mocks of the user's own data."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, erf

from analysis.common.arrays import Array
from analysis.common.checks import checked_seed, whole_number
from analysis.cosmology.history import Function
from analysis.cosmology.probes import Probe, probes_of
from analysis.cosmology.probes.priors import Gaussian, gaussian
from analysis.cosmology.reconstruct import reconstruct
from analysis.cosmology.survey import Survey
from analysis.datasets.dataset import Dataset
from analysis.experiments.parallel import spawn_seeds
from analysis.experiments.scoring import Scorer
from analysis.experiments.simulate import Mocks, over_mocks
from analysis.experiments.truths import Cosmology, Truth, truth_of
from analysis.gp.band import redshifts
from analysis.plotting.html import html_table

if TYPE_CHECKING:
    import pandas as pd

# (Ωm, w0, wa): ΛCDM, evolving dark energy, and phantom dark energy.
COSMOLOGIES = ((0.3, -1.0, 0.0), (0.32, -0.75, -0.86), (0.3, -1.2, 0.0))
QUANTITIES = ("H", "q")


def nominal(sigmas: int) -> float:
    """The share that a band of that many σ should cover."""
    return float(erf(sigmas / np.sqrt(2)))


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """The bands of every mock, beside the truth.

    `truth` is indexed by cosmology, quantity and redshift. `means`, `stds` and the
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
    refused: int
    quantities: tuple[str, ...]

    @property
    def mocks(self) -> int:
        """The number of mocks of each cosmology."""
        return len(self.means)

    def share(self, sigmas: int = 1) -> Array:
        """The share of bands that hold the truth. NaN for H/H₀ at z = 0, which is 1 exactly.

        Parameters
        ----------
        sigmas : int
            1 for the 68% bands, 2 for the 95% ones.
        """
        shares = self.held[sigmas].mean(axis=0)
        if self.unit is None and "H" in self.quantities:
            shares[:, self.quantities.index("H"), self.z == 0] = np.nan
        return shares

    def error(self, sigmas: int = 1) -> float:
        """The standard deviation of one share, were the bands exactly right.

        Parameters
        ----------
        sigmas : int
            1 for the 68% bands, 2 for the 95% ones.
        """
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

        levels = [list(map(str, self.cosmologies)), list(self.quantities), self.z.tolist()]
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

    @property
    def _heading(self) -> str:
        refusals = f" The method refused {self.refused} more." * bool(self.refused)
        return (
            f"Coverage on {self.mocks} mocks of each cosmology; chance alone moves cover68 by "
            f"±{self.error(1):.3f} and cover95 by ±{self.error(2):.3f}.{refusals}"
        )

    def __repr__(self) -> str:
        table = self.to_frame().to_string(index=False, float_format="{:.3f}".format)
        return f"{self._heading}\n{table}"

    def _repr_html_(self) -> str:
        frame = self.to_frame().round(3)
        return html_table(self._heading, list(frame), frame.itertuples(index=False))


def coverage(
    *datasets: Dataset | Probe,
    method: Callable[..., Any] = reconstruct,
    cosmologies: Iterable[Cosmology] = COSMOLOGIES,
    z: ArrayLike | None = None,
    quantities: Sequence[str] | Mapping[str, Function | None] = QUANTITIES,
    mocks: int = 200,
    seed: int = 1,
    h0: float | None = None,
    omega_k: float = 0.0,
    duality: float = 0.0,
    h0_prior: Gaussian | None = None,
    mb_prior: Gaussian | None = None,
    rd_prior: Gaussian | None = None,
    omega_m_prior: Gaussian = (0.3, 0.0073),
) -> Coverage:
    """Run a method on mocks of some data, and count how often its bands hold the truth.

    Parameters
    ----------
    *datasets : Dataset or Probe
        The mocks have their redshifts and covariances.
    method : callable
        Takes the mocks, and any priors by name. It returns an object with `hubble(z)` and
        `deceleration(z)` or, for H(z) data, with `predict(z)`, as `fit` and `evidence` do.
    cosmologies : list
        The truths, each as `simulate` takes it: (Ωm, w0, wa), an astropy cosmology or a function.
    z : array_like, optional
        Where the bands are scored; by default at five redshifts from 0 to near the data's end.
    quantities : sequence of str, or mapping
        Any of "H", "q", "Om" and "w". A mapping adds your own: a name, and a function for `derive`.
    mocks : int
        How many mocks of each truth.
    seed : int
        The same seed gives every method the same mocks.
    h0, omega_k, duality : float, optional
        As in `simulate`.
    h0_prior, mb_prior, rd_prior : (mean, sigma), optional
        Priors for the method. They keep their widths, and their means scatter about the truth.
    omega_m_prior : (mean, sigma)
        Likewise, for w in a model that does not fit Ωm. The mean is the true Ωm of a function H(z),
        which has none of its own. The default width is Planck's.

    Returns
    -------
    Coverage

    Examples
    --------
    >>> import analysis as hg
    >>> report = hg.coverage(hg.load("cc31"), cosmologies=[(0.3, -1, 0)], mocks=1)
    """
    mocks, seed = whole_number("mocks", mocks, 1), checked_seed(seed)
    survey = Survey(probes_of(datasets), h0_prior, mb_prior, rd_prior)
    z = default_redshifts(survey.z_range[1]) if z is None else redshifts(z)
    truths = tuple(
        truth_of(each, survey, z.max(), omega_k, duality) for each in _listed(cosmologies)
    )
    scorer = Scorer(method, quantities, gaussian(omega_m_prior, "omega_m_prior"))
    sources = [Mocks(survey, scorer.with_matter(one.seen_by(survey, h0)).at(z)) for one in truths]
    seeds = [spawn_seeds(seed, mocks, f"mocks of {one}") for one in truths]
    truth = np.array([scorer.true_values(source.truth) for source in sources])
    scored, refused = over_mocks(partial(scorer.row, sources), list(zip(*seeds, strict=True)))
    means, stds, *edges = np.moveaxis(np.array(scored), -2, 0)
    held = {n: (edges[2 * n - 2] <= truth) & (truth <= edges[2 * n - 1]) for n in (1, 2)}
    return Coverage(truths, z, survey.unit, truth, means, stds, held, refused, tuple(quantities))


def _listed(cosmologies: Any) -> list[Any]:
    """A list of truths, from a list or from one."""
    listed = list(cosmologies) if isinstance(cosmologies, Iterable) else [cosmologies]
    return [listed] if all(isinstance(each, Real) for each in listed) else listed


def default_redshifts(last: float) -> Array:
    """Five redshifts from 0 to near the data's last."""
    if 1.9 <= last <= 2.5 or last == 0:
        return np.array([0, 0.5, 1, 1.5, 1.9])
    return np.linspace(0, 0.95 * last, 5).round(1 - int(np.floor(np.log10(last))))
