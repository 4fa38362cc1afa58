"""Words and numbers as they stand in prose and tables."""

import re
from collections.abc import Iterable

import numpy as np

from analysis.common.units import unit_label
from analysis.datasets.dataset import Dataset


def plain(text: object) -> str:
    """Text that Markdown shows as it is, whatever a user has put in it."""
    return re.sub(r"([!-+./:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def listing(items: Iterable[object]) -> str:
    """ "a, b and c"."""
    *first, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def number(value: float, spec: str = ".3g") -> str:
    """A number with a true minus sign; a dash if there is none."""
    return "–" if np.isnan(value) else re.sub(r"^-", "−", format(value, spec))


def signed(text: str) -> str:
    """Text whose numbers have true minus signs."""
    return re.sub(r"-(?=\d)", "−", text)


def measured(value: float, error: float) -> str:
    """ "67.4 ± 4.7": the error to two figures, and the value to match."""
    places = 1 - int(np.floor(np.log10(error))) if error > 0 else 2
    spec = f".{max(places, 0)}f" if -4 < places < 7 else ".3g"
    return f"{number(value, spec)} ± {number(error, spec)}"


def span(values: Iterable[float]) -> str:
    """The least and the greatest to one decimal, as in "2.0 to 2.8"; one number if they agree."""
    low, *_, high = sorted(2 * list(values))
    return " to ".join(dict.fromkeys(number(end, ".1f") for end in (low, high)))


def scientific(value: float, digits: int = 0) -> str:
    """A power of ten, for use inside mathematics."""
    mantissa, exponent = f"{value:.{digits}e}".split("e")
    return rf"{mantissa}\times 10^{{{int(exponent)}}}" if value else "0"


def counted(count: int, noun: str) -> str:
    """ "1 run", "2 runs"."""
    return f"{count} {noun}{'' if count == 1 else 's'}"


def with_unit(text: str, data: Dataset) -> str:
    """A value followed by the data's unit, if that is known."""
    return f"{text} {plain(unit_label(data.unit))}".rstrip()
