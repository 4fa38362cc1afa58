"""Mock surveys: a known universe, seen at the redshifts and with the covariance of real data."""

from typing import Any

import numpy as np

from analysis.cosmology.survey import Survey
from analysis.cosmology.universe import Universe


class Mocks:
    """A survey's measurements, made again and again in one true universe."""

    def __init__(self, survey: Survey, truth: Universe) -> None:
        self.survey, self.truth = survey, truth
        self._expected = [one.prediction(truth)[0] for one in survey.measurements]

    def draw(self, seed: int) -> tuple[list[Any], dict[str, Any]]:
        """One mock of each data set, and of each prior: it is a measurement, and scatters too."""
        random, count = np.random.default_rng(seed), len(self.survey.probes)
        mocks = [
            one.with_values(expected + one.cholesky @ random.standard_normal(len(expected)))
            for one, expected in zip(self.survey.measurements, self._expected, strict=True)
        ]
        names = [prior.name for prior in self.survey.priors]
        return mocks[:count], dict(zip(names, mocks[count:], strict=True))
