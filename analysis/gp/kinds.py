"""All that the paper's methods know about each kind of data."""

from dataclasses import dataclass, replace
from math import log

from analysis.common.errors import DataError
from analysis.datasets.dataset import Dataset

LEAST_ROWS = 3  # an amplitude and a length can be tuned to any two values


@dataclass(frozen=True)
class Kind:
    """How one kind of data is modelled, and the methods' defaults for it.

    Attributes
    ----------
    symbol : str
        The curve's name on an axis.
    logarithmic : bool
        Whether the GP's coordinate is ln z rather than z.
    paper_set, paper_box
        The paper's data set whose settings apply, and the upper ends of its prior on A and l.
    relative_box
        Those ends for other data, in units of the data's size and span.
    paper_reach : float
        The largest |x| of the paper's data, on which its range of A also serves for a slope.
    gene_ranges
        The upper ends of the genes C and l, in units of the prior's.
    population, min_population, generations : int
        The settings of ABC-SMC.
    """

    symbol: str
    logarithmic: bool
    paper_set: str
    paper_box: tuple[float, float]
    relative_box: tuple[float, float]
    paper_reach: float
    gene_ranges: tuple[float, float]
    population: int
    min_population: int
    generations: int


# The numbers are the paper's; a relative box is its box over the size and span of its data.
_HUBBLE = Kind(
    symbol="H",
    logarithmic=False,
    paper_set="cc31",
    paper_box=(200.0, 5.0),
    relative_box=(1.75, 2.64),
    paper_reach=1.965,
    gene_ranges=(1.5, 2.0),
    population=100,
    min_population=50,
    generations=10,
)
_SUPERNOVA = Kind(
    symbol="m",
    logarithmic=True,  # in which magnitudes are nearly a straight line
    paper_set="pantheon-binned",
    paper_box=(200.0, 100.0),
    relative_box=(9.5, 21.0),
    paper_reach=-log(0.014),
    gene_ranges=(1.0, 1.0),
    population=700,
    min_population=300,
    generations=5,
)
KINDS = {
    "hubble": _HUBBLE,
    "supernova": _SUPERNOVA,
    # Any other function of z is treated as H(z) is. On mock distances the optima lie at up to 4
    # times the size and 6 times the span, which the default box can widen to reach.
    "curve": replace(_HUBBLE, symbol="y"),
    "distance": replace(_HUBBLE, symbol="D"),
}


def kind_of(data: Dataset) -> Kind:
    """How the data are modelled. What is not one curve, or too little of one, is refused."""
    if not isinstance(data, Dataset):
        raise DataError(f"Expected a Dataset, not a {type(data).__name__}; `load` makes one.")
    if data.kind not in KINDS:
        raise DataError(
            f"The paper's methods fit one curve, and {data.name} holds {data.kind} data. "
            "Use `reconstruct` for them."
        )
    if len(data) < LEAST_ROWS:
        raise DataError(
            f"The paper's methods need at least {LEAST_ROWS} rows, and {data.name} has "
            f"{len(data)}. Add it to a larger set with `join`."
        )
    if data.calibrators.any():
        raise DataError(
            f"The calibrators of {data.name} have distances of their own, and lie on no curve in "
            "z. Use `reconstruct`, or a set without them."
        )
    if data.quantity is None:
        return KINDS[data.kind]
    first, *others = sorted(set(data.quantity.tolist()))
    if others:
        raise DataError(
            f"{data.name} mixes {' and '.join([first, *others])}, which are different curves. "
            f"Pick one, as in data[data.quantity == {first!r}], or use `reconstruct`."
        )
    return replace(KINDS[data.kind], symbol="_".join(first))  # DL is written D_L
