import hashlib
import json
import shutil
import signal

import pytest

from analysis.common.errors import DataError
from analysis.publishing.output import Output


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def publish(root, files, chapter=None):
    with Output(root, chapter).staging([]) as staged:
        write(staged, files)


def contents(root):
    files = (p for p in root.rglob("*") if p.is_file() and p.parent.name != ".hubble-gp")
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_a_rebuild_replaces_ours_and_keeps_theirs(tmp_path):
    publish(tmp_path, {"html/a": "1", "results/old/b": "1", "results/edited": "1"})
    theirs = {"html/CNAME": "x", "notes.txt": "x", "results/edited": "x"}
    write(tmp_path, theirs)
    publish(tmp_path, {"html/a": "2"})
    assert contents(tmp_path) == {"html/a": "2", **theirs}
    assert not (tmp_path / "results/old").exists()


@pytest.mark.parametrize(
    ("theirs", "why"),
    [("html/b/c", "not hubble-gp's"), ("html/b", "not hubble-gp's"), ("html/a", "edited")],
)
def test_a_file_in_the_way_stops_everything(tmp_path, theirs, why):
    publish(tmp_path, {"html/a": "1", "html/z": "1"})
    write(tmp_path, {theirs: "mine"})
    before = contents(tmp_path)
    with pytest.raises(DataError, match=f"{theirs} .*{why}"):
        publish(tmp_path, {"html/a": "2", "html/b/c": "2"})
    assert contents(tmp_path) == before


def test_a_link_is_neither_followed_nor_replaced(tmp_path):
    publish(tmp_path, {"html/a": "1"})
    (tmp_path / "html/a").rename(tmp_path / "kept")
    (tmp_path / "html/a").symlink_to(tmp_path / "kept")
    with pytest.raises(DataError, match="in the way"):
        publish(tmp_path, {"html/a": "2"})
    assert (tmp_path / "html/a").is_symlink()


def test_a_foreseen_clash_is_refused_before_any_work(tmp_path):
    write(tmp_path, {"notebooks/01.ipynb": "source"})
    with pytest.raises(DataError, match="in the way"):
        Output(tmp_path).staging(["notebooks/01.ipynb"]).__enter__()
    assert [path.name for path in tmp_path.iterdir()] == ["notebooks"]


def test_a_failure_changes_nothing(tmp_path):
    publish(tmp_path, {"html/a": "1"})
    with pytest.raises(KeyboardInterrupt), Output(tmp_path).staging([]) as staged:
        write(staged, {"html/a": "2"})
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"html/a": "1"}


def test_an_interruption_cannot_split_the_last_step(tmp_path, monkeypatch):
    move = shutil.move
    monkeypatch.setattr(shutil, "move", lambda *a: (move(*a), signal.raise_signal(signal.SIGINT)))
    publish(tmp_path, {"html/a": "1", "html/b": "1"})
    assert contents(tmp_path) == {"html/a": "1", "html/b": "1"}


def test_a_rerun_mends_a_last_step_that_broke_off(tmp_path, monkeypatch):
    publish(tmp_path, {"html/a": "1", "html/b": "1"})
    move = shutil.move
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shutil, "move", lambda *a: (move(*a), 1 / 0))
        publish(tmp_path, {"html/a": "2", "html/b": "2"})
    publish(tmp_path, {"html/a": "3", "html/b": "3"})
    assert contents(tmp_path) == {"html/a": "3", "html/b": "3"}


def test_chapters_share_a_folder(tmp_path):
    publish(tmp_path, {"results/01-a/x": "1", "results/01-a/y": "1"}, "01-a")
    publish(tmp_path, {"results/02-b/x": "1"}, "02-b")
    publish(tmp_path, {"results/01-a/x": "2"}, "01-a")
    assert contents(tmp_path) == {"results/01-a/x": "2", "results/02-b/x": "1"}


def run_of(name, results, *figures):
    """The files of a single run, as the command lays them out."""
    link = json.dumps(f'<a href="results/{results}/record.json">')
    own = [f"{top}results/{results}/{figure}" for top in ("", "html/") for figure in figures]
    files = dict.fromkeys([*own, f"html/{name}.html", "html/index.html", "html/book.css"], name)
    return files | {f"notebooks/{name}.ipynb": link}


def as_version_1(root, *runs):
    files = {name: text for run in runs for name, text in run.items()}
    digests = {name: [hashlib.sha256(text.encode()).hexdigest()] for name, text in files.items()}
    write(root, files | {".hubble-gp/manifest.json": json.dumps({"book": False, "files": digests})})


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("name", ["tables", "03", "html", "s"])
def test_a_name_inside_another_takes_none_of_its_files(tmp_path, name, released):
    first, second = run_of("03-tables", "03-tables", "a", "b"), run_of(name, name, "a")
    as_version_1(tmp_path, first) if released else publish(tmp_path, first, "03-tables")
    publish(tmp_path, second, name)
    publish(tmp_path, second, name)
    assert contents(tmp_path) == first | second


@pytest.mark.parametrize("released", [False, True])
def test_a_renamed_copy_leaves_nothing_stale(tmp_path, released):
    other, before = run_of("01-a", "01-a", "x"), run_of("mine", "02-b", "kept", "dropped")
    if released:
        as_version_1(tmp_path, other, before)
    else:
        publish(tmp_path, other, "01-a")
        publish(tmp_path, before, "mine")
    publish(tmp_path, after := run_of("mine", "mine", "kept"), "mine")
    assert contents(tmp_path) == other | after


def test_a_file_stays_while_any_run_needs_it(tmp_path):
    publish(tmp_path, {"html/shared.png": "1"}, "01-a")
    publish(tmp_path, {"html/shared.png": "1"}, "02-b")
    publish(tmp_path, {"html/a": "1"}, "01-a")
    assert "html/shared.png" in contents(tmp_path)
    publish(tmp_path, {"html/b": "1"}, "02-b")
    assert "html/shared.png" not in contents(tmp_path)


def test_the_book_replaces_its_chapters_and_keeps_other_notebooks(tmp_path):
    publish(tmp_path, run_of("01-a", "01-a", "old"), "01-a")
    publish(tmp_path, mine := run_of("mine", "mine", "x"), "mine")
    publish(tmp_path, book := run_of("01-a", "01-a", "new"))
    assert contents(tmp_path) == mine | book


@pytest.mark.parametrize("damage", ["", "{", "[]", '{"files": 3}', "\0\0"])
def test_a_damaged_manifest_is_named_and_nothing_is_lost(tmp_path, damage):
    publish(tmp_path, {"html/a": "1"})
    write(tmp_path, {".hubble-gp/manifest.json": damage})
    with pytest.raises(DataError, match=r"manifest\.json is damaged"):
        publish(tmp_path, {"html/a": "2"})
    publish(tmp_path, {"html/b": "2"})
    assert contents(tmp_path) == {"html/a": "1", "html/b": "2"}


def test_a_chapter_does_not_break_a_book(tmp_path):
    publish(tmp_path, {"html/index.html": "book"})
    with pytest.raises(DataError, match="holds the whole book"):
        publish(tmp_path, {"html/index.html": "chapter"}, "01-a")


def test_two_runs_do_not_share_a_folder(tmp_path):
    with Output(tmp_path).staging([]), pytest.raises(DataError, match="Another run"):
        publish(tmp_path, {"html/a": "1"})
