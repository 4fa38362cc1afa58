"""Our processes as GPy models, on GPy's own kernels wherever it has them."""

from math import sqrt
from typing import Any

import GPy
import numpy as np
from GPy.inference.latent_function_inference import ExactGaussianInference
from GPy.kern.src.stationary import Stationary

from analysis.common.arrays import Array
from analysis.datasets.dataset import Dataset
from analysis.gp.coordinate import chain_rule, coordinate, redshift
from analysis.gp.kernels import Factor, Kernel, Term
from analysis.gp.mean import mean_at, mean_of

_quietly = np.errstate(over="ignore")  # paramz overflows, harmlessly, on variances above 700


class Borrowed(Stationary):
    """A kernel that GPy lacks. GPy owns the variance and the length; we supply the shape."""

    def __init__(self, factor: Factor, variance: float) -> None:
        super().__init__(1, variance, factor.form[0], False, None, factor.name)
        self.unit = Kernel.of(factor.name, 1.0, 1.0, *factor.form[1:], power=factor.power)

    def K_of_r(self, r: Array) -> Array:
        return self.variance.values * self.unit(r)

    def dK_dr(self, r: Array) -> Array:
        return self.variance.values * self.unit.derivatives(r, 1)[1]


class GivenMean(GPy.core.Mapping):
    """The mean that was taken off some data, as a function of the GP's coordinate."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(1, 1, name="mean")
        self.data = data

    def f(self, X: Array) -> Array:
        return mean_at(self.data, redshift(self.data.kind, np.array(X[:, 0])))[:, None]

    def gradients_X(self, dL_dF: Array, X: Array) -> Array:
        z = redshift(self.data.kind, np.array(X[:, 0]))
        return dL_dF * (mean_at(self.data, z, 1) / chain_rule(self.data.kind, z, 1)[1])[:, None]

    def update_gradients(self, dL_dF: Array, X: Array) -> None:
        """It has no parameters."""


class Model(GPy.core.GP):
    """A GP whose kernel is signal + data covariance, and which predicts the signal alone."""

    @_quietly
    def _signal(self, kern: Any) -> Any:
        return GPy.kern.Add(self.kern.parts[:-1]) if kern is None else kern

    def _raw_predict(self, Xnew: Array, full_cov: bool = False, kern: Any = None) -> Any:
        return super()._raw_predict(Xnew, full_cov, self._signal(kern))

    def predictive_gradients(self, Xnew: Array, kern: Any = None) -> Any:
        slope, of_variance = super().predictive_gradients(Xnew, self._signal(kern))
        if self.mean_function is not None:  # which GPy leaves out
            slope = slope + self.mean_function.gradients_X(1.0, Xnew)[..., None]
        return slope, of_variance


def _gpy_factor(factor: Factor, variance: float) -> Any:
    plain: tuple[Any, ...] = (factor.name, *factor.form) if factor.power is None else ()
    match plain:
        case ("constant",):
            return GPy.kern.Bias(1, variance)
        case ("linear",):
            return GPy.kern.Linear(1, variance)
        case "rbf", length:
            return GPy.kern.RBF(1, variance, length)
        case "m32", length:
            return GPy.kern.Matern32(1, variance, length)
        case "m52", length:
            return GPy.kern.Matern52(1, variance, length)
        case "rq", length, alpha:  # GPy's is (1 + r²/2l²)^−α
            return GPy.kern.RatQuad(1, variance, length * sqrt(alpha), alpha)
        case "chy", length:
            cauchy = GPy.kern.RatQuad(1, variance, length / sqrt(2), 1.0)
            cauchy.power.fix()
            return cauchy
    return Borrowed(factor, variance)


def _gpy_term(term: Term) -> Any:
    """A product has one amplitude, so every variance but the first is fixed at 1."""
    first, *rest = term.trends + term.factors
    product = _gpy_factor(first, term.amplitude**2)
    for factor in rest:
        (unit := _gpy_factor(factor, 1.0)).parameters[0].fix()
        product = product * unit
    return product


@_quietly
def to_gpy(data: Dataset, kernel: Kernel) -> Model:
    """A GPy model with the full data covariance, no noise term and no jitter."""
    errors = GPy.kern.Fixed(1, np.array(data.covariance), name="data_covariance")
    errors.variance.fix()
    noise = GPy.likelihoods.Gaussian(variance=0.0)
    noise.variance.unconstrain()  # zero has no place on GPy's positive scale
    noise.variance.fix()
    return Model(
        coordinate(data.kind, data.z)[:, None].copy(),
        (data.values + mean_at(data, data.z))[:, None],
        GPy.kern.Add([*map(_gpy_term, kernel.terms), errors]),
        noise,
        mean_function=GivenMean(data) if mean_of(data) != 0 else None,
        inference_method=ExactGaussianInference(jitter=0),
    )
