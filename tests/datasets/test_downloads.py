"""Downloads, against a server on this machine."""

import dataclasses
import gc
import hashlib
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from analysis.common.errors import DataError
from analysis.datasets import UnavailableError, book_supernovae, describe, downloads, load
from analysis.datasets.catalogue import catalogue

NAME = "pantheon-binned"
FILES = {
    "table": b"z mb dmb\n0.1 19.0 0.3\n0.5 23.0 0.3\n1.0 24.8 0.3\n",
    "systematics": b"3\n" + b"0.01\n" * 9,
}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = FILES["table" if "lcparam" in self.path else "systematics"]
        fault = self.server.fault if len(self.server.asked) <= self.server.failures else None
        if fault == "silent":
            self.server.closing.wait()
        if fault in ("silent", "hung up"):
            return
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut short": body[:10], "altered": body[::-1]}.get(fault, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A publisher of made-up files in place of Pantheon's, and a machine that has none yet."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.fault, server.closing = [], None, threading.Event()
        server.failures, server.pauses = 99, []
        monkeypatch.setattr(time, "sleep", server.pauses.append)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        checksums = {part: hashlib.sha256(body).hexdigest() for part, body in FILES.items()}
        entry = dataclasses.replace(catalogue()[NAME], sha256=checksums)
        monkeypatch.setitem(catalogue(), NAME, entry)
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("HUBBLE_GP_DATA", str(tmp_path))
        monkeypatch.setenv("HUBBLE_GP_OFFLINE", "0")
        yield server
        server.closing.set()
        server.shutdown()
    gc.collect()  # a connection left open warns here, and not in some later test


def test_files_are_downloaded_once_by_commit_and_quietly(server, capfd):
    assert "downloaded on first use" in describe().split(NAME)[1].split("\n\n")[0]
    assert not server.asked
    assert load(NAME).covariance[0].tolist() == pytest.approx([0.1, 0.01, 0.01])
    assert book_supernovae().name == NAME
    release = "/dscolnic/Pantheon/7eb29dc87ba223b4ec8457cd3cccba1216c36fb7/Binned_data"
    assert server.asked == [f"{release}/lcparam_DS17f.txt", f"{release}/sys_DS17f.txt"]
    assert capfd.readouterr() == ("", "")
    assert "on this machine" in describe().split(NAME)[1].split("\n\n")[0]


def test_progress_is_shown_to_a_watcher(server, monkeypatch, capfd):
    monkeypatch.setattr(downloads, "watched", lambda: True)
    load(NAME)
    assert "100%" in capfd.readouterr().err


@pytest.mark.parametrize("fault", [404, 503, "cut short", "altered", "silent", "offline"])
def test_a_failure_leaves_no_file_and_says_what_to_put_where(server, fault, monkeypatch, tmp_path):
    server.fault = fault
    monkeypatch.setattr(downloads, "TIMEOUT", (3, 0.1) if fault == "silent" else (3, 10))
    monkeypatch.setenv("HUBBLE_GP_OFFLINE", "1" if fault == "offline" else "")
    with pytest.raises(UnavailableError) as caught:
        load(NAME)
    file = catalogue()[NAME].published["table"]
    assert f"{file.url} and put it in {file.cached.parent}" in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(server.asked) == {"offline": 0, 404: 1, "silent": 1}.get(fault, 3)
    assert book_supernovae().name == "union3"


@pytest.mark.parametrize("fault", [429, 500, 503, "hung up", "cut short", "altered"])
def test_a_passing_failure_does_not_cost_the_papers_supernovae(server, fault):
    server.fault, server.failures = fault, 2
    assert book_supernovae().name == NAME
    assert server.pauses == [1, 2]


def test_an_unreachable_publisher_is_not_waited_for(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(downloads, "HOST", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert book_supernovae().name == "union3"
    assert server.pauses == []


@pytest.mark.parametrize("cache", ["cache", "."])
def test_the_users_files_are_used_checked_and_never_replaced(server, tmp_path, monkeypatch, cache):
    (folder := tmp_path / "downloads").mkdir()
    monkeypatch.setenv("HUBBLE_GP_DATA", str(folder))
    monkeypatch.setenv("HUBBLE_GP_CACHE", str(tmp_path / cache))
    for part, file in catalogue()[NAME].published.items():
        (path := folder / file.name).write_bytes(FILES[part])
    assert len(load(NAME)) == 3
    path.write_text("edited")
    with pytest.raises(DataError, match=r"sys_DS17f\.txt is not the publisher's file"):
        book_supernovae()
    assert (path.read_text(), server.asked) == ("edited", [])


@pytest.mark.parametrize("content", [b"", b"damaged"])
def test_a_damaged_download_counts_as_absent(server, content, monkeypatch):
    load(NAME)
    cached = catalogue()[NAME].published["table"].cached
    cached.write_bytes(content)
    with monkeypatch.context() as patch:
        patch.setenv("HUBBLE_GP_OFFLINE", "1")
        assert book_supernovae().name == "union3"
        assert "not on this machine" in describe().split(NAME)[1].split("\n\n")[0]
        with pytest.raises(UnavailableError, match=r"lcparam_DS17f\.txt is damaged in the cache"):
            load(NAME)
    assert book_supernovae().name == NAME
    assert cached.read_bytes() == FILES["table"]


def fetch_twice(run_python, before=""):
    """The table's path and content, in a process of its own."""
    code = (
        "from analysis.datasets import downloads\n"
        f"downloads.HOST = {downloads.HOST!r}\n"
        f"file = downloads.{catalogue()[NAME].published['table']!r}\n"
        f"{before}\n"
        "try: print(file.fetch(), file.fetch().read_text(), sep='\\n', end='')\n"
        "except downloads.UnavailableError as error: print(error)"
    )
    return run_python(code).split("\n", 1)


@pytest.mark.parametrize("cache", ["a file", "read-only", "forbidden", "damaged and read-only"])
def test_a_download_does_without_a_cache_that_cannot_take_it(server, cache, run_python, tmp_path):
    cached = catalogue()[NAME].published["table"].cached
    if cache == "a file":
        (tmp_path / "cache").write_text("mine")
    else:
        cached.parent.mkdir(parents=True)
        if "damaged" in cache:
            cached.touch(0o444)
        cached.parent.chmod(0o000 if cache == "forbidden" else 0o555)
    path, content = fetch_twice(run_python)
    assert (content.encode(), len(server.asked)) == (FILES["table"], 1)
    assert not Path(path).parent.exists()


def test_with_every_disk_full_the_file_is_unavailable(server, run_python):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"
    assert fetch_twice(run_python, full)[0].startswith("lcparam_DS17f.txt could not be saved")


def test_a_plus_in_an_address_is_encoded():
    url = catalogue()["pantheon-plus"].published["covariance"].url
    assert url.endswith("/Pantheon%2B_Data/4_DISTANCES_AND_COVAR/Pantheon%2BSH0ES_STAT%2BSYS.cov")
