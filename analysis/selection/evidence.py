"""Each kernel's evidence and posterior probability, and the reconstruction averaged over them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array
from analysis.common.errors import DataError, suggestion
from analysis.common.threads import one_thread
from analysis.datasets.dataset import Dataset
from analysis.gp.band import Band
from analysis.gp.kernels import Kernel, family, kernel_names
from analysis.gp.prediction import mix, predict
from analysis.inference.priors import PAPER_KERNELS, Prior, prior_for
from analysis.inference.quadrature import Posterior, integrate

_REPRESENTATIVES = 2000  # the most nodes that stand for one kernel's posterior in a prediction


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """The kernels' posteriors under one prior, all kernels being equally probable beforehand."""

    data: Dataset
    prior: Prior
    posteriors: Mapping[str, Posterior]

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

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Where the prior cuts a likelihood off."""
        return self.prior.cuts(self.data, self.posteriors)

    def predict(self, z: ArrayLike, derivative: int = 0, kernel: str | None = None) -> Band:
        """The band marginalised over hyperparameters and, unless one is named, over kernels."""
        if kernel is None:
            bands = [self.predict(z, derivative, name) for name in self.posteriors]
            return mix(bands, np.array(list(self.probabilities.values())))
        points, weights = self._posterior(kernel).representatives(_REPRESENTATIVES)
        with one_thread():
            return predict(self.data, Kernel.of(kernel, *points), weights, z, derivative)

    def kernel_share(self, z: ArrayLike, derivative: int = 0) -> Array:
        """The share of the band's variance that the choice of kernel causes."""
        bands = [self.predict(z, derivative, name) for name in self.posteriors]
        return variance_between(bands, np.array(list(self.probabilities.values())))

    def samples(self, kernel: str, count: int = 4000, seed: int = 1) -> dict[str, Array]:
        """Random draws of a kernel's hyperparameters from their posterior."""
        rows = self._posterior(kernel).sample(count, np.random.default_rng(seed))
        return dict(zip(family(kernel).parameters, rows.T, strict=True))

    def _posterior(self, kernel: str) -> Posterior:
        if kernel not in self.posteriors:
            raise DataError(f"No posterior for {kernel!r}. {suggestion(kernel, self.posteriors)}")
        return self.posteriors[kernel]

    def __repr__(self) -> str:
        rows = [
            f"{name:6}  {self.log_evidence[name]:9.3f} ± {self.error[name]:.4f}  {p:11.3f}"
            for name, p in self.probabilities.items()
        ]
        title = f"Evidence on {self.data.name}; prior {self.prior.describe(self.posteriors)}"
        return "\n".join([title, f"kernel  {'ln Z':>9}{'probability':>22}", *rows, *self.notes])


def variance_between(bands: list[Band], weights: Array) -> Array:
    """The share of a mixture's variance that comes from its parts' different means."""
    return 1 - weights @ [band.std**2 for band in bands] / mix(bands, weights).std ** 2


def evidence(
    data: Dataset, kernels: Iterable[str] = PAPER_KERNELS, *, prior: Prior | None = None
) -> Evidence:
    """Each kernel's evidence and probability, by deterministic quadrature, good to 0.01 in ln Z.

    The default `prior` is the paper's box on its two data sets, and is scaled to any other data.
    """
    names, prior = kernel_names(kernels), prior_for(data, prior)
    with one_thread():
        return Evidence(data, prior, {name: integrate(data, name, prior) for name in names})
