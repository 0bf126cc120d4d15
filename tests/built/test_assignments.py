"""Each assignment through nbgrader, by the commands of the teaching page."""

import copy
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from assignments.make_course import SOURCES, assignment

ROOT = Path(__file__).parents[2]
SEED = 2027
# What a partly wrong submission has in place of the solution, and the marks that this costs.
SLIPS = {
    "a1_signals": ("np.angle(z), axis=1", "np.angle(z), axis=0", 3),
    "a2_evaluation": ("2 * sum(", "sum(", 3),
    "a3_tcav": ("return np.mean(found >= found[0])", "return np.mean(found > found[0])", 4),
    "a4_discovery": ("return -2 * np.einsum", "return 2 * np.einsum", 3),
    "a5_shortcut": ("x[classify(x) != target]", "x", 4),
}
AUTOMATIC, WRITTEN = 16, 4


def call(folder, *command):
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


def answers(notebook):
    cells = [cell for cell in notebook.cells if cell.metadata.nbgrader.solution]
    return {cell.metadata.nbgrader.grade_id: cell for cell in cells}


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_release_collect_and_grade(source, tmp_path):
    name, course = source.stem, tmp_path / "my course"
    call(tmp_path, "assignments.make_course", "my course", "--seed", str(SEED))
    call(course, "nbgrader", "generate_assignment", name)
    released = course / "release" / name / f"{name}.ipynb"
    text, solved = released.read_text(encoding="utf-8"), answers(assignment(source, SEED)[0])
    assert not re.search(rf"### BEGIN|\(1 mark\)|TRUTH|def make|{SEED}", text)
    assert (released.parent / "data.npz").exists()
    for key, cell in answers(nbformat.read(released, 4)).items():
        assert "YOUR" in cell.source and len(cell.source) < len(solved[key].source)

    right, wrong, lost = SLIPS[name]
    assert sum(cell.source.count(right) for cell in solved.values()) == 1
    for student in ("right", "empty", "partly"):
        notebook = nbformat.read(released, 4)
        for key, cell in answers(notebook).items() if student != "empty" else ():
            cell.source = solved[key].source.replace(right, wrong if student == "partly" else right)
        (folder := course / "submitted" / student / name).mkdir(parents=True)
        nbformat.write(notebook, folder / released.name)
        if student == "right":  # it must not stop those who come after it
            notebook.cells.append(copy.deepcopy(next(iter(answers(notebook).values()))))
            notebook.cells[-1].id = "a-copy"
            nbformat.write(notebook, folder / released.name)
    call(course, "nbgrader", "autograde", name)
    call(course, "nbgrader", "export")
    grades = pd.read_csv(course / "grades.csv", index_col="student_id")
    assert grades["score"].to_dict() == {"right": AUTOMATIC, "empty": 0, "partly": AUTOMATIC - lost}
    assert set(grades["max_score"]) == {AUTOMATIC + WRITTEN}


def test_the_exchange_carries_an_assignment_there_and_back(tmp_path):
    name, course = SOURCES[0].stem, tmp_path / "course"
    call(tmp_path, "assignments.make_course", "course", "--seed", "1")
    for step in ("generate_assignment", "release_assignment"):
        call(course, "nbgrader", step, name)
    (home := tmp_path / "student").mkdir()
    shared = [f"--Exchange.root={course / 'exchange'}", f"--Exchange.cache={home / 'sent'}"]
    for step in ("fetch_assignment", "submit"):
        call(home, "nbgrader", step, name, "--course", "radarxai", *shared)
    call(course, "nbgrader", "collect", name)
    assert len(list(course.glob(f"submitted/*/{name}/{name}.ipynb"))) == 1
    shutil.rmtree(course / "exchange")
    with pytest.raises(AssertionError, match="may hold submissions"):
        call(tmp_path, "assignments.make_course", "course", "--seed", "2")
    with pytest.raises(AssertionError, match=r"^\S+ cannot be made"):
        call(tmp_path, "assignments.make_course", "course/marking.py/inner", "--seed", "2")
    assert os.name == "nt" or course.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_another_seed_s_numbers_fail(source, tmp_path, monkeypatch):
    """Last year's functions still pass. What they gave last year does not."""
    monkeypatch.chdir(tmp_path)
    (old, data), (new, _), scope, failed = assignment(source, 0), assignment(source, SEED), {}, []
    np.savez("data.npz", **data)
    for cell in (cell for cell in old.cells if cell.cell_type == "code"):
        exec(cell.source, scope)
    for cell in (cell for cell in new.cells if cell.metadata.nbgrader.grade_id.startswith("test")):
        try:
            exec(cell.source, scope)
        except AssertionError:
            failed.append(cell.metadata.nbgrader.points)
    assert 2 <= sum(failed) <= 9
