"""Kernels with their hyperparameters set. They add and multiply.

A kernel is kept multiplied out, as a sum of terms A² g(x) g(x′) k(r), where k is the product of
the stationary factors and g that of the others. A hyperparameter may be an array: the kernel is
then a batch of kernels, which the likelihood evaluates at once.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from math import comb, prod
from operator import add, mul
from typing import Any, NamedTuple

import numpy as np

from analysis.common.arrays import Array, frozen
from analysis.gp.decay import Decay, as_decay
from analysis.gp.families import FAMILIES, Family, family_name
from analysis.gp.series import Series

Derivative = dict[int, Any]
"""The operator Σₙ cₙ dⁿ/dxⁿ, as its coefficients cₙ by order."""

_EPSILON = float(np.finfo(float).eps)


class Factor(NamedTuple):
    """One family's formula at the hyperparameters `form`, raised to a `power` if it has one."""

    name: str
    form: tuple[Any, ...] = ()
    power: Any = None

    @property
    def family(self) -> Family:
        return FAMILIES[self.name]

    @property
    def smoothness(self) -> Any:
        """How many derivatives its functions have: for a free ν, those of order n < ν."""
        given = dict(zip(self.family.parameters[1:], self.form, strict=True))
        return np.ceil(given["nu"]) - 1 if "nu" in given else self.family.smoothness

    def __call__(self, r: Any) -> Decay:
        value = as_decay(self.family.formula(r, *self.form))
        return value if self.power is None else value**self.power

    def changed(self, change: Callable[[Any], Any]) -> Factor:
        power = None if self.power is None else change(self.power)
        return Factor(self.name, tuple(map(change, self.form)), power)


@dataclass(frozen=True, eq=False)
class Term:
    """A² g(x) g(x′) k(r). The product of `factors` is k, and that of `trends` is g."""

    amplitude: Any
    factors: tuple[Factor, ...]
    trends: tuple[Factor, ...] = ()

    def __mul__(self, other: Term) -> Term:
        amplitude = self.amplitude * other.amplitude
        return Term(amplitude, self.factors + other.factors, self.trends + other.trends)

    def __call__(self, r: Any) -> Any:
        """The stationary part, A² k(r)."""
        factors = self.factors or (Factor("constant"),)
        return reduce(mul, [factor(r) for factor in factors]).times(self.amplitude**2)

    def trend(self, x: Any) -> Any:
        """g(x)."""
        return prod(each.family.formula(x, *each.form) for each in self.trends)

    def changed(self, change: Callable[[Any], Any]) -> Term:
        factors = tuple([each.changed(change) for each in self.factors])
        trends = tuple([each.changed(change) for each in self.trends])
        return Term(change(self.amplitude), factors, trends)

    @property
    def smoothness(self) -> Any:
        """How many derivatives its functions have, for each kernel of the batch."""
        return reduce(np.minimum, [each.smoothness for each in self.factors + self.trends])

    @property
    def rounding(self) -> Any:
        """The rounding error of the stationary part's values."""
        worst = max([each.family.rounding for each in self.factors], default=1.0)
        return _EPSILON * worst * self.amplitude**2

    def derivatives(self, lag: Array, order: int) -> list[Array]:
        """The stationary part, and its derivatives up to `order` by the signed lag x − x′."""
        if order == 0:
            return [self(np.abs(lag))]
        series, sign = self(Series.variable(np.abs(lag), order)), np.sign(lag)
        return [series.derivative(n) * (sign if n % 2 else 1.0) for n in range(order + 1)]

    def past_trend(self, derivative: Derivative, x: Array) -> Derivative:
        """What a derivative of g(x) f(x) is as one of f, by Leibniz's rule."""
        if not self.trends:
            return derivative
        g = self.trend(Series.variable(x, highest := max(derivative)))
        return {
            k: sum(c * comb(n, k) * g.derivative(n - k) for n, c in derivative.items() if n >= k)
            for k in range(highest + 1)
        }

    def differentiated(
        self, by_order: list[Array], x1: Array, left: Derivative, x2: Array, right: Derivative
    ) -> Array:
        """The term differentiated by both arguments, from its `derivatives` at x1 − x2.

        Each derivative by the second argument changes the sign.
        """
        left, right = self.past_trend(left, x1), self.past_trend(right, x2)
        pairs = [(a, b, k, j) for k, a in left.items() for j, b in right.items()]
        return reduce(add, [a * (b * (-1) ** j) * by_order[k + j] for a, b, k, j in pairs])


@dataclass(frozen=True, eq=False)
class Kernel:
    """A sum of terms."""

    terms: tuple[Term, ...]

    @classmethod
    def of(cls, name: str, amplitude: Any, *form: Any, power: Any = None) -> Kernel:
        """One family's kernel, as in `Kernel.of("rq", amplitude, length, alpha)`."""
        own = (Factor(family_name(name), form, power),)
        term = Term(amplitude, own) if own[0].family.stationary else Term(amplitude, (), own)
        return cls((term,))

    def __add__(self, other: Kernel) -> Kernel:
        return Kernel(self.terms + other.terms)

    def __mul__(self, other: Kernel) -> Kernel:
        return Kernel(tuple(mine * theirs for mine in self.terms for theirs in other.terms))

    def __call__(self, r: Any, x1: Any = None, x2: Any = None) -> Any:
        """K at distances r ≥ 0. Unless it is `stationary`, it needs the points themselves too."""
        values = [t(r) * (t.trend(x1) * t.trend(x2)) if t.trends else t(r) for t in self.terms]
        return reduce(add, values)

    def between(self, x1: Array, x2: Array) -> Array:
        """K(x1, x2), for arrays that broadcast."""
        return self(np.abs(x1 - x2), x1, x2)

    def covariance(self, x1: Array, left: Derivative, x2: Array, right: Derivative) -> Array:
        """The covariance of one derivative of the function at x1 with another at x2."""
        return self._differentiated(x1 - x2, x1, left, x2, right)

    def variance(self, x: Array, derivative: Derivative) -> Array:
        """The variance of a derivative of the function at x."""
        return self._differentiated(np.zeros(1), x, derivative, x, derivative)

    def _differentiated(
        self, lag: Array, x1: Array, left: Derivative, x2: Array, right: Derivative
    ) -> Array:
        order, sides = max(left) + max(right), (x1, left, x2, right)
        return reduce(
            add, [t.differentiated(t.derivatives(lag, order), *sides) for t in self.terms]
        )

    def derivatives(self, lag: Array, order: int) -> list[Array]:
        """A stationary K and its derivatives up to `order` by the signed lag x − x′."""
        if not self.stationary:
            raise ValueError("This kernel is no function of the lag alone: use `covariance`.")
        by_term = [term.derivatives(lag, order) for term in self.terms]
        return [reduce(add, values) for values in zip(*by_term, strict=True)]

    def __len__(self) -> int:
        """How many kernels the batch holds."""
        return np.asarray(self.terms[0].amplitude).size

    def __getitem__(self, index: Any) -> Kernel:
        """Index every hyperparameter of a batch alike."""
        return self._changed(lambda values: values[index])

    def read_only(self) -> Kernel:
        """A copy of a batch, whose hyperparameters cannot be changed."""
        return self._changed(lambda values: frozen(np.array(values)))

    def _changed(self, change: Callable[[Any], Any]) -> Kernel:
        return Kernel(tuple([term.changed(change) for term in self.terms]))

    @property
    def stationary(self) -> bool:
        """Whether K depends on the distance alone, which allows faster ways to its matrices."""
        return not any(term.trends for term in self.terms)

    @property
    def smoothness(self) -> float:
        """The highest derivative that the functions of all the batch's kernels have."""
        return float(min(np.min(term.smoothness) for term in self.terms))

    def rounding(self, x: float) -> Any:
        """The rounding error of K(x, x)."""
        errors = [t.rounding * t.trend(x) ** 2 if t.trends else t.rounding for t in self.terms]
        return reduce(add, errors)
