"""From a wheel or a git address to a built primer and a reader's chapter, in a new environment."""

import csv
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import jupytext
import nbformat
import pytest
from bs4 import BeautifulSoup

from bootstrap.sources import pip_settings, uv_options, uv_variables
from radarxai.coursework.portable import portable

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "radarxai"
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture
def sources(monkeypatch):
    """Let uv find the packages where pip would."""
    pip = pip_settings(sys.executable)
    for name, value in uv_variables(pip).items():
        monkeypatch.setenv(name, value)
    return uv_options(pip)


def call(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_init_and_build(way, tmp_path, sources, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)  # only the installed package counts
    wanted = f"radarxai @ git+{ROOT.as_uri()}"
    if way == "wheel":
        call(ROOT, *UV, "build", *sources, "--out-dir", tmp_path / "dist")
        [wanted] = (tmp_path / "dist").glob("*.whl")
        with zipfile.ZipFile(wanted) as wheel:
            weights = [f"experiments/weights/{n}.safetensors" for n in ("detector", "autoencoder")]
            modules = [p.relative_to(PACKAGE).as_posix() for p in PACKAGE.glob("build/**/*.py")]
            assert "build/publish.py" in modules
            for name in weights + modules:
                assert wheel.read(f"radarxai/{name}") == (PACKAGE / name).read_bytes()
            for name in wheel.namelist():
                assert "assignments" not in name
                assert "/measured/" in name or not name.endswith(".ipynb")
                assert not re.search(b"BEGIN (SOLUTION|HIDDEN TESTS)", wheel.read(name))
    call(tmp_path, *UV, "venv", "--python", sys.executable, "env")
    options = ["--python", "env", "--constraint", ROOT / "constraints.txt", *sources]
    call(tmp_path, *UV, "pip", "install", *options, wanted)

    radarxai = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "radarxai"
    installed = snapshot(tmp_path / "env")
    call(tmp_path, radarxai, "init", "my book")
    call(tmp_path / "my book", radarxai, "build", "--only", "primer")
    pages = tmp_path / "my book/_build/html/notebooks"
    assert "wavelength 5.17 cm" in (pages / "primer/01_chirps.html").read_text(encoding="utf-8")
    assert "no figures or results yet" in (pages / "doppler/03_single.html").read_text(
        encoding="utf-8"
    )
    stored = (pages / "measured/03_cure.html").read_text(encoding="utf-8")
    assert "radarxai fetch rdrd" in re.sub("<.*?>", "", stored)
    assert "Data: measured: RDRD, laptop profile" in stored
    if way == "wheel":
        add_a_chapter(tmp_path / "my book", radarxai)
    assert snapshot(tmp_path / "env") == installed


def test_a_downloaded_notebook_installs_the_package_itself(tmp_path, sources, monkeypatch):
    """As on Colab, which we have not tried: there is a kernel and pip, and nothing else."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("RADARXAI_REPOSITORY", ROOT.as_uri())
    monkeypatch.setenv("RADARXAI_SITE", "https://example.org/book/")
    source = Path("notebooks/primer/01_chirps.py")
    notebook = portable(jupytext.read(ROOT / source), source)
    assert "](https://example.org/book/book/glossary.html)" in notebook.cells[0].source
    nbformat.write(notebook, tmp_path / "mine.ipynb")

    call(tmp_path, *UV, "venv", "--python", sys.executable, "env")
    options = ["--python", "env", "--constraint", ROOT / "constraints.txt", *sources]
    call(tmp_path, *UV, "pip", "install", *options, "pip", "ipykernel", "nbclient")
    monkeypatch.setenv("PIP_CONSTRAINT", (ROOT / "constraints.txt").as_uri())
    monkeypatch.setenv("PIP_NO_COMPILE", "1")
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "env" / "share" / "jupyter"))
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    call(tmp_path, programs / "jupyter-execute", "--inplace", "mine.ipynb")
    assert "✓ travel_m" in (tmp_path / "mine.ipynb").read_text(encoding="utf-8")
    assert list(tmp_path.glob("env/**/radarxai-*.dist-info"))


def snapshot(folder):
    """The size and time of every file but Python's own bytecode."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


def add_a_chapter(book, *radarxai):
    """Do as the manual says, and follow the new claim from the scorecard to its chapter."""
    manual = (book / "book/extending.md").read_text(encoding="utf-8")
    section = manual.split("\n## Add a chapter with a claim\n")[1]
    assert "notebooks/beyond/07_mine.py" in section
    chapter = re.search(r"(?ms)^```python\n(.*?)^```$", section)[1]
    (book / "notebooks/beyond/07_mine.py").write_text(chapter, encoding="utf-8")
    toc = (book / "_toc.yml").read_text(encoding="utf-8")
    toc = re.sub(r"( *- file: notebooks/beyond/)06_transfer\n", r"\g<0>\g<1>07_mine\n", toc)
    (book / "_toc.yml").write_text(toc, encoding="utf-8")
    call(book, *radarxai, "build", "--only", "07_mine")

    with open(book / "_build/results/scorecard.csv", encoding="utf-8", newline="") as file:
        [claim] = [row for row in csv.DictReader(file) if row["id"] == "my-first-claim"]
    assert claim["verdict"] in ("seen", "not seen", "inconclusive")
    pages = book / "_build/html/notebooks/beyond"
    card = BeautifulSoup((pages / "scorecard.html").read_bytes(), "html.parser")
    [link] = card.select('a[href$="#claim-my-first-claim"]')
    assert link.text == claim["claim"]
    result = link.find_parent("tr").select("td")[-1].text
    verdict, value = re.match(r"\S (\D+) (−?[\d.]+)", result).groups()
    assert verdict == claim["verdict"]
    assert float(value.replace("−", "-")) == pytest.approx(float(claim["ours"]), abs=6e-4)
    page = (pages / link["href"].partition("#")[0]).resolve()
    assert page == (pages / "07_mine.html").resolve()
    assert page.read_text(encoding="utf-8").count('id="claim-my-first-claim"') == 1
