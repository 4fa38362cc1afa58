"""Gaussian processes: kernels, priors, the likelihood, prediction and optimisation."""
