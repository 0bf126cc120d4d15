"""The chapters as a student runs them: with blank exercises, again, and out of order."""

import copy
from pathlib import Path

import jupytext
import pandas as pd
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_notebook

from radarxai.build.chapters import chapters, needs
from radarxai.coursework.student import student_version
from radarxai.experiments.doppler import DopplerStudy
from radarxai.experiments.doppler_tables import five_tables
from radarxai.results.statistics import tabulate
from radarxai.settings import Settings

ROOT = Path(__file__).parents[2]
SOURCES = [source for source in chapters(ROOT) if source.stem != "scorecard"]


def code(notebook, rdrd):
    cells = [copy.deepcopy(cell) for cell in notebook.cells if cell.cell_type == "code"]
    cells[0].source = cells[0].source.replace('profile = "laptop"', 'profile = "smoke"')
    cells[0].source = cells[0].source.replace("rdrd = None", f"rdrd = {rdrd!r}")
    return cells


def shown(cell):
    printed = "".join(output.text for output in cell.outputs if output.get("name") == "stdout")
    return printed, [output.data for output in cell.outputs if "data" in output]


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_it_runs_with_blank_exercises_and_gives_the_same_backwards(
    source, smoke, tmp_path, request
):
    """One kernel runs the student's version, the solutions, and then the chapter from its end."""
    chapter = jupytext.read(ROOT / source)
    rdrd = str(request.getfixturevalue("rdrd")) if "rdrd" in needs(ROOT / source) else None
    student = code(student_version(chapter), rdrd)
    known = {cell.source: cell for cell in student}
    solutions = [cell for cell in code(chapter, rdrd) if cell.source not in known]
    backwards = [cell for cell in code(chapter, rdrd) if cell.source in known][::-1]
    notebook = new_notebook()
    notebook.cells = student + solutions + backwards
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
    NotebookClient(notebook, kernel_name="python3").execute(cwd=str(tmp_path))

    for cell in student:
        assert ("not filled in" in shown(cell)[0]) == ("\ncheck(" in cell.source)
    assert [c.source[:200] for c in backwards if shown(c) != shown(known[c.source])] == []


def test_the_tables_command_gives_the_chapters_tables(smoke):
    study = DopplerStudy(Settings(profile="smoke"))
    for number, table in enumerate(map(tabulate, five_tables(study, by_group=False)), 1):
        theirs = pd.read_csv(smoke / "results" / f"doppler_table{number}.csv")
        theirs = theirs.rename(columns={"repeated by": "row", "errors of": "column"})
        columns = ["ours"] if number == 3 else ["ours", "low", "high"]
        ours, theirs = (t.set_index(["row", "column"])[columns] for t in (table, theirs))
        pd.testing.assert_frame_equal(ours.loc[theirs.index], theirs, atol=1e-4)
