"""`reconstruct` against Hamiltonian Monte Carlo on the same model, written a second time.

The sampler shares no code with the package. It holds q as sine waves with the Matérn spectrum,
integrates on its own grid, linearises nothing, and samples A, l and the kernel as they are stated.
"""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import minimize

from analysis.cosmology.models import deceleration as prior
from analysis.cosmology.reconstruct import reconstruct
from analysis.datasets import Dataset

Z = np.array([0, 0.5, 1, 1.5, 1.9])
X = np.linspace(0, 1.21, 160)
BOX, MARGIN, MODES, CENTRED = 7.2, 3.0, 130, 27
OMEGA = np.pi * np.arange(1, MODES + 1) / BOX
MEAN = cumulative_trapezoid(np.eye(len(X)), X, axis=0, initial=0) / np.r_[1, X[1:]][:, None]
MEAN[0, 0] = 1
CHAINS = 48


def basis(x):
    """q and ∫q dx of each mode, then of the trend's two terms."""
    phase, norm = np.outer(x + MARGIN, OMEGA), np.sqrt(2 / BOX)
    q = np.c_[norm * np.sin(phase), np.ones(len(x)), 2 / 3 - np.exp(-x)]
    waves = norm * (np.cos(MARGIN * OMEGA) - np.cos(phase)) / OMEGA
    return q, np.c_[waves, x, 2 * x / 3 + np.expm1(-x)]


def widths(smooth, log_amplitude, log_length):
    """The prior σ of each mode, for Matérn 5/2 where `smooth` and else 3/2."""
    nu = np.where(smooth, 2.5, 1.5)[:, None]
    rate = np.sqrt(2 * nu) / np.exp(log_length)[:, None]
    spectrum = np.where(nu > 2, 16 / 3, 4) * rate ** (2 * nu) / (rate**2 + OMEGA**2) ** (nu + 0.5)
    return np.exp(log_amplitude)[:, None] * np.sqrt(spectrum)


class Model:
    """The state is the low modes, the high ones over their σ, the trend, and a scale a set."""

    def __init__(self, datasets):
        self.integral, self.sets, self.guess = basis(X)[1], [], []
        for data in datasets:
            z, x = data.z, np.log1p(data.z)
            pick = np.array([np.interp(x, X, unit) for unit in np.eye(len(X))]).T
            # The log of each row is a ∫q + b ln(D/x) + c + scale.
            rules = {
                "hubble": (1, 0, x),
                "supernova": (
                    0,
                    1,
                    np.log(x * (1 + (z if data.z_helio is None else data.z_helio))),
                ),
                "DM": (0, 1, np.log(x)),
                "DH": (-1, 0, -x),
                "DV": (-1 / 3, 2 / 3, (np.log(z * x * x) - x) / 3),
            }
            kinds = [data.kind] * len(z) if data.quantity is None else data.quantity
            a, b, c = np.array([(*rules[k][:2], rules[k][2][i]) for i, k in enumerate(kinds)]).T
            design = np.c_[a[:, None] * pick, b[:, None] * pick, np.ones(len(z))]
            if data.kind == "supernova":
                offsets = data.values * np.log(10) / 5 - c
                whiten = np.linalg.inv(np.linalg.cholesky(data.covariance)) * 5 / np.log(10)
                left, design = np.linalg.qr(whiten @ design[:, len(X) :])
                design = np.c_[np.zeros((len(design), len(X))), design]
                self.sets.append((design, None, left.T @ whiten @ offsets, np.eye(len(design))))
                self.guess.append(np.median(offsets))
            else:
                self.sets.append((design, c, data.values, np.linalg.inv(data.covariance)))
                self.guess.append(np.median(np.log(data.values) - c))

    def coefficients(self, state, sigma):
        high = state[:, CENTRED:MODES] * sigma[:, CENTRED:]
        return np.c_[state[:, :CENTRED], high, state[:, MODES : MODES + 2]]

    def energy(self, state, sigma):
        """−ln(posterior) and its gradient, for each chain."""
        speed = self.coefficients(state, sigma) @ self.integral.T
        reach = np.exp(-speed) @ MEAN.T
        spread = np.ones_like(state)
        spread[:, :CENTRED] = sigma[:, :CENTRED]
        spread[:, MODES:] = prior.LEVEL_WIDTH, prior.SLOPE_WIDTH, *[1e3] * len(self.sets)
        energy = ((state / spread) ** 2 / 2 + np.log(spread)).sum(axis=1)
        gradient, back = state / spread**2, 0
        for i, (design, constant, target, precision) in enumerate(self.sets, start=MODES + 2):
            model = np.c_[speed, np.log(reach), state[:, i]] @ design.T
            model = model if constant is None else np.exp(model + constant)
            pull = (model - target) @ precision
            energy += np.vecdot(pull, model - target) / 2
            pull = (pull if constant is None else pull * model) @ design
            gradient[:, i] += pull[:, -1]
            back = back + pull[:, :-1]
        back = back[:, : len(X)] - (back[:, len(X) :] / reach) @ MEAN * np.exp(-speed)
        back = back @ self.integral
        back[:, CENTRED:MODES] *= sigma[:, CENTRED:]
        gradient[:, : MODES + 2] += back
        return energy, gradient


def mode_and_metric(model, sigma):
    start = np.r_[np.zeros(MODES + 2), model.guess]

    def hessian(point):
        steps = 1e-5 * np.eye(len(point))
        up, down = (model.energy(point + s, sigma.repeat(len(s), 0))[1] for s in (steps, -steps))
        return (up - down + (up - down).T) / 4e-5

    def objective(point):
        return tuple(part[0] for part in model.energy(point[None], sigma))

    mode = minimize(objective, start, jac=True, hess=hessian, method="trust-exact").x
    return mode, np.linalg.inv(np.linalg.cholesky(hessian(mode)))


def hmc(datasets, iterations):
    """Draws of H (or E) and q at Z, by iteration and chain."""
    random, model = np.random.default_rng(1), Model(datasets)
    limits = np.log([prior.AMPLITUDE, prior.LENGTH])
    smooth, hyper = np.arange(CHAINS) % 2 == 0, np.tile(np.log([0.7, 0.55]), (CHAINS, 1))
    sigma = widths(smooth, *hyper.T)
    mode, root = mode_and_metric(model, sigma[:1])
    state, draws, (q, integral) = np.tile(mode, (CHAINS, 1)), [], basis(np.log1p(Z))
    energy, gradient = model.energy(state, sigma)
    for _ in range(iterations):
        momentum, step = random.normal(size=state.shape), random.uniform(0.05, 0.35, (CHAINS, 1))
        before, moved, slope = energy + np.vecdot(momentum, momentum) / 2, state, gradient
        with np.errstate(all="ignore"):  # a diverging path is rejected
            for _ in range(7):
                momentum = momentum - step / 2 * slope @ root.T
                moved = moved + step * momentum @ root
                after, slope = model.energy(moved, sigma)
                momentum = momentum - step / 2 * slope @ root.T
            rise = after + np.vecdot(momentum, momentum) / 2 - before
        keep = rise < random.exponential(size=CHAINS)
        state[keep], energy[keep], gradient[keep] = moved[keep], after[keep], slope[keep]
        for flip in (False, True):
            trial = hyper + 0.15 * random.normal(size=hyper.shape)
            trial_sigma = widths(smooth ^ flip, *trial.T)
            after, slope = model.energy(state, trial_sigma)
            rise = after - energy + prior.AMPLITUDE_POWER * (trial - hyper)[:, 0]
            inside = ((limits[:, 0] < trial) & (trial < limits[:, 1])).all(axis=1)
            keep = inside & (rise < random.exponential(size=CHAINS))
            hyper[keep], sigma[keep], smooth = (
                trial[keep],
                trial_sigma[keep],
                smooth ^ (keep & flip),
            )
            energy[keep], gradient[keep] = after[keep], slope[keep]
        modes = model.coefficients(state, sigma)
        level = state[:, MODES + 2, None] if datasets[0].kind == "hubble" else 0
        draws.append(np.c_[(1 + Z) * np.exp(modes @ integral.T + level), modes @ q.T])
    return np.array(draws[iterations // 5 :])


def compare(datasets, iterations):
    history = reconstruct(*datasets)
    bands = history.hubble(Z), history.deceleration(Z)
    first = 0 if history.has_scale else 1  # E(0) = 1 has no spread
    draws = hmc(datasets, iterations)[..., first:]
    ours = np.hstack([[b.mean, b.std, *b.interval(1), *b.interval(2)] for b in bands])[:, first:]
    std = draws.std(axis=(0, 1))
    edges = np.quantile(draws, [0.15866, 0.84134, 0.02275, 0.97725], axis=(0, 1))
    found = {
        "mean": abs(ours[0] - draws.mean(axis=(0, 1))) / std,
        "std": abs(ours[1] / std - 1),
        "edges": abs(ours[2:] - edges) / std,
        "sampler's error": draws.mean(axis=0).std(axis=0) / np.sqrt(CHAINS) / std,
    }
    worst = {name: round(float(values.max()), 3) for name, values in found.items()}
    print(*datasets, worst)
    assert worst["sampler's error"] < 0.04
    assert worst["mean"] < 0.1
    assert worst["std"] < 0.1
    assert worst["edges"] < 0.25


def test_chronometers_agree_with_a_short_run(cc):
    compare([cc], 250)


@pytest.mark.validation
@pytest.mark.parametrize(
    "names",
    ["cc31", "union3", "desi-dr2", "cc33 union3 desi-dr2", "cc31 pantheon-plus desi-dr2"],
)
def test_the_catalogue_agrees_with_a_long_run(names, catalogue_set):
    compare([catalogue_set(name) for name in names.split()], 1500)


@pytest.mark.validation
def test_three_noisy_points_agree_with_a_long_run():
    """Here the posterior is far from Gaussian."""
    compare([Dataset([0.2, 0.8, 1.5], [60, 125, 150], np.diag([15, 25, 40]) ** 2, "hubble")], 2500)
