"""Each kernel's evidence and posterior probability, and the reconstruction averaged over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.checks import checked_seed, whole_number
from analysis.common.errors import DataError, suggestion
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.kernels import Kernel, family, kernel_name, kernel_names
from analysis.gp.prediction import mix, predict
from analysis.inference.curves import Function, derive
from analysis.inference.draws import Estimate, SampledBand
from analysis.inference.posterior import Posterior
from analysis.inference.priors import PAPER_KERNELS, Prior, prior_for
from analysis.inference.quadrature import integrate
from analysis.inference.result import Copied, Result
from analysis.plotting.html import html_table

# The most nodes that stand for one kernel's posterior in a prediction: each is 0.05% of its mass.
_REPRESENTATIVES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Result):
    """The kernels' posteriors under one prior, all kernels being equally probable beforehand.

    Attributes
    ----------
    prior : Prior
        The prior, with its defaults filled in.
    posteriors : dict
        Each kernel's hyperparameter posterior, on a grid.
    notes : tuple of str
        Where the prior cuts a likelihood off, and the data's own cautions.
    """

    prior: Prior
    posteriors: Copied[dict[str, Posterior]] = Copied()  # noqa: RUF009

    @property
    def log_evidence(self) -> dict[str, float]:
        """ln Z of each kernel."""
        return {name: posterior.log_evidence for name, posterior in self.posteriors.items()}

    @property
    def error(self) -> dict[str, float]:
        """The estimated error of each ln Z."""
        return {name: posterior.error for name, posterior in self.posteriors.items()}

    @property
    def probabilities(self) -> dict[str, float]:
        """The posterior probability of each kernel."""
        values = np.array(list(self.log_evidence.values()))
        shares = np.exp(values - np.logaddexp.reduce(values))
        return dict(zip(self.posteriors, shares.tolist(), strict=True))

    def _cautions(self) -> tuple[str, ...]:
        return self.prior.cuts(self.data, self.posteriors)

    def predict(self, z: ArrayLike, derivative: int = 0, kernel: str | None = None) -> Band:
        """The band marginalised over hyperparameters and, unless one is named, over kernels.

        Parameters
        ----------
        z : array_like
            The redshifts.
        derivative : int
            0 for the function, or the order of a derivative by z, up to 3.
        kernel : str, optional
            Average over this kernel's hyperparameters alone.

        Returns
        -------
        Band

        Examples
        --------
        >>> import analysis as hg
        >>> today = hg.evidence(hg.load("cc31"), ["rbf", "m52"]).predict(0)
        """
        if kernel is None:
            bands = [self.predict(z, derivative, name) for name in self.posteriors]
            return mix(bands, np.array(list(self.probabilities.values())))
        points, weights = self._posterior(kernel).representatives(_REPRESENTATIVES)
        with one_thread():
            return predict(self.data, Kernel.of(kernel, *points), weights, z, derivative)

    @overload
    def derive(self, function: Function, z: None = None, kernel: str | None = None) -> Estimate: ...

    @overload
    def derive(
        self, function: Function, z: ArrayLike, kernel: str | None = None
    ) -> SampledBand: ...

    def derive(
        self, function: Function, z: ArrayLike | None = None, kernel: str | None = None
    ) -> SampledBand | Estimate:
        """The posterior of any function of the curve and its derivatives, with all correlations.

        It is marginalised over hyperparameters and, unless one is named, over kernels.

        Parameters
        ----------
        function : callable
            Takes `u` and gives a row for each draw. `u.f`, `u.df`, `u.d2f` and `u.d3f` are the
            curve and its derivatives by z, a row a draw and a column for each redshift of `u.z`.
            `u.at(z)` is the same curves elsewhere. A derivative that a kernel lacks is refused.
        z : array_like, optional
            Up to 2,000 redshifts of a band. Without them the function gives one number a draw.
        kernel : str, optional
            Average over this kernel's hyperparameters alone.

        Returns
        -------
        SampledBand or Estimate

        Examples
        --------
        >>> import analysis as hg
        >>> evidence = hg.evidence(hg.load("cc31"))
        >>> q = evidence.derive(lambda u: (1 + u.z) * u.df / u.f - 1, [0, 0.5, 1])
        """
        kernels, shares = [], []
        for name, probability in (self.probabilities if kernel is None else {kernel: 1.0}).items():
            points, weights = self._posterior(name).cubature()
            kernels.append(Kernel.of(name, *points))
            shares.append(probability * weights)
        return derive(self.data, kernels, np.concatenate(shares), function, z)

    def kernel_share(self, z: ArrayLike, derivative: int = 0) -> Array:
        """The share of the band's variance that the choice of kernel causes.

        Parameters
        ----------
        z : array_like
            The redshifts.
        derivative : int
            0 for the function, or the order of a derivative by z, up to 3.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> import analysis as hg
        >>> share = hg.evidence(hg.load("cc31"), ["rbf", "m52"]).kernel_share([0, 2])
        """
        bands = [self.predict(z, derivative, name) for name in self.posteriors]
        return variance_between(bands, np.array(list(self.probabilities.values())))

    def samples(self, kernel: str, count: int = 4000, seed: int = 1) -> dict[str, Array]:
        """Random draws of a kernel's hyperparameters from their posterior.

        Parameters
        ----------
        kernel : str
            One of the kernels that were compared.
        count : int
            The number of draws.
        seed : int
            The same seed gives the same draws.

        Returns
        -------
        dict
            Each hyperparameter's draws, by name.

        Examples
        --------
        >>> import analysis as hg
        >>> lengths = hg.evidence(hg.load("cc31"), "m52").samples("m52")["length"]
        """
        rng = np.random.default_rng(checked_seed(seed))
        rows = self._posterior(kernel).sample(whole_number("count", count, 1), rng)
        return dict(zip(family(kernel).parameters, rows.T, strict=True))

    def _posterior(self, kernel: str) -> Posterior:
        if (kernel := kernel_name(kernel)) not in self.posteriors:
            raise DataError(f"No posterior for {kernel!r}. {suggestion(kernel, self.posteriors)}")
        return self.posteriors[kernel]

    def __repr__(self) -> str:
        rows = [
            f"{name:6}  {self.log_evidence[name]:9.3f} ± {self.error[name]:.4f}  {p:11.3f}"
            for name, p in self.probabilities.items()
        ]
        headings = f"kernel  {'ln Z':>9}{'probability':>22}"
        return "\n".join([self._title(), headings, *rows, *self.notes])

    def _repr_html_(self) -> str:
        rows = [
            (name, f"{self.log_evidence[name]:.3f} ± {self.error[name]:.4f}", f"{p:.3f}")
            for name, p in self.probabilities.items()
        ]
        return html_table(self._title(), ["kernel", "ln Z", "probability"], rows, self.notes)

    def _title(self) -> str:
        return f"Evidence on {self.data.name}; prior {self.prior.describe(self.posteriors)}"


def variance_between(bands: list[Band], weights: Array) -> Array:
    """The share of a mixture's variance that comes from its parts' different means."""
    return 1 - weights @ [band.std**2 for band in bands] / mix(bands, weights).std ** 2


def evidence(
    data: Dataset, kernels: Iterable[str] = PAPER_KERNELS, *, prior: Prior | None = None
) -> Evidence:
    """Each kernel's evidence and probability, by deterministic quadrature, good to 0.01 in ln Z.

    Parameters
    ----------
    data : Dataset
        Three or more rows of H(z), of supernovae, of one distance or of any curve.
    kernels : str or sequence of str
        Any of "rbf", "rq", "chy", "m32", "m52" and "m72", in any letter case.
    prior : Prior, optional
        By default, the paper's box on its two data sets, and a box scaled to any other data.

    Returns
    -------
    Evidence

    Examples
    --------
    >>> import analysis as hg
    >>> probabilities = hg.evidence(hg.load("cc31")).probabilities
    """
    names, prior = kernel_names(kernels), prior_for(data, prior)
    with one_thread():
        return Evidence(data, prior, {name: integrate(data, name, prior) for name in names})
