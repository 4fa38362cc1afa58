"""`reconstruct` against Hamiltonian Monte Carlo on the same model, written a second time.

The sampler shares no code with the package. It holds q as sine waves with the Matérn spectra,
integrates on its own grid, linearises nothing, and samples the hyperparameters as the guide states
them.
"""

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import minimize

from analysis.cosmology.reconstruct import reconstruct
from analysis.datasets import Dataset

Z = np.array([0, 0.5, 1, 1.5, 1.9])
X = np.linspace(0, 1.21, 160)
MEAN = cumulative_trapezoid(np.eye(len(X)), X, axis=0, initial=0) / np.r_[1, X[1:]][:, None]
MEAN[0, 0] = 1
LONG_BOX, SHORT_BOX, SHORT_LENGTH = 11.2, 1.9, 0.08
LONG, SHORT = np.pi * np.arange(1, 71) / LONG_BOX, np.pi * np.arange(1, 101) / SHORT_BOX
MODES = len(LONG) + len(SHORT)
CENTRED = np.r_[LONG < 4, SHORT < 9]  # the modes that data pin down are held as they are
LIMITS = np.log([(0.3, 4), (0.6, 1.5), (0.1, 0.64)])  # A, l and the short amplitude
POWERS = np.array([4, 0, 1])
CHAINS = 48


def basis(x):
    """q of each mode, then of the trend's two terms."""
    long = np.sqrt(2 / LONG_BOX) * np.sin(np.outer(x + 5, LONG))
    short = np.sqrt(2 / SHORT_BOX) * np.sin(np.outer(np.log1p(np.exp(10 * x)) / 10 + 0.3, SHORT))
    return np.c_[long, short, np.ones(len(x)), 2 / 3 - np.exp(-x)]


def integrals(x):
    """∫ q dx of each."""
    points, weights = np.polynomial.legendre.leggauss(200)
    return np.array([end / 2 * weights @ basis(end * (points + 1) / 2) for end in x])


def widths(hyper):
    """The prior σ of each mode: Matérn 5/2 for the long ones, and 3/2 for the short."""
    amplitude, length, short = np.exp(hyper.T[..., None])
    five, three = np.sqrt(5) / length, np.sqrt(3) / SHORT_LENGTH
    return np.c_[
        amplitude * np.sqrt(16 / 3 * five**5 / (five**2 + LONG**2) ** 3),
        short * np.sqrt(4 * three**3 / (three**2 + SHORT**2) ** 2),
    ]


class Model:
    """The state is the modes (most over their σ), the trend, Ωk, and a scale for each set."""

    def __init__(self, datasets, curvature):
        self.integral, self.sets, self.guess = integrals(X), [], []
        self.curvature = curvature
        for data in datasets:
            z, x = data.z, np.log1p(data.z)
            pick = np.array([np.interp(x, X, unit) for unit in np.eye(len(X))]).T
            # The log of each row is a ∫q + b ln(D/x) + c + scale.
            helio = z if data.z_helio is None else data.z_helio
            rules = {
                "hubble": (1, 0, x),
                "supernova": (0, 1, np.log(x * (1 + helio))),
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
        return np.c_[state[:, :MODES] * np.where(CENTRED, 1, sigma), state[:, MODES : MODES + 2]]

    def energy(self, state, sigma):
        """−ln(posterior) and its gradient, for each chain."""
        speed = self.coefficients(state, sigma) @ self.integral.T
        flat, omega_k = np.exp(-speed) @ MEAN.T, self.curvature * state[:, MODES + 2, None]
        y = omega_k * (flat * X) ** 2
        bend, slope = y / 6 - y**2 / 180 + y**3 / 2835, 1 / 6 - y / 90 + y**2 / 945  # ln sinh√y/√y
        spread = np.ones_like(state)
        spread[:, :MODES] = np.where(CENTRED, sigma, 1)
        spread[:, MODES:] = 0.5, 2, 1, *[1e3] * len(self.sets)
        energy = ((state / spread) ** 2 / 2 + np.log(spread)).sum(axis=1)
        gradient, back = state / spread**2, 0
        for i, (design, constant, target, precision) in enumerate(self.sets, start=MODES + 3):
            model = np.c_[speed, np.log(flat) + bend, state[:, i]] @ design.T
            model = model if constant is None else np.exp(model + constant)
            pull = (model - target) @ precision
            energy += np.vecdot(pull, model - target) / 2
            pull = (pull if constant is None else pull * model) @ design
            gradient[:, i] += pull[:, -1]
            back = back + pull[:, :-1]
        by_speed, by_distance = np.split(back, 2, axis=1)
        gradient[:, MODES + 2] += self.curvature * np.vecdot(by_distance, slope * (flat * X) ** 2)
        by_speed -= (by_distance * (1 + 2 * y * slope) / flat) @ MEAN * np.exp(-speed)
        gradient[:, : MODES + 2] += self.coefficients(by_speed @ self.integral, sigma)
        return energy, gradient


def mode_and_metric(model, sigma):
    start = np.r_[np.zeros(MODES + 3), model.guess]

    def hessian(point):
        steps = 1e-5 * np.eye(len(point))
        up, down = (model.energy(point + s, sigma.repeat(len(s), 0))[1] for s in (steps, -steps))
        return (up - down + (up - down).T) / 4e-5

    def objective(point):
        return tuple(part[0] for part in model.energy(point[None], sigma))

    mode = minimize(objective, start, jac=True, hess=hessian, method="trust-ncg").x
    return mode, np.linalg.inv(np.linalg.cholesky(hessian(mode)))


def hmc(datasets, iterations, curvature):
    """Draws of H (or E) and q at Z, and of Ωk, by iteration and chain."""
    random, model = np.random.default_rng(1), Model(datasets, curvature)
    hyper = np.tile(np.log([0.4, 0.95, 0.16]), (CHAINS, 1))
    sigma = widths(hyper)
    mode, root = mode_and_metric(model, sigma[:1])
    state, draws = np.tile(mode, (CHAINS, 1)), []
    q, integral = basis(np.log1p(Z)), integrals(np.log1p(Z))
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
        for _ in range(3):
            trial = hyper + 0.17 * random.normal(size=hyper.shape)
            after, slope = model.energy(state, trial_sigma := widths(trial))
            rise = after - energy + (trial - hyper) @ POWERS
            inside = ((LIMITS[:, 0] < trial) & (trial < LIMITS[:, 1])).all(axis=1)
            keep = inside & (rise < random.exponential(size=CHAINS))
            hyper[keep], sigma[keep] = trial[keep], trial_sigma[keep]
            energy[keep], gradient[keep] = after[keep], slope[keep]
        modes = model.coefficients(state, sigma)
        level = state[:, MODES + 3, None] if datasets[0].kind == "hubble" else 0
        rates = (1 + Z) * np.exp(modes @ integral.T + level)
        draws.append(np.c_[rates, modes @ q.T, state[:, MODES + 2]])
    return np.array(draws[iterations // 5 :])


def compare(datasets, iterations, curvature=False):
    history = reconstruct(*datasets, curvature=curvature)
    bands = history.hubble(Z), history.deceleration(Z), history.derive(lambda u: u.omega_k, 0)
    varying = slice(0 if history.has_scale else 1, None if curvature else -1)  # E(0) is 1
    draws = hmc(datasets, iterations, curvature)[..., varying]
    ours = np.hstack([[b.mean, b.std, *b.interval(1), *b.interval(2)] for b in bands])[:, varying]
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


def test_curved_space_agrees_with_a_short_run(cc, catalogue_set):
    compare([cc, catalogue_set("union3")], 300, curvature=True)


@pytest.mark.validation
@pytest.mark.parametrize(
    ("names", "curvature"),
    [
        *(
            (names, False)
            for names in ("cc31", "union3", "desi-dr2", "cc31 pantheon-plus desi-dr2")
        ),
        *((names, True) for names in ("desi-dr2", "cc33 union3 desi-dr2")),
    ],
)
def test_the_catalogue_agrees_with_a_long_run(names, curvature, catalogue_set):
    compare([catalogue_set(name) for name in names.split()], 1500, curvature)


@pytest.mark.validation
def test_three_noisy_points_agree_with_a_long_run():
    """Here the posterior is far from Gaussian."""
    compare([Dataset([0.2, 0.8, 1.5], [60, 125, 150], np.diag([15, 25, 40]) ** 2, "hubble")], 2500)
