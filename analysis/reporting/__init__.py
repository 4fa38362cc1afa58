"""Figures, tables and prose. They draw results and compute none."""
