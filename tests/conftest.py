"""What all tests share: no network, a cache of their own, and the catalogue's data."""

import os
import subprocess
import sys
from functools import cache

import pytest

from analysis.datasets import UnavailableError, load


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUBBLE_GP_OFFLINE", "1")
        patch.setenv("HUBBLE_GP_CACHE", str(tmp_path_factory.mktemp("cache")))
        if folder := os.environ.get("HUBBLE_GP_DATA"):
            patch.setenv("HUBBLE_GP_DATA", os.path.realpath(folder))  # tests change directory
        yield


@pytest.fixture(scope="session")
def catalogue_set(_isolated):
    """A function from a catalogue name to its data. Absent files skip a test, but fail it in CI."""

    @cache
    def get(name):
        try:
            return load(name)
        except UnavailableError as error:
            if os.environ.get("CI"):
                raise
            pytest.skip(f"{name} needs its publisher's files in HUBBLE_GP_DATA: {error}")

    return get


@pytest.fixture(scope="session")
def cc(catalogue_set):
    return catalogue_set("cc31")


@pytest.fixture(scope="session")
def sn(catalogue_set):
    return catalogue_set("pantheon-binned")


@pytest.fixture
def run_python():
    """A function from code to what it prints, in a process bound by permissions, even as root."""
    bound = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]
    command = [*(bound if os.geteuid() == 0 else []), sys.executable, "-c"]
    return lambda code: subprocess.check_output([*command, code], text=True, timeout=120)
