"""Our processes as GPy models, on GPy's own kernels wherever it has them."""

from math import sqrt
from typing import Any

import GPy
import numpy as np
from GPy.inference.latent_function_inference import ExactGaussianInference
from GPy.kern.src.stationary import Stationary

from analysis.common.arrays import Array
from analysis.gp.kernels import Kernel, Term
from analysis.gp.observations import Observations

_quietly = np.errstate(over="ignore")  # paramz overflows, harmlessly, on variances above 700


class Borrowed(Stationary):
    """A kernel that GPy lacks. GPy owns the variance and the length; we supply the shape."""

    def __init__(self, term: Term) -> None:
        super().__init__(1, term.amplitude**2, term.form[0], False, None, term.name)
        self.unit = Kernel.of(term.name, 1.0, 1.0, *term.form[1:], power=term.power)

    def K_of_r(self, r: Array) -> Array:
        return self.variance.values * self.unit(r)

    def dK_dr(self, r: Array) -> Array:
        return self.variance.values * self.unit.derivatives(r, 1)[1]


class Model(GPy.core.GP):
    """A GP whose kernel is signal + data covariance, and which predicts the signal alone."""

    @_quietly
    def _signal(self, kern: Any) -> Any:
        return GPy.kern.Add(self.kern.parts[:-1]) if kern is None else kern

    def _raw_predict(self, Xnew: Array, full_cov: bool = False, kern: Any = None) -> Any:
        return super()._raw_predict(Xnew, full_cov, self._signal(kern))

    def predictive_gradients(self, Xnew: Array, kern: Any = None) -> Any:
        return super().predictive_gradients(Xnew, self._signal(kern))


def _gpy_kernel(term: Term) -> Any:
    variance, length = term.amplitude**2, term.form[0]
    match term.name if term.power is None else None:
        case "rbf":
            return GPy.kern.RBF(1, variance, length)
        case "m32":
            return GPy.kern.Matern32(1, variance, length)
        case "m52":
            return GPy.kern.Matern52(1, variance, length)
        case "rq":  # GPy's is (1 + r²/2l²)^−α
            return GPy.kern.RatQuad(1, variance, length * sqrt(term.form[1]), term.form[1])
        case "chy":
            cauchy = GPy.kern.RatQuad(1, variance, length / sqrt(2), 1.0)
            cauchy.power.fix()
            return cauchy
    return Borrowed(term)


@_quietly
def to_gpy(observations: Observations, kernel: Kernel) -> Model:
    """A GPy model with the full data covariance, no noise term and no jitter."""
    signal = [_gpy_kernel(term) for term in kernel.terms]
    errors = GPy.kern.Fixed(1, np.array(observations.covariance), name="data_covariance")
    errors.variance.fix()
    noise = GPy.likelihoods.Gaussian(variance=0.0)
    noise.variance.unconstrain()  # zero has no place on GPy's positive scale
    noise.variance.fix()
    return Model(
        observations.x[:, None].copy(),
        observations.y[:, None].copy(),
        GPy.kern.Add([*signal, errors]),
        noise,
        inference_method=ExactGaussianInference(jitter=0),
    )
