"""The files that say how to install the project agree with each other, and with the lock."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def printed(*command):
    return subprocess.check_output(command, cwd=ROOT, text=True)


@pytest.fixture(scope="module")
def locked():
    return {package["name"]: package for package in tomllib.loads(text("uv.lock"))["package"]}


def test_the_workflow_and_the_guide_have_the_supported_pythons():
    oldest, newest = printed(sys.executable, ".ci/versions.py", "ends").split()
    workflow = yaml.safe_load(text(".github/workflows/book.yml"))
    assert workflow["jobs"]["build"]["strategy"]["matrix"]["python"] == [oldest, newest]
    assert re.search(rf"Python {oldest}\.\d+ to {newest}\b", text("book/guide/install.md"))


def test_conda_gets_the_newest_python_that_needs_no_compiler(locked):
    wheels = " ".join(wheel["url"] for wheel in locked["gpy"]["wheels"])
    newest = max(map(int, re.findall(r"-cp3(\d+)-", wheels)))
    assert f"python=3.{newest}" in yaml.safe_load(text("environment.yml"))["dependencies"]


def test_the_book_installs_neither_the_tools_nor_the_benchmarks_peers(locked):
    commands = printed("make", "--dry-run", "--always-make", "book").splitlines()
    (sync,) = [command for command in commands if "uv sync" in command]
    assert "--no-dev" in sync
    assert "--group" not in sync
    project = locked["hubble-gp"]
    for needed in (project["dependencies"], project["dev-dependencies"]["dev"]):
        assert "george" not in [package["name"] for package in needed]  # it has the fewest wheels


def test_every_embedded_table_has_its_notice():
    notice = text("NOTICE")
    assert set(re.findall(r"data/(\S+\.ecsv)", notice)) == {
        path.name for path in ROOT.glob("data/*.ecsv")
    }
    assert "Copyright (c) 2024 David Rubin" in notice
    assert "NOTICE" in tomllib.loads(text("pyproject.toml"))["project"]["license-files"]
