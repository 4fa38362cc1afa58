"""Downloads, against a server on this machine."""

import dataclasses
import gc
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
        body, fault = FILES["table" if "lcparam" in self.path else "systematics"], self.server.fault
        if fault == "silent":
            self.server.closing.wait()
            return
        self.send_response(404 if fault == "missing" else 200)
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


@pytest.mark.parametrize("fault", ["missing", "cut short", "silent", "offline"])
def test_a_failure_leaves_no_file_and_says_what_to_put_where(server, fault, monkeypatch, tmp_path):
    server.fault = fault
    monkeypatch.setattr(downloads, "TIMEOUT", (3, 0.1) if fault == "silent" else (3, 10))
    monkeypatch.setenv("HUBBLE_GP_OFFLINE", "1" if fault == "offline" else "")
    with pytest.raises(UnavailableError) as caught:
        load(NAME)
    file = catalogue()[NAME].published["table"]
    assert f"{file.url} and put it in {file.cached.parent}" in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert bool(server.asked) == (fault != "offline")
    assert book_supernovae().name == "union3"


def test_an_altered_download_is_an_error_and_not_kept(server, tmp_path):
    server.fault = "altered"
    with pytest.raises(DataError, match="wrong checksum"):
        book_supernovae()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("folder", [".", "cache/downloads"])
def test_local_files_are_used_checked_and_never_replaced(server, tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    for part, file in catalogue()[NAME].published.items():
        (path := tmp_path / folder / file.name).write_bytes(FILES[part])
    assert len(load(NAME)) == 3
    path.write_text("edited")
    with pytest.raises(DataError, match=r"sys_DS17f\.txt is not the publisher's file"):
        book_supernovae()
    assert (path.read_text(), server.asked) == ("edited", [])


def test_a_plus_in_an_address_is_encoded():
    url = catalogue()["pantheon-plus"].published["covariance"].url
    assert url.endswith("/Pantheon%2B_Data/4_DISTANCES_AND_COVAR/Pantheon%2BSH0ES_STAT%2BSYS.cov")
