"""Where the evidence against ΛCDM comes from, how it depends on the prior, and the tests' power."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.common.arrays import Array
from analysis.common.paths import DATA
from analysis.cosmology.geometry import Geometry
from analysis.cosmology.models import ShapePrior
from analysis.cosmology.reconstruct import survey_of
from analysis.datasets.dataset import Dataset
from analysis.experiments.departures import Departures
from analysis.experiments.lcdm_test import PRIOR, lcdm_test
from analysis.experiments.simulate import Mocks
from analysis.experiments.store import stored
from analysis.experiments.truths import GivenW, Truth

LEVEL = 0.05
NEARBY = "supernovae, z < 0.1"
_SLICES = {
    NEARBY: (0, 0.1),
    "supernovae, 0.1–0.4": (0.1, 0.4),
    "supernovae, z > 0.4": (0.4, np.inf),
}
OTHER_PRIORS = {
    "the default": ShapePrior(),
    "small: A to 0.2": ShapePrior(amplitude=(0.03, 0.2)),
    "large: A from 0.2": ShapePrior(amplitude=(0.2, 1)),
    "short: l to 0.3": ShapePrior(length=(0.1, 0.3)),
    "long: l from 0.5": ShapePrior(length=(0.5, 1.5)),
    "smooth: RBF": ShapePrior(kernel="rbf"),
}
TRUE_W: dict[str, Callable[[Array], Array]] = {
    "ΛCDM": lambda z: np.full_like(z, -1.0),
    "w0 = −0.9, wa = −0.35": lambda z: -0.9 - 0.35 * z / (1 + z),
    "w0 = −0.8, wa = −0.7": lambda z: -0.8 - 0.7 * z / (1 + z),
    "w = −1 + 0.3 sin(4π ln(1+z))": lambda z: -1 + 0.3 * np.sin(4 * np.pi * np.log1p(z)),
    "w rises by 0.3 at z = 0.4 ± 0.1": lambda z: -1 + 0.3 * np.exp(-(((z - 0.4) / 0.1) ** 2) / 2),
}


@cache
def _published() -> dict[str, dict[str, float]]:
    return tomllib.loads((DATA / "desi-results.toml").read_text(encoding="utf-8"))


def published(datasets: Sequence[Dataset]) -> dict[str, float]:
    """What DESI publishes for these very sets; nothing if it has not fitted them."""
    first, *others = (data.name for data in datasets)
    return _published().get(" ".join(others), {}) if first == "desi-dr2" else {}


def linearised(datasets: Sequence[Dataset]) -> Departures:
    """The linear problem behind `lcdm_test`, with its default prior."""
    return Departures(survey_of(datasets), Geometry(), PRIOR)


def _row(datasets: Sequence[Dataset], **options: Any) -> dict[str, float]:
    test = lcdm_test(*datasets, **options)
    return {name: getattr(test, name) for name in ("sigma", "log_bayes_factor", "w0wa_sigma")}


@stored
def under_other_priors(datasets: tuple[Dataset, ...], seed: int) -> pd.DataFrame:
    """The test under each of `OTHER_PRIORS`."""
    rows = {name: _row(datasets, prior=prior, seed=seed) for name, prior in OTHER_PRIORS.items()}
    return pd.DataFrame(rows).T


def _parts(bao: Dataset, cmb: Dataset, sn: Dataset) -> Iterator[tuple[str, list[Dataset]]]:
    """Each part that can be left out, and the data without it."""
    yield "nothing", [bao, cmb, sn]
    yield "the CMB", [bao, sn]
    yield "all supernovae", [bao, cmb]
    for label, (low, high) in _SLICES.items():
        if 0 < (kept := (sn.z < low) | (sn.z >= high)).sum() < len(sn):
            yield label, [bao, cmb, sn[kept]]
    yield "all BAO", [cmb, sn]
    for z in np.unique(bao.z) if np.ptp(bao.z) else ():
        yield f"BAO at z = {z:.2f}", [bao[bao.z != z], cmb, sn]


@stored
def leaving_out(bao: Dataset, cmb: Dataset, sn: Dataset, seed: int) -> pd.DataFrame:
    """Both tests, with one part of the data left out at a time."""
    return pd.DataFrame({part: _row(rest, seed=seed) for part, rest in _parts(bao, cmb, sn)}).T


@stored
def power(datasets: tuple[Dataset, ...], seed: int) -> pd.DataFrame:
    """How often each test rejects ΛCDM at `LEVEL`, for data like these and each of `TRUE_W`."""
    survey, rows = survey_of(datasets), {}
    for name, w in TRUE_W.items():
        truth = Truth(name, GivenW(w, survey.recombination), {"omega_m": 0.31}).seen_by(survey)
        exact, _ = Mocks(survey, truth).draw(seed, noise=False)
        rows[name] = linearised(exact).power(LEVEL, np.random.default_rng(seed))
    return pd.DataFrame(rows, index=["free", "w0wa"]).T
