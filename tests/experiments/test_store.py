import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import analysis as hg
from analysis.experiments import store


@pytest.fixture
def counting(tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path))
    calls = []

    @store.stored
    def study(data, factor=1):
        calls.append(factor)
        time.sleep(0.05)
        return data.values.sum() * factor

    return study, calls


def test_only_a_change_of_data_parameters_or_code_computes_again(counting, cc, monkeypatch):
    study, calls = counting
    assert study(cc) == study(hg.load("cc31"), factor=1) == cc.values.sum()
    assert len(calls) == 1
    assert study(cc, 2) == 2 * cc.values.sum()
    assert study(cc.with_values(cc.values + 1)) != study(cc.with_values(cc.values + 2))
    assert len(calls) == 4
    monkeypatch.setattr(store, "code_version", lambda: "edited")
    study(cc)
    assert len(calls) == 5


def test_the_same_numbers_in_another_unit_are_other_data(counting, cc):
    study, calls = counting
    for unit in ("", "km / (Mpc s)"):
        study(hg.Dataset(cc.z, cc.values, cc.covariance, "hubble", unit=unit))
    assert len(calls) == 2


def test_an_edit_to_the_source_changes_the_code_version(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "PACKAGE", tmp_path)
    (tmp_path / "gp").mkdir()
    versions = set()
    for text in ("x = 1", "x = 2"):
        (tmp_path / "gp" / "kernels.py").write_text(text)
        versions.add(store.code_version.__wrapped__())
    assert len(versions) == 2


def test_code_edited_under_a_running_process_is_never_stored(counting, cc, tmp_path, monkeypatch):
    study, calls = counting
    study(cc)
    monkeypatch.setattr(store, "PACKAGE", tmp_path)
    (tmp_path / "gp").mkdir()
    (tmp_path / "gp" / "kernels.py").write_text("edited = True")
    study(cc)
    study(cc, 2)
    assert calls == [1, 1, 2]
    assert len(list(tmp_path.rglob("*.pickle.gz"))) == 1


def test_only_old_results_of_other_code_are_pruned(counting, cc, tmp_path):
    old, recent, foreign = (tmp_path / "results" / name for name in ("a" * 16, "b" * 16, "mine"))
    for folder in (old, recent, foreign):
        folder.mkdir(parents=True)
    for folder in (old, foreign):
        os.utime(folder, (0, 0))
    counting[0](cc)
    assert [folder.exists() for folder in (old, recent, foreign)] == [False, True, True]


def test_chapters_side_by_side_compute_once(counting, cc):
    study, calls = counting
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(study, [cc] * 3))) == 1
    assert len(calls) == 1


def test_another_process_finds_every_result(tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path))
    code = (
        "from analysis.experiments.store import stored;"
        "[stored(lambda x: print(x))(x) for x in (2, 1)]"
    )
    runs = [code.replace("(2, 1)", "(1, 2)"), code]
    printed = [subprocess.check_output([sys.executable, "-c", run], text=True) for run in runs]
    assert printed == ["1\n2\n", ""]


def flip_a_number(entry):
    changed = entry.replace(np.float64(0.123).tobytes(), np.float64(-0.123).tobytes())
    assert changed != entry
    return changed


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda entry: entry[:-20], lambda _: b"text", flip_a_number]
)
def test_a_damaged_entry_is_computed_again_and_replaced(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path))
    calls = []
    study = store.stored(lambda: calls.append(1) or np.full(9, 0.123))
    study()
    entry = max(tmp_path.glob("results/*/*"), key=lambda path: path.stat().st_size)
    entry.write_bytes(damage(entry.read_bytes()))
    assert study().tolist() == study().tolist() == [0.123] * 9
    assert len(calls) == 2


@pytest.mark.parametrize("name", ["cache", "cache/results"])
def test_a_file_in_the_place_of_the_cache_is_left_alone(counting, cc, name, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path / "cache"))
    (file := tmp_path / name).parent.mkdir(exist_ok=True)
    file.write_text("mine")
    assert counting[0](cc) == cc.values.sum()
    assert file.read_text() == "mine"


STUDY = """
from analysis.experiments.store import stored
study = stored(lambda size: print("computed") or bytes(size))
"""


@pytest.mark.parametrize(("mode", "first"), [(0o555, "1\n"), (0o000, "computed\n1\n")])
def test_a_read_only_cache_gives_what_it_can(mode, first, run_python, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path))
    run_python(f"{STUDY}study(1)")
    for path in sorted(tmp_path.rglob("*"), reverse=True):
        path.chmod(mode)
    printed = run_python(f"{STUDY}for size in (1, 2, 2): print(len(study(size)))")
    assert printed == first + "computed\n2\n" * 2


def test_a_full_cache_keeps_no_half_entry(run_python, tmp_path, monkeypatch):
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path))
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    assert run_python(f"{STUDY}{full}; print(len(study(9999)))") == "computed\n9999\n"
    assert {path.suffix for path in tmp_path.glob("results/*/*")} <= {".lock"}


def test_a_failure_of_the_study_itself_is_raised_and_not_tried_again():
    calls = []
    with pytest.raises(FileNotFoundError):
        store.stored(lambda: calls.append(1) or Path("absent").stat())()
    assert len(calls) == 1


def test_an_argument_with_no_stable_identity_is_refused(counting, cc):
    with pytest.raises(TypeError, match="function"):
        counting[0](cc, lambda: 1)
