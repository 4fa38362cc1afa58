"""Mock surveys: a known cosmology, seen at the redshifts and with the covariance of real data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.common.arrays import Array
from analysis.cosmology.lcdm import predict
from analysis.cosmology.models import Cosmology
from analysis.cosmology.scales import LOG_H0, Gaussian, Scales, hubble_constant
from analysis.datasets.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Universe:
    """A cosmology with its H₀, r_d and offsets, held in `truth` as `scales` lays them out."""

    cosmology: Cosmology
    scales: Scales
    truth: Array

    @classmethod
    def like(cls, cosmology: Cosmology, scales: Scales, h0: float | None = None) -> "Universe":
        """The scales are roughly those of the real data, so mocks come in the same units."""
        truth = scales.start.copy()
        if h0 is not None and scales.unit is not None:
            truth[LOG_H0] = np.log(h0)
        return cls(cosmology, scales, truth)

    def hubble(self, z: Array) -> Array:
        """H(z), or H/H₀ when nothing sets the scale."""
        return hubble_constant(self.truth) * self.cosmology.expansion(z)

    def observe(
        self, datasets: Sequence[Dataset], seed: int
    ) -> tuple[list[Dataset], dict[str, Gaussian]]:
        """One mock of each data set, and of each prior: it is a measurement, and scatters too."""
        random, mocks = np.random.default_rng(seed), []
        for data, column in zip(datasets, self.scales.columns, strict=True):
            scale = self.truth[column] if data.kind == "supernova" else np.exp(self.truth[column])
            noise = data.cholesky @ random.standard_normal(len(data))
            mocks.append(data.with_values(predict(self.cosmology, data, scale) + noise))
        priors = {
            name: (float(random.normal(value(self.truth), sigma)), sigma)
            for name, (value, (_, sigma)) in self.scales.priors().items()
        }
        return mocks, priors
