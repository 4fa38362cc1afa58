"""The model dark-energy against plain Metropolis on the same model, written a second time.

It shares no code with the package: w is a sum of sine waves, the integrals are trapezoids on a grid
of its own, the neutrino is Komatsu's formula, and r* and r_d are power laws through CAMB's values.
"""

import camb
import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import analysis as hg

Z = np.array([0, 0.25, 0.5, 1, 1.5])
X = np.r_[np.linspace(0, 1.21, 100), np.linspace(1.21, np.log(1091), 100)[1:]]
SUM = cumulative_trapezoid(np.eye(len(X)), X, axis=0, initial=0)
BOX = 2.6
OMEGA = np.pi * np.arange(1, 25) / BOX
CHAINS = 400


def basis(x):
    past = np.minimum(-np.expm1(-x), 0.92)
    return np.c_[np.ones(len(x)), past, np.sqrt(2 / BOX) * np.sin(np.outer(past + 0.85, OMEGA))]


def power_laws():
    steps = np.array([[0, 0], [0.01, 0], [0, 0.01]])
    rows = []
    for omega_b, omega_bc in [0.0224, 0.1415] * np.exp(steps):
        given = camb.set_params(H0=68, ombh2=omega_b, omch2=omega_bc - omega_b, mnu=0.06)
        derived = camb.get_background(given).get_derived_params()
        rows.append([derived[name] for name in ("rstar", "zstar", "rdrag")])
    return np.linalg.solve(np.c_[np.ones(3), steps], np.log(rows))


class Model:
    """The state: Ωm, ln h, ln ω_b or ln r_d, the offset, ln A, ln l, ν's sign, then w's modes."""

    def __init__(self, bao, sn, cmb):
        self.bao, self.sn, self.cmb, self.laws = bao, sn, cmb, power_laws()
        self.growth = SUM @ basis(X)
        self.at_bao, self.at_sn = (self.picking(data.z) for data in (bao, sn))
        self.whiten = [np.linalg.inv(np.linalg.cholesky(d.covariance)) for d in (bao, sn, cmb) if d]

    def picking(self, z):
        return np.array([np.interp(np.log1p(z), X, unit) for unit in np.eye(len(X))])

    def modes(self, state):
        amplitude, length, smooth = np.exp(state[:, 4:5]), np.exp(state[:, 5:6]), state[:, 6:7] > 0
        nu = np.where(smooth, 2.5, 1.5)
        rate = np.sqrt(2 * nu) / length
        spectrum = (
            np.where(smooth, 16 / 3, 4) * rate ** (2 * nu) / (rate**2 + OMEGA**2) ** (nu + 0.5)
        )
        return np.c_[state[:, 7:9] * [0.5, 1], state[:, 9:] * amplitude * np.sqrt(spectrum)]

    def energy(self, state):
        omega_m, h, third = state[:, :1], np.exp(state[:, 1:2]), np.exp(state[:, 2:3])
        modes, scale = self.modes(state), np.exp(X)
        massive = (1 + (0.3173 * 355.6 / scale) ** 1.83) ** (1 / 1.83)
        light = 2.4729e-5 * (1 + 0.23044 * (2 + massive)) * scale**4 - 0.000645 * scale**3
        rest = omega_m * scale**3 + (light / h**2 if self.cmb else 0)
        dark = (1 - rest[:, :1]) * np.exp(3 * modes @ self.growth.T)
        radius = scale / np.sqrt(rest + dark)
        mean = np.c_[radius[:, :1], radius @ SUM[1:].T / X[1:]]
        # Richardson's rule takes the trapezoids' error out of the long way to the CMB.
        far = radius @ SUM[-1] - (X[-1] - X[-2]) ** 2 / 12 * -np.gradient(radius, X, axis=1)[:, 100]
        r_d, pulls = third, []
        if self.cmb:
            omega_bc = omega_m * h**2 - 0.000645
            logs = np.c_[np.ones(len(h)), np.log(third / 0.0224), np.log(omega_bc / 0.1415)]
            r_star, z_star, r_d = np.exp(logs @ self.laws).T[..., None]
            distance = 2997.92458 / h * (far[:, None] + radius[:, -1:] * (z_star - 1090) / 1091)
            pulls = [
                (np.c_[r_star / distance, third, omega_bc] - self.cmb.values) @ self.whiten[2].T
            ]
        z, kind = self.bao.z, self.bao.quantity
        d_m, d_h = mean @ self.at_bao * np.log1p(z), radius @ self.at_bao / (1 + z)
        bao = np.select([kind == "DM", kind == "DH"], [d_m, d_h], np.cbrt(z * d_m**2 * d_h))
        pulls.append((bao * 2997.92458 / h / r_d - self.bao.values) @ self.whiten[0].T)
        sn = 5 * np.log10(mean @ self.at_sn * np.log1p(self.sn.z) * (1 + self.sn.z))
        pulls.append((sn + state[:, 3:4] - self.sn.values) @ self.whiten[1].T)
        pulls += [state[:, 6:], 0 * h if self.cmb else (state[:, 1:2] + 0.39) / 0.001]
        inside = np.all(
            np.abs(state[:, 4:6] - np.log([0.2 * 1, 0.2 * 0.45]) / 2) < np.log([5, 2.25]) / 2, 1
        )
        inside &= (omega_m[:, 0] > 0) & (modes @ basis(X[-1:])[0] < 1)
        inside &= (dark < 1e-4 * rest)[:, -1] if self.cmb else True
        return np.where(inside, np.sum(np.hstack(pulls) ** 2, axis=1) / 2 + 4 * state[:, 4], np.inf)


def metropolis(model, steps):
    """Differential evolution: a step is a multiple of the difference of two other chains.

    The posterior is a long curved ridge in Ωm. At first each chain keeps its own Ωm, and a
    polynomial is fitted to the ridge. Steps are taken relative to that, which changes no volume.
    """
    random = np.random.default_rng(1)
    start = np.r_[0, -0.39, np.log(0.0224 if model.cmb else 147), 43.1, -1.4, -1.2, np.zeros(27)]
    spread = np.r_[0, 0.003, 0.003, 0.05, 0.1, 0.1, 1, np.full(26, 0.2)]
    state = start + spread * random.uniform(-1, 1, (CHAINS, len(start)))
    state[:, 0] = np.linspace(*(0.3, 0.35) if model.cmb else (0.03, 0.37), CHAINS)
    energy, draws, pilot = model.energy(state), [], steps // 8
    for step in range(steps):
        if step < pilot and step % 200 == 0:
            ridge = np.polyfit(state[:, 0], state, 2 if model.cmb else 4)
            ridge[:, 0] = 0
        own = np.arange(step % 2, CHAINS, 2)
        straight = state - np.vander(state[:, 0], len(ridge)) @ ridge
        a, b = straight[1 - step % 2 :: 2][random.integers(CHAINS // 2, size=(2, len(own)))]
        jump = np.exp(random.uniform(-3, -1, (len(own), 1))) * (a - b)
        jump[:, 0] *= step >= pilot
        moved = straight[own] + jump
        moved += np.vander(moved[:, 0], len(ridge)) @ ridge
        with np.errstate(all="ignore"):  # an impossible universe is rejected
            after = model.energy(moved)
        taken = after - energy[own] < random.exponential(size=len(own))
        state[own[taken]], energy[own[taken]] = moved[taken], after[taken]
        if step > steps // 2 and step % 100 == 0:
            draws.append(np.c_[model.modes(state) @ basis(np.log1p(Z)).T - 1, state[:, 0]])
    return np.array(draws)


@pytest.mark.validation
@pytest.mark.parametrize("with_cmb", [True, False])
def test_the_posterior_of_w(with_cmb, catalogue_set):
    bao, sn = catalogue_set("desi-dr2"), catalogue_set("union3")
    cmb = catalogue_set("planck-early") if with_cmb else None
    history = hg.reconstruct(bao, sn, *[cmb] * with_cmb, model="dark-energy")
    band, draws = history.equation_of_state(Z), metropolis(Model(bao, sn, cmb), 60_000)
    std = draws.std(axis=(0, 1))
    means = (np.r_[band.mean, history.omega_m.mean] - draws.mean(axis=(0, 1))) / std
    widths = np.r_[band.std, history.omega_m.std] / std
    # The reference's own errors, from the scatter between its chains.
    error = draws.mean(axis=0).std(axis=0) / np.sqrt(CHAINS) / std
    squares = np.mean((draws - draws.mean(axis=(0, 1))) ** 2, axis=0) / std**2
    width_error = squares.std(axis=0) / np.sqrt(CHAINS) / 2
    tail = np.mean(draws[..., -1] < 0.25, axis=1)
    print(*np.round([means, widths, error, width_error], 3), tail[::25], tail.mean(), sep="\n")
    assert error.max() < 0.04
    assert np.abs(means).max() < 0.1
    assert np.all(np.abs(widths - 1) < 0.1 + width_error)
