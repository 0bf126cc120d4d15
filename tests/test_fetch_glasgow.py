"""`radarxai fetch glasgow`, against a server on loopback."""

import hashlib
import io
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import py7zr
import pytest

from radarxai.build.fetch import glasgow
from radarxai.cli import main
from radarxai.doppler import load_recordings, write_dat
from radarxai.doppler.radar import Radar
from radarxai.experiments.doppler import DopplerStudy
from radarxai.settings import Settings
from tests.studies import stored


def seven_zip(add):
    with py7zr.SevenZipFile(packed := io.BytesIO(), "w") as archive:
        add(archive)
    return packed.getvalue()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    (campaign := tmp_path_factory.mktemp("original") / "1 December 2017 Dataset").mkdir()
    for i, samples in enumerate(np.random.default_rng(0).integers(4000, size=(8, 40, 128))):
        k = 1 + i % 2
        write_dat(campaign / f"{k}P0{i}A0{k}R01.dat", samples + 0j, radar=Radar())
    return campaign


@pytest.fixture
def server(original, tmp_path, monkeypatch):
    """Serves `.body`, less its last `.cut` bytes. `.fetch()` runs the command."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(
        cut=0, status=200, gets=0, ranges=True, sent=[], out=tmp_path / "data" / "glasgow"
    )
    state.body = seven_zip(lambda archive: archive.writeall(original, original.name))

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(state.status)
            self.send_header("Content-Length", str(len(state.body)))
            self.end_headers()

        def do_GET(self):
            state.gets += 1
            start = int(self.headers["Range"][6:-1]) if state.ranges else 0
            self.send_response(206 if start and state.status == 200 else state.status)
            self.send_header("Content-Length", str(len(state.body) - start))
            self.end_headers()
            state.sent.append(len(state.body) - start)
            self.wfile.write(state.body[start : len(state.body) - state.cut])

    def run(sha256=None):
        sha256 = sha256 or hashlib.sha256(state.body).hexdigest().upper()
        url = f"http://127.0.0.1:{http.server_port}/Dataset_848.7z"
        return main(["fetch", "glasgow", "--url", url, "--sha256", sha256, f"--out={state.out}"])

    state.fetch = run
    state.left = lambda: [
        p for p in state.out.parent.rglob("*") if p.is_file() and p.name != "lock"
    ]
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield state
        http.shutdown()


def test_it_downloads_once_and_prepares_once(server, original, capsys):
    assert server.fetch() == 0
    printed = capsys.readouterr()
    assert "8 recordings are ready" in printed.out and "100%" in printed.err
    assert [path.name for path in server.out.iterdir()] == ["Dataset_848"]

    read = stored("recordings")
    assert server.fetch() == 0 and server.gets == 1
    recordings = DopplerStudy(Settings(profile="smoke", doppler_data=server.out)).recordings
    assert len(read) == 1 and stored("recordings") == read
    np.testing.assert_equal(recordings.data, load_recordings(original, all_bins=True).data)
    assert recordings.group[0] == "c1p00"


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_transfer_goes_on_where_it_stopped(server, ranges, capsys, monkeypatch):
    monkeypatch.setattr(glasgow, "BLOCK", 100)
    server.cut, server.ranges = 1000, ranges
    assert server.fetch() == 1 and "the download failed" in capsys.readouterr().err
    server.cut = 0
    assert server.fetch() == 0
    assert server.sent[-1] in (range(1000, 1100) if ranges else [len(server.body)])


def test_a_missing_page_leaves_nothing(server, capsys, monkeypatch):
    monkeypatch.setattr(glasgow, "PACKED", 1)
    server.status = 404
    assert server.fetch() == 1 and "the download failed" in capsys.readouterr().err
    assert not server.left()


def test_a_deleted_file_comes_back_and_a_changed_one_stays(server):
    assert server.fetch() == 0
    deleted, changed, *_ = sorted(server.out.rglob("*.dat"))
    was = deleted.read_bytes()
    deleted.unlink()
    changed.write_bytes(mine := changed.read_bytes() + b"\n")
    assert server.fetch() == 0
    assert deleted.read_bytes() == was and changed.read_bytes() == mine


def test_a_wrong_checksum(server, capsys):
    assert server.fetch("0" * 64) == 1 and "checksum is not 000" in capsys.readouterr().err
    assert not server.left()
    assert server.fetch("../x") == 1 and "64 hexadecimal digits" in capsys.readouterr().err


def test_space_is_checked_before_the_download_and_before_unpacking(server, capsys, monkeypatch):
    free = iter([len(server.body), 10**9, 1000, 10**9])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(free)))
    assert server.fetch() == 1 and server.gets == 0
    assert "downloading and unpacking takes" in capsys.readouterr().err
    assert server.fetch() == 1 and ": unpacking takes" in capsys.readouterr().err
    assert server.fetch() == 0 and server.gets == 1  # the checked download was kept


@pytest.mark.parametrize(
    "name", ["../escaped", "a/../../escaped", "..\\escaped", "C:escaped", None]
)
def test_a_member_that_would_escape_is_refused(server, name, tmp_path, capsys):
    def add(archive):
        archive.writestr("first", "harmless")
        archive.writestr("second", "renamed")
        archive.header.files_info.files[-1]["filename"] = name or str(tmp_path / "escaped")

    server.body = seven_zip(add)
    assert server.fetch() == 1 and "outside the folder" in capsys.readouterr().err
    assert not [*tmp_path.rglob("*escaped"), *tmp_path.rglob("harmless")]


def test_a_link_a_huge_archive_and_a_web_page_are_refused(server, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(glasgow, "MAX_UNPACKED", 1000)
    assert server.fetch() == 1 and "more than the limit" in capsys.readouterr().err
    (tmp_path / "link").symlink_to(tmp_path)
    server.body = seven_zip(lambda archive: archive.write(tmp_path / "link", "link"))
    assert server.fetch() == 1 and "is a link" in capsys.readouterr().err
    server.body = b"<html>Please log in to go on. Thank you.</html>"
    assert server.fetch() == 1 and "not a 7z archive" in capsys.readouterr().err
    assert not list(server.out.rglob("*.dat"))


def test_a_reader_s_folder_is_left_alone(server, capsys):
    server.out.mkdir(parents=True)
    (mine := server.out / "notes.txt").write_text("mine")
    assert server.fetch() == 1 and "holds other files" in capsys.readouterr().err
    assert server.gets == 0 and server.left() == [mine]
