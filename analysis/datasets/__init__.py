"""Measurements: the `Dataset`, the catalogue of published sets, and readers for users' files."""

from analysis.datasets.bibliography import citation
from analysis.datasets.dataset import Dataset
from analysis.datasets.downloads import UnavailableError
from analysis.datasets.joining import join
from analysis.datasets.loading import book_supernovae, load
from analysis.datasets.summary import describe

__all__ = ["Dataset", "UnavailableError", "book_supernovae", "citation", "describe", "join", "load"]
