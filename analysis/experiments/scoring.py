"""One method's bands on one mock, for the quantities whose coverage is being counted."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from analysis.common.arrays import Array
from analysis.common.errors import DataError, suggestion
from analysis.cosmology.history import Function
from analysis.cosmology.probes import Hubble
from analysis.cosmology.probes.priors import Gaussian
from analysis.cosmology.universe import Universe
from analysis.experiments.direct import direct_bands
from analysis.experiments.simulate import Mocks
from analysis.gp.band import Band

# Each quantity that a `Universe` has, and the method of a result that gives its band.
_CURVES = {"H": "hubble", "q": "deceleration", "Om": "om", "w": "equation_of_state"}


class Scorer:
    """A method, the quantities to score, and the prior on Ωm that w may need."""

    def __init__(
        self,
        method: Callable[..., Any],
        quantities: Sequence[str] | Mapping[str, Function | None],
        omega_m_prior: Gaussian,
    ) -> None:
        self.method, self.omega_m_prior = method, omega_m_prior
        self.functions = (
            dict(quantities) if isinstance(quantities, Mapping) else dict.fromkeys(quantities)
        )
        if not self.functions or len(self.functions) < len(quantities):
            raise DataError(f"Name one or more quantities, each once; got {quantities!r}.")
        for name, function in self.functions.items():
            if function is None and name not in _CURVES:
                raise DataError(f"There is no quantity {name!r}. {suggestion(name, _CURVES)}")

    def with_matter(self, truth: Universe) -> Universe:
        """The truth, with an Ωm if it has none of its own."""
        if "omega_m" in truth.parameters:
            return truth
        return truth.given(omega_m=np.array([[self.omega_m_prior[0]]]))

    def true_values(self, truth: Universe) -> Array:
        """By quantity and redshift."""
        found = (f(truth) if f else getattr(truth, name) for name, f in self.functions.items())
        return np.vstack([np.broadcast_to(one, (1, len(truth.z))) for one in found])

    def row(self, sources: Sequence[Mocks], seeds: Sequence[int]) -> list[list[list[Array]]]:
        """By cosmology and quantity: the mean, σ, and the edges of the 68% and 95% bands."""
        return [
            [[band.mean, band.std, *band.interval(1), *band.interval(2)] for band in bands]
            for bands in map(self._bands, sources, seeds)
        ]

    def _bands(self, source: Mocks, seed: int) -> list[Band]:
        mocks, priors = source.draw(seed)
        result, z = self.method(*mocks, **priors), source.truth.z
        if not hasattr(result, "hubble"):
            if not all(isinstance(probe, Hubble) for probe in source.survey.probes):
                raise DataError(
                    "For supernovae or BAO, the method's result needs `hubble(z)` and "
                    "`deceleration(z)`: `predict(z)` is H(z) only for H(z) data."
                )
            direct = dict(zip("Hq", direct_bands(result, z), strict=True))
            if self.functions.keys() - direct.keys():
                raise DataError("Of a result with only `predict(z)`, H and q can be scored.")
            return [direct[name] for name in self.functions]
        matter = {}
        if not getattr(result, "fits_matter", True):
            sigma, random = self.omega_m_prior[1], np.random.default_rng([seed, 1])
            matter["omega_m_prior"] = random.normal(source.truth.omega_m.item(), sigma), sigma
        return [
            result.derive(function, z, **matter)
            if function
            else getattr(result, _CURVES[name])(z, **(matter if name == "w" else {}))
            for name, function in self.functions.items()
        ]
