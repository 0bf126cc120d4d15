"""The build command, on a book of two tiny chapters."""

import base64
import os
from pathlib import Path

import joblib
import nbformat
import numpy as np
import pytest
from filelock import FileLock

from radarxai.build import publish
from radarxai.build.chapters import in_step
from radarxai.settings import rdrd_path
from tests.rdrd_tree import made_up_files, write_zip
from tests.tiny_book import PAGE, Book, contents


@pytest.fixture
def book(tmp_path, monkeypatch):
    book = Book(tmp_path / "a book", monkeypatch)
    book.chapter("01_first", "import sys\nprint('ran at', profile)\nsys.stderr.write('bar' * 2);")
    book.chapter("02_second", "print('stored' + ' output')")
    return book


def test_refresh_then_build_one_page_then_fail(book, capfd):
    assert book.run("refresh") == 0
    assert in_step(book / "notebooks/part/01_first.py")
    before = contents(book / "notebooks") | contents(book / "book")
    capfd.readouterr()

    book.use("kernels")
    assert book.run("build --only first --profile smoke --out site") == 0
    first, second = (p.read_text("utf-8") for p in sorted(book.folder.glob("site/html/*/part/*")))
    assert "ran at smoke" in first and "barbar" not in first and "did not run" not in first
    assert "stored output" in second and "did not run this page" in second
    assert "barbar" in capfd.readouterr().err
    assert (book / "site/results/scorecard.csv").exists()
    assert before == contents(book / "notebooks") | contents(book / "book")

    built = contents(book / "site/html") | contents(book / "site/results")
    book.use("site")
    book.write("book/index.md", "# Welcome\n\n{doc}`nowhere`\n")
    book.write("notebooks/part/bare.py", "# %% [markdown]\n# # No header\n\n# %%\n1\n")
    book.list(*book.names, "bare")
    assert book.run("build --only first --out site") == 1  # a warning is an error
    message = capfd.readouterr().err
    assert "nowhere" in message and message.count("WARNING") == 1
    assert built == contents(book / "site/html") | contents(book / "site/results")

    book.use("kernels")
    book.chapter("02_second", "1 / 0")
    assert book.run("build --only second --out site") == 1
    assert built == contents(book / "site/html") | contents(book / "site/results")


def test_two_builds_do_not_share_an_output_folder(book, capsys):
    (book / "_build").mkdir()
    with FileLock(book / "_build" / ".radarxai.lock"):
        assert book.run("build") == 1
    assert "another build is writing" in capsys.readouterr().err


def test_a_failing_cell_is_named_and_the_next_build_keeps_a_reader_s_files(book, capsys):
    book.use("kernels")
    book.chapter("01_first", "ratio = 1 / 0")
    assert book.run("build --out proj") == 1
    message = capsys.readouterr().err
    cause = "ZeroDivisionError: division by zero"
    assert f"01_first.py failed in code cell 2:\n    ratio = 1 / 0\n{cause}" in message
    assert f"The run so far is in {book / 'proj/source'}" in message
    assert b"ZeroDivisionError" in (book / "proj/source/notebooks/part/01_first.ipynb").read_bytes()

    names = ("results/thesis.csv", "source/model.py", "html/cv")
    mine = [book.write(f"proj/{name}", "mine") for name in names]
    book.use()
    book.chapter("01_first", "1")
    for only in ("--only first", ""):
        assert book.run(f"build --out proj {only}") == 0
        assert [path.read_text() for path in mine] == ["mine"] * 3


def test_a_dead_kernel_is_named_with_its_cell(book, capsys):
    book.use("kernels")
    book.chapter("01_first", code := "import os; os._exit(1)")
    assert book.run("build") == 1
    message = capsys.readouterr().err
    assert f"01_first.py failed in code cell 2:\n    {code}\nthe kernel died" in message


def test_a_misspelt_parameter_is_an_error(book, capsys):
    book.chapter("01_first", parameters='profil = "laptop"')
    assert book.run("build") == 1
    assert "unknown parameters ['profil']" in capsys.readouterr().err


def test_a_chapter_needs_no_header(book):
    cells = (
        '# %% [markdown]\n# # Mine\n\n# %% tags=["parameters"]\nseed = 0\n\n# %%\nprint(-seed)\n'
    )
    book.write("notebooks/part/01_first.py", cells)
    assert book.run("build --only first --seed 7") == 0
    page = nbformat.read(book / "_build/source/notebooks/part/01_first.ipynb", 4)
    assert page.cells[-1].outputs[0].text == "-7\n"


def test_bad_data_and_names_stop_the_build_before_any_notebook(book, archive, capsys):
    book.use("helper")
    assert book.run("build --doppler-data", archive(iq=np.full((48, 64), np.nan + 0j))) == 1
    assert "tones.npz: 'iq' has NaN" in capsys.readouterr().err
    assert book.run("build --only third") == 1
    assert "choose from part, 01_first, 02_second" in capsys.readouterr().err
    assert not (book / "_build" / "source").exists()


def test_a_reader_s_folder_is_never_replaced(book, capsys):
    mine = book.write("mine/results/thesis.csv", "mine")
    assert book.run("build --out mine") == 1
    assert "no build made it" in capsys.readouterr().err
    assert mine.read_text() == "mine"


def test_a_given_file_in_the_build_folder_is_not_deleted(book, capsys):
    mine = book.write("_build/results/concept_sets.csv", "edited")
    assert book.run("build --concepts", mine) == 1
    assert "move this elsewhere" in capsys.readouterr().err and mine.read_text() == "edited"


def test_refresh_keeps_edits_made_in_the_notebook_alone(book, capsys):
    assert book.run("refresh") == 0
    source = book / "notebooks/part/01_first.py"
    notebook = nbformat.read(source.with_suffix(".ipynb"), 4)
    notebook.cells[-1].source += "\n# my answer"
    nbformat.write(notebook, source.with_suffix(".ipynb"))
    os.utime(source, (0, 0))
    assert not in_step(source)
    for command in ("refresh", "build"):
        assert book.run(command) == 1
        assert "01_first.ipynb has edits" in capsys.readouterr().err
    source.touch()  # now it looks like an edit of the source
    assert book.run("refresh --only first") == 0
    assert "my answer" in next(book.folder.glob("_build/replaced/*")).read_text()


def test_a_missing_source_and_a_broken_contents_file_are_named(book, capsys):
    (book / "notebooks/part/01_first.py").unlink()
    assert book.run("build") == 1 and "01_first.py is missing" in capsys.readouterr().err
    book.write("_toc.yml", "root: [")
    assert book.run("build") == 1 and "_toc.yml: " in capsys.readouterr().err


def test_a_relative_cache_stays_in_one_place_and_out_of_the_build(book, monkeypatch, capsys):
    book.chapter("01_first", "from radarxai.settings import Settings\nSettings().cache.mkdir()")
    monkeypatch.setenv("RADARXAI_CACHE", "store")
    assert book.run("build") == 0 and (book / "store").exists()
    monkeypatch.setenv("RADARXAI_CACHE", "_build/source/store")
    assert book.run("build") == 1 and "move this elsewhere" in capsys.readouterr().err


def test_a_broken_guard_stops_refresh_and_a_strict_build_but_not_a_reader(book, capsys):
    guards = "page.guard('it wins', 0.25, above=0.5)\npage.guard('it holds', 1, above=0.5)"
    book.chapter("01_first", PAGE, guards)
    how = "The text says that it wins. That takes a value above 0.5, and here it is 0.25."
    assert book.run("build --only first") == 0
    assert book.outputs("01_first").text == f"This run differs from the text. {how}"
    assert "differs from the text in 1 findings" in capsys.readouterr().out
    for command in ("refresh", "build --strict"):
        assert book.run(f"{command} --only first") == 1
        assert f"part/01_first: {how}" in capsys.readouterr().err
    assert not (book / "notebooks/part/01_first.ipynb").exists()


def test_a_page_that_needs_rdrd_is_stored_without_crops_and_shown_so_without_the_data(
    book, monkeypatch, capsys
):
    reader = """from radarxai import plots
from radarxai.rangedoppler import read_rdrd
from radarxai.settings import Settings
crops = read_rdrd(Settings(rdrd=rdrd).rdrd_data)"""
    cell = """maps = crops.maps[:{}]
fig, ax = plots.figure()
plots.mean_crop(ax, maps)
page.figure(fig, f"A mean of {{len(maps)}}.", alt="A strip")"""
    cells = [PAGE, reader, cell.format(1), cell.format(200)]
    parameters = 'profile = "laptop"\nseed = 0\nrdrd = None'
    book.chapter("01_first", *cells, needs=["rdrd"], parameters=parameters)
    # The made-up crops are not the whole data set, and the build's own check is spared them.
    monkeypatch.setattr(publish, "_check_data", lambda *_: [])
    assert book.run("refresh --only first") == 1
    assert "radarxai fetch rdrd" in capsys.readouterr().err

    def pictures(path):
        cells = nbformat.read(book / path, 4).cells[-2:]
        return ["image/png" in output.data for cell in cells for output in cell.outputs]

    rdrd_path().parent.mkdir(parents=True)
    write_zip(rdrd_path(), made_up_files(frames=6))
    assert book.run("refresh --only first") == 0  # it finds the fetched copy
    assert pictures("_build/source/notebooks/part/01_first.ipynb") == [True, False, True, False]
    assert pictures("notebooks/part/01_first.ipynb") == [False, False, True, False]
    stored = (book / "notebooks/part/01_first.ipynb").read_bytes()

    rdrd_path().unlink()
    book.use("site")
    assert book.run("refresh") == 0
    assert (book / "notebooks/part/01_first.ipynb").read_bytes() == stored
    html = (book / "_build/html/notebooks/part/01_first.html").read_text("utf-8")
    assert html.count('alt="A strip"') == 1 and "A mean of 102." in html
    assert "It needs a measured data set" in html and "does not pass on" in html
    ran = (book / "_build/html/notebooks/part/02_second.html").read_text("utf-8")
    assert "stored output" in ran and "did not run" not in ran and "did not run this page" in html


def test_refresh_saves_the_figure_of_a_cover_cell(book):
    draw = "from radarxai import plots\npage.figure(plots.figure()[0], 'Empty.', alt='Nothing')"
    source = book.chapter("01_first", PAGE, draw)
    source.write_text(source.read_text().replace(f"%%\n{draw}", f'%% tags=["cover"]\n{draw}'))
    (book / "book/_static").mkdir()
    assert book.run("refresh") == 0
    picture = nbformat.read(source.with_suffix(".ipynb"), 4).cells[-1].outputs[0].data["image/png"]
    assert (book / "book/_static/01_first.png").read_bytes() == base64.b64decode(picture)


@pytest.fixture
def plan(book, monkeypatch):
    """Build, and give the needs that the data were checked for and each round's queues."""
    run_queues = publish.run_queues
    checked = []
    rounds = []

    def noting(book, stage, queues, settings):
        if queues:
            rounds.append([[source.stem for source in queue] for queue in queues])
        run_queues(book, stage, queues, settings)

    def build(options=""):
        checked.clear()
        rounds.clear()
        assert book.run(f"build {options}") == 0
        return checked, rounds

    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(publish, "run_queues", noting)
    monkeypatch.setattr(
        publish, "_check_data", lambda _, needs: checked.extend(sorted(needs)) or []
    )
    return build


def test_needs_decide_the_queues_the_checks_and_what_runs_last(book, plan):
    book.list()
    book.chapter("summary", needs=["claims"])
    book.chapter("a", needs=["sequences", "concept sets"])
    book.chapter("b", needs=["recordings"])
    book.chapter("c", needs=["sequences"])
    book.chapter("d")
    everything = ["claims", "concept sets", "recordings", "sequences"]
    assert plan() == (everything, [[["a", "c"], ["b", "d"]], [["summary"]]])
    assert plan("--jobs 2") == (everything, [[["a", "b", "c", "d"]], [["summary"]]])
    assert plan("--only b") == (["claims", "recordings"], [[["b"]], [["summary"]]])
    assert plan("--only d") == ([], [[["d"]], [["summary"]]])


def test_the_text_of_a_chapter_decides_nothing(book, plan):
    book.list()
    book.chapter("scorecard")
    book.chapter("a", "'ConceptStudy( Discovery( .concept_sets Ledger( load_crops( needs: [rdrd]'")
    book.chapter("b", "'DopplerStudy( all_runs('")
    assert plan() == ([], [[["scorecard", "a", "b"]]])
    assert plan("--only a") == ([], [[["a"]]])


@pytest.mark.parametrize("needs", [["sequences", "lidar"], "lidar", [{"lidar": True}]])
def test_an_unknown_need_is_refused_by_name(book, capsys, needs):
    book.chapter("02_second", needs=needs)
    assert book.run("build") == 1
    message = capsys.readouterr().err
    assert str(Path("part/02_second.py")) in message and "lidar" in message
    assert not (book / "_build").exists()
