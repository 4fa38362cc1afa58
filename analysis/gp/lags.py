"""The prior covariance of a mixture of kernels, averaged before it is spread over the points."""

from collections.abc import Iterable

import numpy as np

from analysis.common.arrays import Array
from analysis.gp.kernels import Derivative, Kernel, Term
from analysis.gp.pairs import BLOCK

# A quintic spline through so many lags, even in their logarithm, is right to rounding error.
_LAGS = 6000
_SHORTEST = 1e-6  # of the longest lag, and below any length that is searched; then they are even


def prior_covariance(batches: Iterable[tuple[Kernel, Array]], x: Array, of: Derivative) -> Array:
    """The weighted sum of some batches' covariances, between one derivative at all the points x.

    A term is g(x) g(x′) A² k(r), and g has no hyperparameters. So the sum over the kernels is
    needed only along r, once for each g.
    """
    batches, order, lag = list(batches), 2 * max(of), x[:, None] - x
    lags, unit = np.abs(lag).ravel(), _SHORTEST * np.abs(lag).max(initial=0)
    tabulated = sum(len(weights) for _, weights in batches) > 1 and lag.size > _LAGS and unit > 0
    if tabulated:
        wanted, nodes = np.log1p(lags / unit), np.linspace(0, np.log1p(1 / _SHORTEST), _LAGS)
        lags = unit * np.expm1(nodes)
    sums: dict[tuple, tuple[Term, Array]] = {}
    step = max(1, BLOCK // max(len(lags), 1))
    for kernels, weights in batches:
        for part in (slice(start, start + step) for start in range(0, len(weights), step)):
            for term in kernels[part, None].terms:
                _, table = sums.setdefault(term.trends, (term, np.zeros((order + 1, len(lags)))))
                for row, values in zip(table, term.derivatives(lags, order), strict=True):
                    row += weights[part] @ values
    total, column = np.zeros(lag.shape), {n: factor[:, None] for n, factor in of.items()}
    for term, table in sums.values():
        if tabulated:
            from scipy.interpolate import make_interp_spline

            table = make_interp_spline(nodes, table, k=5, axis=1)(wanted)
        by_order = table.reshape(order + 1, *lag.shape)
        by_order[1::2] *= np.sign(lag)
        total += term.differentiated(list(by_order), x[:, None], column, x, of)
    return total
