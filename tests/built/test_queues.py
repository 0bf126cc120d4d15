"""Real kernels in their queues: what a build prints of them, and how they end."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress

import joblib
import psutil
import pytest

from radarxai.build import publish
from tests.tiny_book import Book

TWO_QUEUES = """
import sys, joblib
from concurrent.futures import ThreadPoolExecutor
from radarxai.build import publish
from radarxai.cli import main
joblib.cpu_count = lambda: 2
publish.ProcessPoolExecutor = ThreadPoolExecutor
publish._check_data = lambda *_: []
publish._make_site = lambda *_: None
sys.exit(main(["build"]))
"""
WAIT = """import pathlib, time
def wait_for(name):
    while not pathlib.Path(name).exists():
        time.sleep(0.05)
"""


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    return Book(tmp_path / "a book", monkeypatch)


def test_two_queues_run_at_once_and_a_failure_stops_both(book, monkeypatch, capsys):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(publish, "_check_data", lambda *_: [])
    book.use("queues", "kernels")
    meet = "pathlib.Path('{}').touch()\nwait_for('{}')"
    book.chapter("01_first", WAIT, meet.format("a", "b"), "time.sleep(3600)", needs=["sequences"])
    book.chapter("02_second", WAIT, meet.format("b", "a"), "1 / 0")
    assert book.run("build") == 1
    assert "02_second.py failed" in capsys.readouterr().err


def test_a_queue_that_is_done_takes_the_last_chapter_of_the_other(book, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(publish, "_check_data", lambda *_: [])
    book.use("queues", "kernels")
    book.chapter("01_first", "1", needs=["sequences"])
    wait = "for _ in range(1200):\n    time.sleep(0 if pathlib.Path('third').exists() else 0.05)"
    book.chapter("02_second", WAIT, wait, "assert pathlib.Path('third').exists()")
    book.chapter("03_third", WAIT, "pathlib.Path('third').touch()")
    assert book.run("build") == 0


def test_a_killed_build_leaves_no_kernel_and_no_worker(book):
    code = """import pathlib, time
from radarxai.runs.cache import cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import Settings
@cached("test")
def work(i):
    pathlib.Path(f"started {i}").touch()
    time.sleep(3600)
run_jobs([work.job(0), work.job(1)], Settings(), epochs=1)
"""
    book.chapter("01_first", code)
    build = psutil.Popen([sys.executable, "-m", "radarxai", "build", "--jobs", "2"])
    while len(list(book.folder.glob("_build/*/source/notebooks/part/started*"))) < 2:
        assert build.poll() is None
        time.sleep(0.1)
    family = build.children(recursive=True)
    build.kill()
    build.wait()
    assert len(family) >= 4  # a queue, its kernel and two workers
    for _ in range(600):
        if not (alive := [process for process in family if working(process)]):
            break
        time.sleep(0.1)
    for process in alive:
        process.kill()
    assert not alive


def working(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_off_a_terminal_bars_are_left_out_and_warnings_passed_on(book, capfd):
    bars = """import warnings
from tqdm import tqdm
for step in tqdm(range(3000), desc="plain", mininterval=0, miniters=1):
    if step == 1500:
        warnings.warn("mind the " + "gap")
"""
    forced = """for step in tqdm(range(2), desc="forced", disable=False, leave=False):
    for _ in tqdm(range(100), mininterval=0, miniters=1, disable=False, leave=False):
        pass
"""
    book.chapter("01_first", bars, forced)
    book.use("kernels")
    assert book.run("build") == 0
    out, err = capfd.readouterr()
    assert "running part/01_first" in out and "UserWarning: mind the gap" in err
    assert len((out + err).splitlines()) <= 6 and not re.search("[%\r\x1b]", out + err), out + err


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pty")
def test_on_a_terminal_one_line_shows_both_bars_and_spoils_no_other_line(book, tmp_path):
    import pty
    import termios

    code = """import sys
from tqdm import tqdm
print("{name} warns", file=sys.stderr)
with tqdm(desc="{name}", total=100, mininterval=0, miniters=1) as bar:
    bar.update({done})
    wait_for({signal!r})
"""
    for name, done, needs in [("left", 25, ["sequences"]), ("right", 75, [])]:
        cell = code.format(name=name, done=done, signal=str(tmp_path / name))
        book.chapter(name, WAIT, cell, needs=needs)

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    command = [sys.executable, "-c", TWO_QUEUES]
    build = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs)
    os.close(theirs)
    sent = bytearray()

    def watch(status):
        """Read until the last line is this one. The build draws that line again every second."""
        for _ in range(500):
            sent.extend(os.read(ours, 4096))
            if re.fullmatch(status, screen(sent)[-1]):
                return
        pytest.fail(f"no status line {status!r} in {screen(sent)}")

    try:
        watch(r"left left 25%, \S+ left \| right right 75%, \S+ left")
        (tmp_path / "left").touch()
        watch(r"right right 75%, \S+ left")
        (tmp_path / "right").touch()
        with suppress(OSError):  # as Linux tells of the end
            while chunk := os.read(ours, 4096):
                sent.extend(chunk)
        assert build.wait() == 0
    finally:
        build.kill()
        build.wait()
        os.close(ours)
    # Now and then, ZeroMQ says this straight to the terminal as a kernel shuts down.
    sent = re.sub(rb"Assertion failed: .*?signaler.cpp:\d+\)\r\n", b"", sent)
    lines = [re.sub(r"\d+ s$|\d\d:\d\d", "…", line) for line in screen(sent) if line]
    assert lines == [
        "running part/left",
        "running part/right",
        "left warns",
        "left 25%, … left",
        "  part/left took …",
        "right warns",
        "right 75%, … left",
        "  part/right took …",
        f"The book is at {book / '_build/html/index.html'}",
    ]


def screen(sent):
    """The lines that a terminal shows for these bytes, none of which may move the cursor up."""
    assert b"\x1b" not in sent
    lines = []
    for text in sent.decode(errors="replace").split("\n"):
        line = ""
        for part in text.split("\r"):
            line = part + line[len(part) :]
        lines.append(line.rstrip())
    return lines
