"""What all tests share: a cache of their own, and the catalogue's data.

Only `catalogue_set` sees the user's own settings, and so may download. All else is offline.
"""

import os
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from analysis.common.paths import cache_folder
from analysis.datasets import UnavailableError, load
from analysis.datasets.catalogue import catalogue
from analysis.datasets.downloads import offline

NO_DATA = "they need publishers' files, which are not here (`hubble-gp data` lists them)."


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest would give one for each test."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    for reason, count in reasons.items():
        terminalreporter.write_line(f"Skipped {count} of the tests: {reason}", yellow=True)


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """The user's settings, and the folder of links that takes the place of their HUBBLE_GP_DATA."""
    data = os.environ.get("HUBBLE_GP_DATA")
    settings = {  # with absolute paths, for tests change directory
        "HUBBLE_GP_OFFLINE": str(int(offline())),
        "HUBBLE_GP_CACHE": str(cache_folder().absolute()),
        "HUBBLE_GP_DATA": str(Path(data).expanduser().absolute()) if data else "",
    }
    folder = tmp_path_factory.mktemp("data")
    for entry in catalogue().values():
        link(filter(None, (file.local() for file in entry.published.values())), folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HUBBLE_GP_OFFLINE", "1")
        patch.setenv("HUBBLE_GP_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HUBBLE_GP_DATA", str(folder))
        yield settings, folder


def link(paths, folder):
    for path in paths:
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path.absolute())


@pytest.fixture(scope="session")
def catalogue_set(_isolated):
    """A function from a catalogue name to its data.

    Files that cannot be had skip a test. In CI they fail it, if a folder or downloads were offered.
    """
    settings, folder = _isolated
    offered = settings["HUBBLE_GP_DATA"] or settings["HUBBLE_GP_OFFLINE"] == "0"

    @cache
    def attempt(name):
        with pytest.MonkeyPatch.context() as patch:
            for variable, value in settings.items():
                patch.setenv(variable, value)
            try:
                if (entry := catalogue()[name]).published:
                    link(entry.fetch().values(), folder)
                return load(name)
            except UnavailableError as error:
                return error

    def get(name):
        if isinstance(found := attempt(name), UnavailableError):
            if offered and os.environ.get("CI"):
                pytest.fail(str(found))
            pytest.skip(NO_DATA)
        return found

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
