"""Ways to choose a kernel: ABC-SMC, a genetic algorithm and the evidence."""
