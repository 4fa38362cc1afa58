"""Checks on the numeric settings that users pass to a method."""

from numbers import Integral, Real

from analysis.common.errors import DataError


def whole_number(name: str, value: object, least: int) -> int:
    """`value` as an int, if it is a whole number from `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise DataError(f"{name} must be a whole number from {least}, not {value!r}.")
    return int(value)


def fraction(name: str, value: object) -> float:
    """`value` as a float, if it lies between 0 and 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise DataError(f"{name} must lie between 0 and 1, not {value!r}.")
    return float(value)


def checked_seed(seed: object) -> int:
    """A seed that every one of NumPy's generators takes."""
    if (value := whole_number("seed", seed, 0)) >= 2**32:
        raise DataError(f"seed must be below 2³², not {value}.")
    return value
