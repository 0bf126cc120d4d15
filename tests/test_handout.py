"""`radarxai init` and `radarxai exercises`."""

import re
from pathlib import Path

import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter

from radarxai import plots
from radarxai.build.chapters import chapters, in_step
from radarxai.build.website import buttons
from radarxai.cli import main

ROOT = Path(__file__).parents[1]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_init_copies_every_source_and_only_the_outputs_that_need_a_download(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    assert chapters(tmp_path) == chapters(ROOT)
    for source in chapters(tmp_path):
        assert in_step(tmp_path / source)
        cells = nbformat.read(tmp_path / source.with_suffix(".ipynb"), 4).cells
        assert any(cell.get("outputs") for cell in cells) == (source.parent.name == "measured")
    assert not any(b"BEGIN SOLUTION" in content for content in contents(tmp_path).values())


def test_init_changes_no_file_and_masks_no_notebook(tmp_path, capsys):
    mine = ["_toc.yml", "notebooks/primer/01_chirps.ipynb", "notebooks/doppler/02_formats.py"]
    for name in mine:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert "3 were there already" in capsys.readouterr().out
    assert [(tmp_path / name).read_text() for name in mine] == ["mine"] * 3
    assert not (tmp_path / "notebooks/primer/01_chirps.py").exists()  # JupyterLab would prefer it
    before = contents(tmp_path)
    assert main(["init", str(tmp_path)]) == 0 and contents(tmp_path) == before


def test_exercises_keeps_a_student_s_answers(tmp_path):
    command = ["exercises", "--book", str(ROOT), "--out", str(tmp_path)]
    assert main(command) == 0
    assert len(contents(tmp_path)) == len(chapters(ROOT)) - 1  # the scorecard has none
    (tmp_path / "primer/01_chirps.ipynb").write_text("my answers")
    assert main(command) == 0
    assert (tmp_path / "primer/01_chirps.ipynb").read_text() == "my answers"


@pytest.mark.parametrize("out", ["book/exercises", "elsewhere"])
def test_every_link_in_the_exercises_leads_to_a_file(tmp_path, out):
    assert main(["init", str(tmp_path / "book")]) == 0
    assert main(["exercises", "--book", str(tmp_path / "book"), "--out", str(tmp_path / out)]) == 0
    targets = set()
    for path in (tmp_path / out).glob("*/*.ipynb"):
        text = "".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "markdown")
        targets |= {path.parent / to for to in re.findall(r"\]\((?!http|#)([^)#]+)", text)}
    assert len(targets) > 30 and [path for path in targets if not path.is_file()] == []
    assert any(path.suffix == ".md" for path in targets) == (out != "elsewhere")


def test_the_buttons_lead_to_the_book_s_own_repository(monkeypatch):
    monkeypatch.delenv("RADARXAI_REPOSITORY", raising=False)
    assert buttons("notebooks/a/b") == ""
    monkeypatch.setenv("RADARXAI_REPOSITORY", "https://github.com/example/book.git")
    assert re.findall('href="(.*?)"', buttons("notebooks/a/b")) == [
        "https://colab.research.google.com/github/example/book/blob/colab/notebooks/a/b_exercises.ipynb",
        "https://mybinder.org/v2/gh/example/book/HEAD?urlpath=lab/tree/notebooks/a/b.ipynb",
    ]


def test_a_bare_figure_shows_as_a_picture():
    shown, _ = DisplayFormatter().format(plots.figure()[0])
    assert "image/png" in shown


def test_init_never_pairs_two_files_of_the_reader_s(tmp_path, capsys):
    (tmp_path / "notebooks").mkdir()
    for name in ("analysis.py", "analysis.ipynb"):
        (tmp_path / "notebooks" / name).write_text(name)
    assert main(["init", str(tmp_path)]) == 1
    assert "analysis.py" in capsys.readouterr().err and len(contents(tmp_path)) == 2
