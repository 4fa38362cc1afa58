"""An exponential that is not taken until it must be.

exp(−r²/2l²)ⁿ is an ordinary kernel when both l and n are tiny, yet exp(−r²/2l²) is then 0 in double
precision. Keeping the exponent apart lets the power act on it first. A product of kernels also
costs only one exponential.
"""

from __future__ import annotations

from typing import Any

import numpy as np


class Decay:
    """The number `factor` × e^`exponent`, where either may be None for having none."""

    __slots__ = ("exponent", "factor")
    __array_ufunc__ = None  # so that an array leaves `array * decay` to this class

    def __init__(self, factor: Any, exponent: Any = None) -> None:
        self.factor, self.exponent = factor, exponent

    def __mul__(self, other: Any) -> Decay:
        other = as_decay(other)
        return Decay(
            _joined(np.multiply, self.factor, other.factor),
            _joined(np.add, self.exponent, other.exponent),
        )

    __rmul__ = __mul__

    def __pow__(self, power: Any) -> Decay:
        log_factor = None if self.factor is None else np.log(self.factor)
        return exp(power * _joined(np.add, log_factor, self.exponent))

    def times(self, scale: Any) -> Any:
        """Its value, times a number for each kernel of a batch."""
        if self.exponent is None:
            return self.factor * scale
        value = np.exp(self.exponent)
        if self.factor is not None:
            value *= self.factor
        value *= scale
        return value


def exp(exponent: Any) -> Decay:
    """e^`exponent`."""
    return Decay(None, exponent)


def as_decay(value: Any) -> Decay:
    """What a formula returned, whether or not it holds an exponential."""
    return value if isinstance(value, Decay) else Decay(value)


def _joined(operation: np.ufunc, first: Any, second: Any) -> Any:
    return second if first is None else first if second is None else operation(first, second)
