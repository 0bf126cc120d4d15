"""`radarxai fetch rdrd`, with the real kagglehub against a server on loopback.

The server follows kagglehub's `DatasetHttpResolver` and kagglesdk's `KaggleHttpClient`: one POST
asks for the current version, and a second is redirected to the zip, which comes with its MD5.
"""

import base64
import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from kagglesdk import kaggle_env
from rdrd_tree import doubled, made_up_files, write_tree, write_zip

from radarxai import settings
from radarxai.build.fetch import rdrd
from radarxai.cli import main
from radarxai.rangedoppler import contents, read_rdrd
from radarxai.settings import Settings, rdrd_path

FILES = made_up_files()
ONE = "Drones/13-48/002.csv"
WRONG = {
    "9 drone crops; RDRD has 10": {name: FILES[name] for name in FILES if name != ONE},
    "other names or values": FILES | {ONE: FILES["Drones/13-48/001.csv"]},
    "cut off": FILES | {ONE: FILES[ONE][:999]},
}
SERVICE = "/v1/datasets.DatasetApiService"


class Kaggle(BaseHTTPRequestHandler):
    def do_POST(self):
        state = self.server.state
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        state.asked.append((self.path, asked))
        if state.silent:
            self.rfile.read()  # until the client gives up
        elif self.path == f"{SERVICE}/GetDataset":
            self.answer(state.status, state.version, {"Content-Type": "application/json"})
        else:
            self.answer(302, b"", {"Location": f"{state.url}/archive.zip"})

    def do_GET(self):
        state = self.server.state
        state.downloads += 1
        md5 = state.md5 or base64.b64encode(hashlib.md5(state.zip).digest()).decode()
        headers = {"Content-Length": len(state.zip), "x-goog-hash": f"md5={md5}"}
        self.answer(200, state.zip[: len(state.zip) - state.cut], headers)

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def kaggle(tmp_path, monkeypatch):
    """Stands in for Kaggle in every test. The client sees no login, no proxy and no other host."""
    for name in list(os.environ):
        if name.startswith(("KAGGLE", "TBE_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "KAGGLE_CONFIG_DIR", "KAGGLEHUB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(settings, "user_data_path", lambda name: tmp_path / "home" / name)

    state = SimpleNamespace(status=200, cut=0, md5=None, silent=False, downloads=0, asked=[])
    state.version = b'{"currentVersionNumber": 3}'
    state.zip = write_zip(tmp_path / "served.zip", doubled(FILES)).read_bytes()
    state.left = lambda: [
        path for path in tmp_path.glob("home/**/*") if path.is_file() and "lock" not in path.name
    ]
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"the client tried to reach {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    with ThreadingHTTPServer(("127.0.0.1", 0), Kaggle) as server:
        server.state = state
        state.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.PROD, state.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield state
        server.shutdown()


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A reader's zip of the made-up crops, which `fetch` now takes for the real ones."""
    path = write_zip(tmp_path / "mine.zip", doubled(FILES))
    monkeypatch.setattr(contents, "COUNTS", {"car": 12, "drone": 10, "person": 12})
    monkeypatch.setattr(contents, "DIGEST", contents.digest(read_rdrd(path)))
    return path


def fetch(*options):
    return main(["fetch", "rdrd", *map(str, options)])


def fetched_rdrd():
    return Settings().rdrd_data


def assert_fetched(kaggle):
    assert kaggle.left() == [fetched_rdrd()]
    assert contents.digest(read_rdrd(fetched_rdrd())) == contents.DIGEST


def assert_download_failed(kaggle, capsys, cause):
    message = capsys.readouterr().err.splitlines()[-1]  # below the progress bar
    assert message.startswith("radarxai: the download failed")
    assert cause in message and "--from FILE" in message
    assert fetched_rdrd() is None and not kaggle.left()


def test_it_downloads_once(kaggle, mine, capsys):
    assert fetched_rdrd() is None
    assert fetch() == 0 and "RDRD is ready" in capsys.readouterr().out
    assert_fetched(kaggle)
    assert fetch() == 0 and "already there" in capsys.readouterr().out
    handle = {"ownerSlug": "iroldan", "datasetSlug": "real-doppler-raddar-database"}
    assert kaggle.asked == [
        (f"{SERVICE}/GetDataset", handle),
        (f"{SERVICE}/DownloadDataset", handle | {"datasetVersionNumber": 3}),
    ]
    assert kaggle.downloads == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 403}, "403"),
        ({"status": 404}, "404"),
        ({"status": 503}, "503"),
        ({"version": b"<html>Please log in</html>"}, "Expecting value"),
        ({"cut": 100}, "IncompleteRead"),
        ({"md5": "AAAA"}, "MD5"),
        ({"zip": b"<html>Please log in</html>"}, "Unsupported archive"),
        ({"silent": True}, "timed out"),
    ],
)
def test_a_failed_download_leaves_nothing(kaggle, mine, fault, cause, capsys, monkeypatch):
    healthy = vars(kaggle).copy()
    vars(kaggle).update(fault)
    with monkeypatch.context() as impatient:
        impatient.setattr(rdrd, "TIMEOUT_S", 0.2 if kaggle.silent else 60)
        assert fetch() == 1
    assert_download_failed(kaggle, capsys, cause)
    vars(kaggle).update(healthy)
    assert fetch() == 0
    assert_fetched(kaggle)


def test_no_connection(kaggle, capsys, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        monkeypatch.setitem(kaggle_env._env_to_endpoint, kaggle_env.KaggleEnv.PROD, url)
        assert fetch() == 1
    assert_download_failed(kaggle, capsys, "127.0.0.1")


@pytest.mark.parametrize("cause", WRONG)
def test_other_contents_are_refused(kaggle, mine, cause, capsys):
    kaggle.zip = write_zip(mine, WRONG[cause]).read_bytes()
    assert fetch() == 1
    assert_download_failed(kaggle, capsys, cause)
    assert fetch("--from", mine) == 1
    message = capsys.readouterr().err
    assert cause in message and str(mine) in message
    assert not kaggle.left() and mine.read_bytes() == kaggle.zip


def test_from_a_zip(kaggle, mine):
    before = mine.read_bytes(), mine.stat().st_mtime_ns
    assert fetch("--from", mine) == 0 and not kaggle.asked
    assert (mine.read_bytes(), mine.stat().st_mtime_ns) == before
    mine.unlink()
    assert_fetched(kaggle)


def test_from_a_folder_with_other_line_ends_and_other_files(kaggle, mine, tmp_path):
    files = {name.lower(): content.replace(b"\n", b"\r\n") for name, content in FILES.items()}
    files["diary.txt"] = b"mine"
    folder = write_tree(tmp_path / "unpacked", files)
    assert fetch("--from", folder) == 0 and not kaggle.asked
    assert_fetched(kaggle)
    assert {name: (folder / name).read_bytes() for name in files} == files
    with zipfile.ZipFile(fetched_rdrd()) as archive:
        assert archive.namelist() == list(FILES)


@pytest.mark.parametrize("damage", [Path.touch, lambda path: write_zip(path, {ONE: FILES[ONE]})])
@pytest.mark.parametrize("download", [True, False])
def test_a_damaged_copy_is_replaced(kaggle, mine, damage, download, capsys):
    rdrd_path().parent.mkdir(parents=True)
    damage(rdrd_path())
    assert (fetch() if download else fetch("--from", mine)) == 0
    assert "Replacing a damaged copy" in capsys.readouterr().out
    assert_fetched(kaggle)


def test_a_damaged_copy_goes_even_if_the_download_fails(kaggle, mine):
    assert fetch() == 0
    rdrd_path().write_bytes(b"damaged")
    assert fetch("--from", rdrd_path()) == 1 and rdrd_path().exists()  # here it is the reader's
    kaggle.status = 503
    assert fetch() == 1 and fetched_rdrd() is None


def test_a_wrong_file_leaves_a_good_copy_alone(kaggle, mine):
    assert fetch("--from", mine) == 0
    assert fetch("--from", rdrd_path()) == 0
    assert fetch("--from", write_zip(mine, WRONG["cut off"])) == 1
    assert_fetched(kaggle)


def test_an_interrupted_fetch_leaves_nothing(kaggle, mine, monkeypatch):
    def interrupted(source, packed):
        packed.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(rdrd, "_pack", interrupted)
    assert fetch() == 130 and not kaggle.left()


def test_what_a_killed_fetch_left_is_cleared(kaggle, mine):
    write_tree(rdrd_path().with_name(".rdrd-fetch") / "download", WRONG["cut off"])
    assert fetched_rdrd() is None and fetch() == 0
    assert_fetched(kaggle)


def test_one_fetch_at_a_time(kaggle, mine, capsys):
    rdrd_path().parent.mkdir(parents=True)
    with FileLock(rdrd_path().with_name(".rdrd-lock")):
        assert fetch() == 1
    assert "another fetch" in capsys.readouterr().err and not kaggle.asked


@pytest.mark.parametrize(
    ("name", "option"),
    [("rdrd", "--out"), ("rdrd", "--url"), ("rdrd", "--sha256"), ("glasgow", "--from")],
)
def test_the_other_data_set_s_options_are_refused(kaggle, name, option, capsys):
    assert main(["fetch", name, option, "value"]) == 1
    assert f"{option} is for" in capsys.readouterr().err and not kaggle.asked


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_DATA_HOME is Linux's")
def test_finding_the_copy_is_light_and_follows_the_environment(tmp_path):
    copy = write_tree(tmp_path, {"radarxai/rdrd.zip": b""}) / "radarxai" / "rdrd.zip"
    code = (
        "import os, sys; from radarxai.settings import Settings; "
        "os.environ['XDG_DATA_HOME'] = sys.argv[1]; "
        "print(Settings().rdrd_data, {'torch', 'kagglehub'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code, tmp_path]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[1], encoding="utf-8")
    assert printed == f"{copy} set()\n"


def test_the_real_zip_passes_the_check(kaggle, measured):
    assert fetch("--from", measured / "rdrd" / "real-doppler-raddar-database.zip") == 0
    assert kaggle.left() == [fetched_rdrd()]
