"""How the suite itself gets the publishers' files, and what it says without them."""

import hashlib
import os
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

TABLE = b"z mb dmb\n0.1 19.0 0.3\n0.5 23.0 0.3\n1.0 24.8 0.3\n"
SUITE = """
import dataclasses, os
from analysis.datasets import downloads, load
from analysis.datasets.catalogue import catalogue

downloads.HOST = {host!r}
catalogue()["pantheon-stat"] = dataclasses.replace(
    catalogue()["pantheon-stat"], release="release", table="made-up.txt", sha256={sha256!r}
)

def test_one(catalogue_set):
    assert len(catalogue_set("pantheon-stat")) == 3

def test_other_code_finds_the_file_offline(catalogue_set):
    catalogue_set("pantheon-stat")
    assert downloads.offline() and len(load("pantheon-stat")) == 3
"""


@pytest.fixture
def suite(tmp_path):
    """A function that runs two tests, whose data a server on this machine publishes."""
    (tmp_path / "release").mkdir()
    (tmp_path / "release/made-up.txt").write_bytes(TABLE)
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    shutil.copy(Path(__file__).parents[1] / "pyproject.toml", tmp_path)

    def run(**settings):
        unset = dict.fromkeys(("CI", "HUBBLE_GP_DATA", "HUBBLE_GP_OFFLINE"), "")
        own = {"HUBBLE_GP_CACHE": "cache", "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-m", "pytest", "--basetemp=temp", "test_two.py"]
        environment = os.environ | unset | own | settings
        done = subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)
        return done.stdout.decode()

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        sha256 = {"table": hashlib.sha256(TABLE).hexdigest()}
        text = SUITE.format(host=f"http://127.0.0.1:{server.server_port}", sha256=sha256)
        (tmp_path / "test_two.py").write_text(text)
        yield run
        server.shutdown()


def test_without_data_one_line_tells_of_the_skips_even_in_ci(suite):
    output = suite(CI="true", HUBBLE_GP_OFFLINE="1")
    assert " 2 skipped in " in output
    assert output.count("publisher") == 1
    assert "Skipped 2 of the tests" in output


def test_in_ci_a_folder_that_lacks_a_file_fails_its_tests(suite):
    assert " 2 failed in " in suite(CI="true", HUBBLE_GP_OFFLINE="1", HUBBLE_GP_DATA="empty")


def test_downloads_are_used_where_allowed_and_kept_in_the_users_cache(suite, tmp_path):
    assert " 2 passed in " in suite()
    assert (tmp_path / "cache/downloads/made-up.txt").read_bytes() == TABLE
    assert " 2 passed in " in suite(HUBBLE_GP_OFFLINE="1")
