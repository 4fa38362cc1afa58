"""Every public function, on mock data of three sizes that no constant was tuned to."""

import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import matplotlib.figure
import numpy as np
from astropy.cosmology import Flatw0waCDM

import analysis as hg

SIZES = ((20, 20), (110, 200), (3000, 2000))  # rows of data, and redshifts asked about
TRUTH = Flatw0waCDM(H0=69, Om0=0.29, w0=-0.9, wa=-0.3)


def mock(rows, kind):
    """Each point has its own error, and all share a smooth systematic one."""
    rng = np.random.default_rng(rows)
    z = np.sort(rng.uniform(0.02, 1.8, rows))
    if kind == "hubble":
        values, scale = TRUTH.H(z).value, 12
    else:
        values, scale = TRUTH.distmod(z).value - 19.3, 0.12
    shared = 0.03 * np.exp(-np.abs(z[:, None] - z))
    covariance = scale**2 * (np.diag(rng.uniform(0.3, 3, rows)) + shared)
    values += np.linalg.cholesky(covariance) @ rng.standard_normal(rows)
    return hg.Dataset(z, values, covariance, kind=kind, name=kind)


def jobs(rows, points, folder):
    """Each job with its label. The generator is sent the job's result."""
    rates, sn, bao = mock(rows, "hubble"), mock(rows, "supernova"), hg.load("desi-dr2")
    z, rng = np.linspace(0.05, 1.8, points), np.random.default_rng(0)
    np.savetxt(
        table := folder / "h.txt", np.c_[rates.z, rates.values, rates.errors], header="z H err"
    )
    np.savetxt(matrix := folder / "c.txt", rates.covariance, "%.8e")

    def slope(u):
        return u.df / u.f

    yield "`load`, with a matrix in text", lambda: hg.load(table, covariance=matrix)
    yield "`Dataset`", lambda: hg.Dataset(rates.z, rates.values, rates.covariance, kind="hubble")
    yield "`data[rows]`", lambda: rates[rates.z < 1]
    yield "`join`", lambda: hg.join(rates, hg.Dataset([2.1], [210], [[400]], kind="hubble"))
    scan = {"amplitude": rng.uniform(50, 300, 1000), "length": rng.uniform(0.5, 10, 1000)}
    fresh = [replace(rates) for _ in range(7)]  # a data set remembers its fits
    yield "`log_likelihood`, 1000 sets", lambda: hg.log_likelihood(fresh.pop(), "m52", **scan)
    yield "`fit`, three parts", lambda: repr(hg.fit(fresh.pop(), "linear*m52 + rbf"))
    yield "`fit`, free ν", lambda: repr(hg.fit(fresh.pop(), "matern"))
    fit = yield "`fit`", lambda: hg.fit(fresh.pop(), "m52")
    band = yield "`fit.predict`", lambda: fit.predict(z, 1)
    yield "`band.envelope`", band.envelope
    yield "`fit.derive`", lambda: fit.derive(slope, z).interval()
    yield "`fit.to_gpy`", fit.to_gpy
    evidence = yield "`evidence`", lambda: hg.evidence(fresh.pop())
    band = yield "`evidence.predict`", lambda: evidence.predict(z, 1)
    yield "that band's `interval`", band.interval
    yield "that band's `covariance`", lambda: band.covariance
    yield "`evidence.kernel_share`", lambda: evidence.kernel_share(z)
    yield "`evidence.derive`", lambda: evidence.derive(slope, z).interval()
    yield "`evidence.samples`", lambda: evidence.samples("m52")
    yield "`abc_smc`", lambda: repr(hg.abc_smc(fresh.pop()))
    yield "`evolve`", lambda: repr(hg.evolve(fresh.pop()))
    yield "`best_hybrid`", lambda: repr(hg.best_hybrid(rates))
    found = yield "`search`", lambda: hg.search(rates)
    yield "`search.predict`", lambda: found.predict(z)
    yield "`search.derive`", lambda: found.derive(slope, z).interval()

    sets = rates, sn, bao
    history = yield "`reconstruct`", lambda: hg.reconstruct(*sets)
    for model in ("dark-energy", "w0wa"):
        yield f"`reconstruct`, {model}", lambda m=model: hg.reconstruct(*sets, model=m)
    probe = hg.Probe("mine", rates.z, rates.values, rates.covariance, lambda u: u.H)
    yield "`reconstruct`, a `Probe`", lambda: hg.reconstruct(probe, sn, h0_prior=(69, 3))
    yield "`history.estimates`", lambda: repr(history)
    yield "a curve and its `interval`", lambda: history.luminosity_distance(z).interval()
    yield "w(z), given Ωm", lambda: history.equation_of_state(z, (0.3, 0.01)).interval()
    yield "`history.derive`", lambda: history.derive(lambda u: u.dH / u.H, z).envelope()
    axes = matplotlib.figure.Figure().subplots()
    yield "`band.plot`", lambda: history.deceleration(z).plot(axes)
    yield "`compare`", lambda: hg.compare({"a": history, "b": history}).to_latex()
    yield "`lcdm_test`", lambda: hg.lcdm_test(*sets)
    yield "`simulate`", lambda: hg.simulate(*sets)
    yield "`coverage`, 20 mocks", lambda: hg.coverage(*sets, cosmologies=[(0.3, -1, 0)], mocks=20)


def timings(rows, points):
    """Each job's label and seconds, from one call."""
    with TemporaryDirectory() as folder:
        work, result = jobs(rows, points, Path(folder)), None
        while True:
            try:
                label, job = work.send(result)
            except StopIteration:
                return
            started = time.perf_counter()
            result = job()
            yield label, time.perf_counter() - started


def functions():
    with patch.dict("os.environ", HUBBLE_GP_WORKERS="1"):
        list(timings(12, 5))  # for the imports
        columns = [dict(timings(*size)) for size in SIZES]
    for label in columns[0]:
        yield label, *(column[label] for column in columns)
