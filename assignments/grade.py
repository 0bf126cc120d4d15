"""Grade what is new or changed in a course, and write its feedback and a table of marks.

This runs the students' code with your rights.
"""

import argparse
import hashlib
import logging
import multiprocessing
import os
import re
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateFeedback
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.config.loader import load_pyconfig_files

from assignments.intake import Handed, read, take_in
from assignments.marking import configure, name_of
from radarxai.results.folder import write_csv

GRADED = ".graded"  # beside a graded notebook: the checksum of the file that was handed in
FAILED = "failed"
COLUMNS = ["student", "assignment", "status", "automatic", "written", "total", "out_of", "note"]


class Submission:
    """One student's notebook for one assignment, in the course that is the current folder."""

    def __init__(self, student: str, assignment: str, timeout: int) -> None:
        self.student = student
        self.assignment = assignment
        self.timeout = timeout
        self.handed = Path("submitted", student, assignment, f"{assignment}.ipynb")
        self.graded = Path("autograded", student, assignment, f"{assignment}.ipynb")

    def grade(self) -> str:
        """Run it, unless this very file has been graded. Returns why it failed, if it did."""
        checksum = hashlib.sha256(self.handed.read_bytes()).hexdigest()
        record = self.graded.with_name(GRADED)
        if record.exists() and record.read_text(encoding="utf-8") == checksum:
            return ""
        print(f"grading {self.assignment} of {self.student}", flush=True)
        before = self._written()
        marked = {name for name, (_, _, open_) in self._grades().items() if not open_}
        worker = multiprocessing.Process(target=self._convert, args=[Autograde])
        worker.start()
        try:
            worker.join(10 * self.timeout)
            if worker.is_alive():
                return f"it was stopped after {10 * self.timeout} s"
        finally:
            _end(worker)
        if worker.exitcode:
            return "its kernel died, or nbgrader could not read it; see grading.log"
        same = {name for name, text in self._written().items() if before.get(name) == text}
        with _gradebook() as book:
            for name in same & marked:  # your mark for an unchanged answer stands
                place = self.assignment, self.assignment, self.student
                book.find_grade(name, *place).needs_manual_grade = False
            book.db.commit()
        record.write_text(checksum, encoding="utf-8")
        return ""

    def row(self) -> dict[str, Any]:
        """Grade it, write its feedback, and give its line of the table."""
        row: dict[str, Any] = {"student": self.student, "assignment": self.assignment}
        notes = []
        if edition(self.handed) != edition(Path("source", self.assignment, self.handed.name)):
            notes.append("NOT THIS COURSE'S EDITION: it was released with another seed")
        if fault := self.grade():
            return row | {"status": FAILED, "note": "; ".join([*notes, fault])}
        self._convert(GenerateFeedback)
        if "CellTimeoutError" in self.graded.read_text(encoding="utf-8"):
            notes.append(f"a cell was stopped after {self.timeout} s")
        grades = pd.DataFrame(self._grades(), ["score", "out_of", "open"]).T
        is_written = grades.index.str.startswith("written")
        row["automatic"] = grades["score"][~is_written].sum()
        row["out_of"] = grades["out_of"].sum()
        row["status"] = "to mark" if grades["open"].any() else "marked"
        if row["status"] == "marked":
            row |= {"written": grades["score"][is_written].sum(), "total": grades["score"].sum()}
        return row | {"note": "; ".join(notes)}

    def _convert(self, converter: Any) -> None:
        c = _settings()
        c.CourseDirectory.assignment_id = self.assignment
        c.CourseDirectory.student_id = self.student
        c.ExecutePreprocessor.timeout = c.Execute.timeout = self.timeout
        try:
            converter(CourseDirectory(config=c), config=c, force=True, log=_log()).start()
        except Exception:
            if converter is Autograde:
                sys.exit(1)  # of the worker alone. The cause is in the log.
            print(f"no feedback for {self.student}; see grading.log", file=sys.stderr)

    def _written(self) -> dict[str, str]:
        cells = read(self.graded).cells if self.graded.exists() else []
        return {name: c.source for c in cells if (name := name_of(c) or "").startswith("written")}

    def _grades(self) -> dict[str, tuple[float, float, bool]]:
        """By cell: its score, the most that it can get, and whether it waits for you."""
        with _gradebook() as book:
            handed = book.find_assignment(self.assignment).submissions
            own = [one for one in handed if one.student_id == self.student]
            grades = [grade for one in own for page in one.notebooks for grade in page.grades]
            return {g.name: (g.score, g.max_score, g.needs_manual_grade) for g in grades}


def edition(path: Path) -> set[str]:
    return set(re.findall(r"Edition ([0-9a-f]{8})", path.read_text("utf-8", errors="replace")))


def _settings() -> Config:
    c = load_pyconfig_files(["nbgrader_config.py"], ".")
    configure(c)  # an earlier course's settings lack our steps
    return c


def _gradebook() -> Gradebook:
    course = CourseDirectory(config=_settings())
    return Gradebook(course.db_url, course.course_id)


def _log() -> logging.Logger:
    logging.basicConfig(filename="grading.log", encoding="utf-8", format="%(asctime)s %(message)s")
    return logging.getLogger("grading")


def _end(worker: multiprocessing.Process) -> None:
    if worker.is_alive():
        for process in psutil.Process(worker.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        worker.kill()
    worker.join()


def marks(handed: list[Handed], timeout: int) -> pd.DataFrame:
    """A row for each submission in the course, and for each file that could not become one."""
    with _gradebook() as book:
        released = [assignment.name for assignment in book.assignments]
    rows = []
    for path in sorted(Path("submitted").glob("*/*/*.ipynb")):
        _, student, assignment, _ = path.parts
        if assignment in released and path.stem == assignment:
            rows.append(Submission(student, assignment, timeout).row())
        elif not path.with_stem(assignment).exists() or assignment not in released:
            note = "it is misnamed, or its assignment has not been through generate_assignment"
            rows.append({"student": student, "status": FAILED, "note": f"{path}: {note}"})
    for one in handed:
        same = [
            r for r in rows if (r["student"], r.get("assignment")) == (one.student, one.assignment)
        ]
        if not one.assignment:
            rows.append(
                {"student": one.student, "status": FAILED, "note": f"{one.file}: {one.note}"}
            )
        elif same and one.note:
            same[0]["note"] = f"{same[0]['note']}; {one.file} is {one.note}".lstrip("; ")
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(["assignment", "student"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tasks.py grade", description=__doc__)
    parser.add_argument("course", type=Path, help="the folder from `python tasks.py course`")
    parser.add_argument("download", type=Path, nargs="?", help="from your course system, unpacked")
    parser.add_argument("--timeout", type=int, default=60, help="seconds a cell (default: 60)")
    options = parser.parse_args()
    course = options.course.expanduser().resolve()
    download = options.download and options.download.expanduser().resolve()
    if not (course / "nbgrader_config.py").is_file():
        sys.exit(f"{course} is no course folder; `python tasks.py course` makes one")
    if download and (not download.is_dir() or course.is_relative_to(download)):
        sys.exit(f"{download}: give a folder that holds only the submissions, unpacked")
    if options.timeout < 1:
        sys.exit("the timeout must be 1 s or more")
    os.chdir(course)
    os.environ["JUPYTER_PATH"] = str(Path(sys.prefix, "share", "jupyter"))  # our own kernel
    table = marks(take_in(download, course) if download else [], options.timeout)
    if table.empty:
        sys.exit("there are no submissions")
    path = course / "marks" / f"{datetime.now():%Y-%m-%d %H%M%S}.csv"
    write_csv(table, path, decimals=1)
    print(table.astype(object).fillna("").to_string(index=False))
    print(f"The table is in {path}")


if __name__ == "__main__":
    main()
