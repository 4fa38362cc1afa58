"""From likelihoods to answers: optimisers, quadrature, the sampler, and weighted draws."""
