"""Sequential Monte Carlo over kernel expressions, with mutation and crossover as its moves."""
