"""A user's own measurement."""

import copy
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from analysis.common.arrays import Array, frozen
from analysis.common.errors import DataError
from analysis.cosmology.probes.base import Measurement, Scale
from analysis.cosmology.probes.priors import Gaussian, gaussian
from analysis.cosmology.universe import Universe
from analysis.datasets.checks import as_column, check_size
from analysis.datasets.covariance import as_covariance, factorise
from analysis.inference.parameters import Parameter

_NUDGE = 0.01  # of a scale, to see whether the prediction depends on it
_NO_EFFECT = 1e-6  # σ for each e-fold of the scale; rounding gives less
_COSMOLOGICAL = {"z", "H0", "H0_rd", "omega_m", "omega_k", "omega_b_h2", "duality", "w0", "wa"}


class Probe(Measurement):
    """A measurement of your own, which goes into `reconstruct` and `simulate` beside data sets.

    If its prediction depends on H₀, it sets the scale: H is then in km/s/Mpc, and distances in Mpc.

    Parameters
    ----------
    name : str
        What results call it.
    z : array_like
        The redshifts at which `predict` sees the universe. There need not be one for each value.
    values : array_like
        What was measured.
    covariance : array_like
        The N×N covariance of the values, whose errors are Gaussian.
    predict : callable
        From a `Universe` at `z` to the predicted values: a row a universe, a column a value.
    parameters : mapping of str to (mean, sigma), optional
        Nuisance parameters with Gaussian priors. `predict` finds each as a column, `u.NAME`.

    Examples
    --------
    >>> siren = Probe("siren", [0.3], [1550], [[90**2]], predict=lambda u: u.DL)
    """

    def __init__(
        self,
        name: str,
        z: ArrayLike,
        values: ArrayLike,
        covariance: ArrayLike,
        predict: Callable[[Universe], ArrayLike],
        parameters: Mapping[str, Gaussian] | None = None,
    ) -> None:
        self.name, self.predict = str(name), predict
        self.z = frozen(as_column(np.atleast_1d(z), f"{name}: z"))
        self.values = frozen(as_column(np.atleast_1d(values), f"{name}: values"))
        if not (self.z.size and self.values.size and self.z.min() >= 0):
            raise DataError(f"{name} needs at least one value, and redshifts from 0 up.")
        if not callable(predict):
            raise DataError(f"{name}: `predict` must be a function, such as lambda u: u.DL.")
        check_size(len(self.values), self.name)
        self.covariance = frozen(as_covariance(covariance, len(self.values), self.name))
        self.cholesky = frozen(factorise(self.covariance, self.name))
        self.parameters = {key: gaussian(prior, key) for key, prior in (parameters or {}).items()}
        for key in self.parameters:
            if key in dir(Universe) or key in _COSMOLOGICAL:
                raise DataError(f"{name}: a universe has `{key}` already. Choose another name.")

    def __repr__(self) -> str:
        return f"<Probe {self.name!r}: {len(self.values)} value(s), up to z = {self.z.max():g}>"

    def prediction(self, u: Universe) -> Array:
        """The values that each of a batch of universes would give, a row each."""
        found, shape = np.asarray(self.predict(u.at(self.z)), float), (len(u), len(self.values))
        if found.shape == shape[:1] and shape[1] == 1:
            return found[:, None]
        if found.shape != shape:
            raise DataError(
                f"{self.name}: `predict` must give a row for each universe and a column for each "
                f"value, {shape}, but gave {found.shape}."
            )
        return found

    def with_values(self, values: Array) -> "Probe":
        """A mock, named as one: other values with the same covariance and prediction."""
        mock = copy.copy(self)
        mock.name, mock.values = f"{self.name} (mock)", frozen(values)
        return mock

    def kept(self) -> "Probe":
        """Without `predict`, which may be a lambda, or be unknown where a pickle is opened."""
        record = copy.copy(self)
        del record.predict
        return record

    def nuisances(self, fiducial: Universe) -> list[Parameter]:
        return [Parameter.gaussian(name, *prior) for name, prior in self.parameters.items()]

    @np.errstate(all="ignore")
    def scales(self, fiducial: Universe) -> dict[str, Scale]:
        usual, found = self.prediction(fiducial)[0], {}
        if not np.isfinite(usual).all():
            raise DataError(f"{self.name}: `predict` is not finite in flat ΛCDM, but {usual}.")
        for name in fiducial.parameters.keys() & {"H0", "H0_rd"}:
            value = fiducial.parameters[name]
            nudged = self.prediction(fiducial.given(**{name: value * (1 + _NUDGE)}))[0]
            if (sigmas := np.linalg.norm(self.whiten(nudged - usual)) / _NUDGE) > _NO_EFFECT:
                found[name] = Scale(value.item(), float(sigmas))
        return found
