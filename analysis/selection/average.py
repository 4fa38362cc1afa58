"""A reconstruction averaged over kernels and their hyperparameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.checks import checked_seed, whole_number
from analysis.common.errors import DataError, suggestion
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.expressions import ByKernel, expression, kernel_name
from analysis.gp.kernels import Kernel
from analysis.inference.averaged import AveragedBand, averaged_band
from analysis.inference.curves import Function, derive
from analysis.inference.draws import Estimate, SampledBand
from analysis.inference.posterior import Posterior
from analysis.inference.priors import Prior
from analysis.inference.result import Copied, Result

# The most points that stand for a posterior in a prediction: each is 0.05% of its mass.
_REPRESENTATIVES = 2000
_DERIVED_FROM = 300  # and in `derive`, where each costs a factorisation of all the redshifts


@dataclass(frozen=True, eq=False, repr=False)
class Average(Result):
    """What an evidence and a search share: some kernels' `posteriors` under one `prior`.

    The `residuals` are the data less the mean.
    """

    residuals: Dataset
    prior: Prior
    posteriors: Copied[ByKernel[Any]] = Copied()  # noqa: RUF009

    @property
    def log_evidence(self) -> dict[str, float]:
        """ln Z of each kernel."""
        return ByKernel({name: each.log_evidence for name, each in self.posteriors.items()})

    @property
    def error(self) -> dict[str, float]:
        """The estimated error of each ln Z."""
        return ByKernel({name: each.error for name, each in self.posteriors.items()})

    @property
    def probabilities(self) -> dict[str, float]:
        """The posterior probability of each kernel."""
        values = np.array(list(self.log_evidence.values()))
        shares = np.exp(values - np.logaddexp.reduce(values))
        return ByKernel(zip(self.posteriors, shares.tolist(), strict=True))

    def predict(self, z: ArrayLike, derivative: int = 0, kernel: str | None = None) -> AveragedBand:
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
        AveragedBand

        Examples
        --------
        >>> import analysis as hg
        >>> today = hg.evidence(hg.load("cc31"), ["rbf", "m52"]).predict(0)
        """
        kernels = self._mixture(kernel, _REPRESENTATIVES, gauss=False)
        drawn_from = partial(self._mixture, kernel, _DERIVED_FROM, gauss=True)
        return averaged_band(self.residuals, kernels, drawn_from, z, derivative)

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
        batches, weights = self._mixture(kernel, _DERIVED_FROM, gauss=True)
        return derive(self.residuals, batches, weights, function, z)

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
        return variance_between(bands, np.array(list(self._shares(None).values())))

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
        rows = self.posteriors[self._seen(kernel)].sample(whole_number("count", count, 1), rng)
        return dict(zip(expression(kernel).parameters, rows.T, strict=True))

    def _seen(self, kernel: str) -> str:
        if (kernel := kernel_name(kernel)) not in self.posteriors:
            raise DataError(f"No posterior for {kernel!r}. {suggestion(kernel, self.posteriors)}")
        return kernel

    def _count(self, most: int, share: float) -> int:
        """How many points may stand for a kernel that has this share of the probability."""
        return most

    def _shares(self, kernel: str | None) -> Mapping[str, float]:
        if kernel is not None:
            return {self._seen(kernel): 1.0}
        probabilities = self.probabilities
        return {name: probabilities[name] for name in self.posteriors}

    def _mixture(self, kernel: str | None, most: int, gauss: bool) -> tuple[list[Kernel], Array]:
        """A batch for each kernel, and all their weights. One family may have a `gauss` rule."""
        batches, weights, posteriors = [], [], self.posteriors
        for name, share in self._shares(kernel).items():
            posterior, formula = posteriors[name], expression(name)
            if gauss and isinstance(posterior, Posterior) and len(formula.parts) == 1:
                points, own = posterior.cubature()
            else:
                points, own = posterior.representatives(self._count(most, share))
            batches.append(formula.kernel(points))
            weights.append(share * own)
        return batches, np.concatenate(weights)


def variance_between(bands: Sequence[Band], weights: Array) -> Array:
    """The share of a mixture's variance that comes from its parts' different means."""
    means, variances = np.array([(band.mean, band.std**2) for band in bands]).swapaxes(0, 1)
    between = weights @ (means - weights @ means) ** 2
    return between / (between + weights @ variances)
