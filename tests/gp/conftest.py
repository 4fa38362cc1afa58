"""An oracle in 50-digit arithmetic, written from the paper's equations."""

from functools import cache

import mpmath as mp
import numpy as np
import pytest


def _shape(name, length, alpha):
    length = mp.mpf(length)
    if name == "rbf":
        return lambda r: mp.exp(-(r**2) / (2 * length**2))
    if name == "rq":
        return lambda r: (1 + r**2 / (2 * mp.mpf(alpha) * length**2)) ** -mp.mpf(alpha)
    if name == "chy":
        return lambda r: 1 / (1 + r**2 / length**2)
    if name == "matern":  # whose ν comes in the place of α

        def bessel(r):
            t, nu = mp.sqrt(2 * mp.mpf(alpha)) * abs(r) / length, mp.mpf(alpha)
            return 2 ** (1 - nu) / mp.gamma(nu) * t**nu * mp.besselk(nu, t) if t else mp.mpf(1)

        return cache(bessel)
    p = (int(name[1]) - 1) // 2  # ν = p + 1/2, for which K_ν is a finite sum

    def matern(r):
        s = mp.sqrt(2 * p + 1) * abs(r) / length
        terms = (
            mp.fac(p + i) / mp.fac(i) / mp.fac(p - i) * (2 * s) ** (p - i) for i in range(p + 1)
        )
        return mp.exp(-s) * mp.fac(p) / mp.fac(2 * p) * sum(terms)

    return matern


@pytest.fixture(scope="session")
def exact_gp():
    """A function that gives ln L, and the mean and σ at some redshifts."""

    @mp.workdps(50)
    def solve(data, name, z, amplitude, length, alpha=None, nu=None):
        shape, variance = _shape(name, length, alpha or nu), mp.mpf(amplitude) ** 2
        place = mp.log if data.kind == "supernova" else mp.mpf
        x, y = [place(v) for v in data.z.tolist()], mp.matrix(data.values.tolist())
        total = mp.matrix([[variance * shape(abs(a - b)) for b in x] for a in x])
        factor = mp.cholesky(total + mp.matrix(data.covariance.tolist()))

        def whiten(vector):
            out = []
            for i in range(len(x)):
                out.append(
                    (vector[i] - mp.fdot((factor[i, j], out[j]) for j in range(i))) / factor[i, i]
                )
            return out

        white = whiten(y)
        value = -mp.fdot(white, white) / 2 - len(x) * mp.log(2 * mp.pi) / 2
        value -= sum(mp.log(factor[i, i]) for i in range(len(x)))
        crosses = [whiten([variance * shape(place(v) - b) for b in x]) for v in z]
        means = [mp.fdot(c, white) for c in crosses]
        stds = [mp.sqrt(variance - mp.fdot(c, c)) for c in crosses]
        return float(value), np.array(means, float), np.array(stds, float)

    return solve
