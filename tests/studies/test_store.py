import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import analysis as hg
from analysis.studies import store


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
    assert len(list(tmp_path.rglob("*.joblib"))) == 1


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
        "from analysis.studies.store import stored; [stored(lambda x: print(x))(x) for x in (2, 1)]"
    )
    runs = [code.replace("(2, 1)", "(1, 2)"), code]
    printed = [subprocess.check_output([sys.executable, "-c", run], text=True) for run in runs]
    assert printed == ["1\n2\n", ""]


def test_an_argument_with_no_stable_identity_is_refused(counting, cc):
    with pytest.raises(TypeError, match="function"):
        counting[0](cc, lambda: 1)
