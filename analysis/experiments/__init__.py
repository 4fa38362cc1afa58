"""Simulate, fit and compare: mocks, coverage, and the workers and store that they run on."""
