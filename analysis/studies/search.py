"""What the kernel search says of hybrids and of ν, and how often its bands hold the truth."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from analysis.datasets.dataset import Dataset
from analysis.experiments.coverage import COSMOLOGIES, Coverage, coverage
from analysis.experiments.store import stored
from analysis.inference.priors import Prior
from analysis.selection.search.result import Search
from analysis.selection.search.run import search
from analysis.studies.calibration import BEST, OURS, compare_methods
from analysis.studies.posterior import kernel_evidence
from analysis.studies.settings import Settings

SEARCH = "search"
NU_RANGE = (0.5, 10.0)  # from a random walk, which has no slope, to nearly RBF
MOCK_PARTS, MOCK_PARTICLES = 2, 128  # since a search for each mock must be quick


def by_size(found: Search) -> pd.DataFrame:
    """A row for each number of parts: its structures, and their probability before and after."""
    rows = []
    for parts, group in found.to_frame().groupby("parts"):
        probability, error = found.probability(group.kernel)
        about = {"data": found.data.name, "parts": parts, "structures": len(group)}
        rows.append(
            about | {"prior": group.prior.sum(), "probability": probability, "error": error}
        )
    return pd.DataFrame(rows)


def evidence_by_nu(data: Dataset) -> pd.DataFrame:
    """Matérn's evidence at each ν, over its highest: ν's posterior under a uniform prior."""
    posterior = kernel_evidence(data, ("matern",), Prior(nu=NU_RANGE)).posteriors["matern"]
    nodes, density = posterior.marginal(2)
    nu = np.geomspace(nodes[0], nodes[-1], 200)
    ratio = np.exp(CubicSpline(np.log(nodes), np.log(density.clip(1e-300)))(np.log(nu)))
    return pd.DataFrame({"data": data.name, "nu": nu, "evidence_ratio": ratio / ratio.max()})


def coverage_beside(data: Dataset, settings: Settings) -> dict[str, Coverage]:
    """The coverage of the search's bands, and of the calibration chapter's, on the same mocks."""
    others = compare_methods(data, settings)
    design = settings.search_kernels, min(settings.max_parts, MOCK_PARTS), settings.mocks
    ours = _coverage(data, *design, settings.seed)
    return {name: each for name, each in others.items() if name not in (BEST, OURS)} | {
        SEARCH: ours,
        OURS: others[OURS],
    }


@stored
def _coverage(
    data: Dataset, kernels: tuple[str, ...], parts: int, mocks: int, seed: int
) -> Coverage:
    method = partial(search, kernels=kernels, max_parts=parts, particles=MOCK_PARTICLES, seed=seed)
    return coverage(data, method=method, cosmologies=COSMOLOGIES[:1], mocks=mocks, seed=seed)
