"""A whole class, as a course system hands it over, graded by one command."""

import copy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbgrader.api import Gradebook

from assignments.intake import student_of
from assignments.make_course import SOURCES, assignment
from tests.built.test_assignments import SEED, answers, call

NAME = "a1_signals"
UNWRAP = "    phase = np.unwrap(np.angle(echo))\n"


def filled(released, old="", new=""):
    notebook = nbformat.read(released, 4)
    solved = answers(assignment(SOURCES[0], SEED)[0])
    for key, cell in answers(notebook).items():
        cell.source = solved[key].source.replace(old, new)
    return notebook


def split(notebook):
    """As JupyterLab does it: both halves keep the metadata. A test is deleted too."""
    first = answers(notebook)["answer-scene"]
    second = copy.deepcopy(first)
    first.source, mark, rest = first.source.partition("wall_m =")
    second.source, second.id = mark + rest, "second-half"
    notebook.cells.insert(notebook.cells.index(first) + 1, second)
    notebook.cells = [c for c in notebook.cells if c.metadata.nbgrader.grade_id != "test-wall"]
    return notebook


def release(folder, name, seed):
    call(folder, "assignments.make_course", name, "--seed", str(seed))
    call(folder / name, "nbgrader", "generate_assignment", NAME)
    return folder / name / "release" / NAME / f"{NAME}.ipynb"


def grade(folder):
    command = [sys.executable, "-m", "assignments.grade", "course", "download", "--timeout", "8"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    table = pd.read_csv(max(folder.glob("course/marks/*.csv")), index_col=0, dtype={"note": str})
    return table.fillna({"note": ""}), done.stdout


def hand_in(folder, name, notebook):
    (path := folder / "download" / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notebook if isinstance(notebook, str) else nbformat.writes(notebook), "utf-8")


def mark_written(folder, student, score):
    with Gradebook(f"sqlite:///{folder / 'course' / 'gradebook.db'}") as book:
        found = book.find_grade("written-formats", NAME, NAME, student)
        found.manual_score, found.needs_manual_grade = score, False
        book.db.commit()


def test_a_class_of_ten(tmp_path):
    released = release(tmp_path, "course", SEED)
    wrong = filled(released, "np.angle(z), axis=1", "np.angle(z), axis=0")
    warning = f"    print('nearly done', file=__import__('sys').stderr)\n{UNWRAP}"
    endless = filled(released, "def polar_u(z, columns):", "def polar_u(*_):\n    while True: pass")
    for name, notebook in {
        "s01_11_assignsubmission_file/a1_signals (1).ipynb": filled(released, UNWRAP, warning),
        "s02_12_assignsubmission_file/a1_signals.ipynb": split(filled(released)),
        "s03_13_assignsubmission_file/Untitled3.ipynb": filled(released),
        "s04_14_assignsubmission_file/a1_signals.ipynb": endless,
        "s05_15_assignsubmission_file/a1_signals.ipynb": filled(release(tmp_path, "old", 1)),
        "s06_16_assignsubmission_file/a1_signals.ipynb": wrong,
        "s07_17_assignsubmission_file/a1_signals.ipynb": nbformat.read(released, 4),
        "s08_18_assignsubmission_file/a1_signals.ipynb": nbformat.writes(wrong)[:900],
        "s09_19_assignsubmission_file/a1_signals.pdf": "%PDF",
        "s10_20_assignsubmission_file/a1_signals.ipynb": filled(
            released, "bins = ", "__import__('os')._exit(1)\nbins = "
        ),
    }.items():
        hand_in(tmp_path, name, notebook)
    table, _ = grade(tmp_path)
    table.index = table.index.str[:3]
    assert table["status"].to_dict() == {
        **dict.fromkeys(["s01", "s02", "s03", "s04", "s05", "s06"], "to mark"),
        "s07": "marked",
        **dict.fromkeys(["s08", "s09", "s10"], "failed"),
    }
    assert table["automatic"].dropna().tolist() == [16, 16, 16, 13, 16, 13, 0]
    assert table["total"].dropna().to_dict() == {"s07": 0}
    notes = {"s04": "stopped", "s05": "another seed", "s08": "cannot be read", "s09": "no notebook"}
    for student, note in table["note"].items():
        assert (notes | {"s10": "kernel died"}).get(student, "") in note
        assert bool(note) == (student in [*notes, "s10"])

    feedback = (tmp_path / "course/feedback/s06_16" / NAME / f"{NAME}.html").read_text("utf-8")
    truth = assignment(SOURCES[0], SEED)[0].cells
    [wall] = [c.source for c in truth if c.metadata.nbgrader.grade_id == "test-wall"]
    assert "A test failed" in feedback and "13.0 / 20.0" in feedback
    for secret in ("HIDDEN", "_kept", wall.split("(")[2][:8]):
        assert secret not in feedback

    # One hands in again with better code, and one with another text. Both were marked already.
    for student in ("s01_11", "s03_13", "s06_16"):
        mark_written(tmp_path, student, 3)
    hand_in(tmp_path, "s06_16_assignsubmission_file/a1_signals (1).ipynb", filled(released))
    hand_in(
        tmp_path, "s03_13_assignsubmission_file/Untitled3.ipynb", filled(released, "13 mm", "?")
    )
    table, printed = grade(tmp_path)
    assert table["total"].dropna().to_dict() == {"s01_11": 19, "s06_16": 19, "s07_17": 0}
    assert table["status"]["s03_13"] == "to mark" and "latest of 2" in table["note"]["s06_16"]
    assert "of s01" not in printed and len(list(tmp_path.glob("course/earlier/*/*"))) == 2


def test_a_course_of_the_first_release_keeps_its_marks(tmp_path):
    archive = subprocess.run(["git", "archive", "7183ebe", "assignments"], capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the first release")
    (tmp_path / "first.tar").write_bytes(archive.stdout)
    shutil.unpack_archive(tmp_path / "first.tar", tmp_path / "first", filter="data")
    call(tmp_path / "first", "assignments.make_course", "../course", "--seed", str(SEED))
    call(tmp_path / "course", "nbgrader", "generate_assignment", NAME)
    notebook = filled(tmp_path / "course" / "release" / NAME / f"{NAME}.ipynb")
    hand_in(tmp_path, f"../course/submitted/s01/{NAME}/{NAME}.ipynb", notebook)
    call(tmp_path / "course", "nbgrader", "autograde", NAME)
    mark_written(tmp_path, "s01", 2)
    table, _ = grade(tmp_path)
    assert table[["total", "note"]].values.tolist() == [[18, ""]]
    assert "TRUTH" not in next(tmp_path.glob("course/feedback/*/*/*.html")).read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("Student One_123_assignsubmission_file_a1 (1).ipynb", "Student_One_123"),
        ("onestudent_LATE_123_98765_a1_signals-1.ipynb", "onestudent_123"),
        ("onestudent_123_98000_a1_signals.ipynb", "onestudent_123"),
        ("Week 1_s123_attempt_2027-01-02-10-00-00_a1_signals.ipynb", "s123"),
        ("s123_a1_signals (2).ipynb", "s123"),
        ("s[1]*/work/a.ipynb", "s_1"),
        ("a1_signals (1).ipynb", ""),
    ],
)
def test_whose_file_it_is(name, student):
    assert student_of(Path(name)) == student
