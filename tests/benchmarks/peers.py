"""Each peer, used as a competent user would: set up once, with gradients where it has them."""

import logging

import dynesty
import george
import GPy
import numpy as np
import pyabc
import pygad
from GPy.inference.latent_function_inference import ExactGaussianInference
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.stats import uniform
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern

import analysis as hg
from analysis.gp.coordinate import coordinate
from analysis.inference.priors import PAPER_KERNELS
from analysis.selection.abc_smc import paper_settings


def _start(data):
    return np.sqrt(np.mean(data.values**2)), np.ptp(data.z)


def _george(data, name="m52"):
    amplitude, length = _start(data)
    shape = {"m52": george.kernels.Matern52Kernel, "rbf": george.kernels.ExpSquaredKernel}[name]
    model = george.GP(amplitude**2 * shape(length**2))
    model.compute(data.z, data.errors)
    return model


def _sklearn(data, name="m52", **options):
    amplitude, length = _start(data)
    kernel = ConstantKernel(amplitude**2, (1e-2, 1e8)) * (
        Matern(length, nu=2.5) if name == "m52" else RBF(length)
    )
    model = GaussianProcessRegressor(kernel, alpha=data.errors**2, **options)
    return model.fit(data.z[:, None], data.values)


def _gpy(data, name="m52"):
    amplitude, length = _start(data)
    shape = {"m52": GPy.kern.Matern52, "rbf": GPy.kern.RBF}[name]
    kernel = shape(1, amplitude**2, length) + GPy.kern.Fixed(1, data.covariance.copy())
    x, exact = coordinate(data.kind, data.z)[:, None], ExactGaussianInference(jitter=0)
    noise = GPy.likelihoods.Gaussian(variance=0.0)
    model = GPy.core.GP(x, data.values[:, None], kernel, noise, inference_method=exact)
    model.kern.parts[1].fix()
    model.likelihood.fix()
    return model


def george_scan(data, points):
    model, values = _george(data), []
    for point in np.log(points**2):
        model.set_parameter_vector(point)
        values.append(model.log_likelihood(data.values))
    return values


def sklearn_scan(data, points):
    model = _sklearn(data, optimizer=None)
    return [model.log_marginal_likelihood(p, clone_kernel=False) for p in np.log(points) * [2, 1]]


def gpy_scan(data, points):
    model, values = _gpy(data), []
    for amplitude, length in points:
        model.kern.parts[0][:] = amplitude**2, length
        values.append(model.log_likelihood())
    return values


def _scipy_likelihood(data, signal):
    factor = cholesky(signal + data.covariance, lower=True, check_finite=False)
    white = solve_triangular(factor, data.values, lower=True, check_finite=False)
    return -white @ white / 2 - np.log(factor.diagonal()).sum() - len(data) * np.log(2 * np.pi) / 2


def _distances(data):
    x = coordinate(data.kind, data.z)
    return np.abs(x[:, None] - x)


def scipy_scan(data, points):
    r, values = np.sqrt(5) * _distances(data), []
    for amplitude, length in points:
        s = r / length
        values.append(_scipy_likelihood(data, amplitude**2 * (1 + s + s * s / 3) * np.exp(-s)))
    return values


def george_fit(data, name, z):
    model = _george(data, name)

    def cost(point):
        model.set_parameter_vector(point)
        return -model.log_likelihood(data.values), -model.grad_log_likelihood(data.values)

    best = minimize(cost, model.get_parameter_vector(), jac=True, method="L-BFGS-B")
    model.set_parameter_vector(best.x)
    return np.r_[-best.fun, model.predict(data.values, z, return_var=True)[0] / 100]


def sklearn_fit(data, name, z):
    model = _sklearn(data, name)
    mean = model.predict(z[:, None], return_std=True)[0]
    return np.r_[model.log_marginal_likelihood_value_, mean / 100]


def gpy_fit(data, name, z):
    model = _gpy(data, name)
    model.optimize()
    mean = model.predict(z[:, None], kern=model.kern.parts[0])[0]
    return np.r_[model.log_likelihood(), mean[:, 0] / 100]


def stock_pyabc(data, seed):
    logging.getLogger("ABC").setLevel(logging.ERROR)
    np.random.seed(seed)  # noqa: NPY002
    settings, (amplitude, length) = paper_settings(data), hg.Prior().completed(data).box("rbf")[1]
    prior = pyabc.Distribution(amplitude=uniform(0, amplitude), length=uniform(0, length))
    models = [
        pyabc.FunctionModel(lambda p, k=k: {"d": 1000 - hg.log_likelihood(data, k, **p)}, k)
        for k in PAPER_KERNELS
    ]
    size = pyabc.AdaptivePopulationSize(
        settings["population"], mean_cv=0.15, min_population_size=settings["min_population"]
    )
    sampler = pyabc.SingleCoreSampler()
    abc = pyabc.ABCSMC(models, [prior] * 4, lambda x, x_0: x["d"], size, sampler=sampler)
    abc.new("sqlite://").stores_sum_stats = False
    shares = abc.run(max_nr_populations=settings["generations"]).get_model_probabilities()
    return shares.reindex(columns=range(4), fill_value=0).to_numpy()


def exact_pyabc(data, particles, seed):
    """The kernels' probabilities from pyabc's exact mode, in which ln L is the chance to accept."""
    logging.getLogger("ABC").setLevel(logging.ERROR)
    np.random.seed(seed)  # noqa: NPY002
    amplitude, length = hg.Prior().completed(data).box("rbf")[1]
    prior = pyabc.Distribution(amplitude=uniform(0, amplitude), length=uniform(0, length))
    models = [
        pyabc.FunctionModel(lambda p, k=k: {"ln L": hg.log_likelihood(data, k, **p)}, k)
        for k in PAPER_KERNELS
    ]
    abc = pyabc.ABCSMC(
        models,
        [prior] * 4,
        pyabc.distance.FunctionKernel(lambda x, **_: x["ln L"], ret_scale=pyabc.distance.SCALE_LOG),
        particles,
        eps=pyabc.Temperature(),
        acceptor=pyabc.StochasticAcceptor(),
        sampler=pyabc.SingleCoreSampler(),
    )
    abc.new("sqlite://", {"ln L": 0}).stores_sum_stats = False
    return abc.run().get_model_probabilities().iloc[-1].to_numpy()


def stock_pygad(data, high, seed):
    r = _distances(data)

    def fitness(ga, genes, index):
        c1, l1, n1, c2, l2, alpha, n2, c3, l3, n3 = genes
        s = np.sqrt(5) * r / l3
        signal = c1**2 * np.exp(-n1 * r**2 / (2 * l1**2))
        signal += c2**2 * (1 + r**2 / (2 * alpha * l2**2)) ** (-alpha * n2)
        signal += c3**2 * (1 + s + s * s / 3) ** n3 * np.exp(-n3 * s)
        k_eff = 3 * (c1 * l1 > 1e-3) + 4 * (c2 * l2 > 1e-3) + 3 * (c3 * l3 > 1e-3)
        return _scipy_likelihood(data, signal) - k_eff * np.log(len(data)) / 2

    ga = pygad.GA(
        num_generations=100,
        sol_per_pop=1000,
        num_genes=10,
        init_range_low=[0] * 10,  # ranges for each gene are much faster than a `gene_space`
        init_range_high=list(high),
        random_mutation_min_val=[0] * 10,
        random_mutation_max_val=list(high),
        fitness_func=fitness,
        num_parents_mating=300,
        keep_elitism=300,
        parent_selection_type="rws",
        crossover_type="scattered",
        crossover_probability=1.0,
        mutation_probability=0.5,
        mutation_by_replacement=True,
        random_seed=seed,
    )
    ga.run()
    return ga.best_solution(ga.last_generation_fitness)[:2]


def dynesty_evidence(data, live):
    """ln Z and its error, for each of the paper's kernels."""
    top, rows = hg.Prior().completed(data).box("rbf")[1], []
    for seed, name in enumerate(PAPER_KERNELS):
        sampler = dynesty.NestedSampler(
            lambda p, name=name: hg.log_likelihood(data, name, amplitude=p[0], length=p[1]),
            lambda u: u * top,
            ndim=2,
            nlive=live,
            rstate=np.random.default_rng(seed),
        )
        sampler.run_nested(dlogz=0.5, print_progress=False)
        rows.append((sampler.results.logz[-1], sampler.results.logzerr[-1]))
    return np.transpose(rows)
