"""From a course system's download to nbgrader's `submitted` folder."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from assignments.marking import name_of
from radarxai.files import replacing

MAX_BYTES = 2**26
OWNERS = [  # where a course system puts the student in a name
    r"(.+?)_assignsubmission_",  # Moodle
    r".*_([^_]+)_attempt_\d{4}-",  # Blackboard
    r"([^_]+)(?:_LATE)?(_\d+)_\d+_",  # Canvas
]
ASSIGNMENT_OR_COPY = r"a\d_[a-z]+|\(\d+\)|-Copy\d+|-\d$"


@dataclass
class Handed:
    """What became of a student's files. Without an `assignment`, none could be graded."""

    student: str
    assignment: str
    file: str
    note: str = ""


def take_in(download: Path, course: Path) -> list[Handed]:
    """Copy each student's latest notebook for each assignment. The download is left as it is."""
    sources = {path.stem: answer_cells(read(path)) for path in course.glob("source/*/*.ipynb")}
    found: dict[tuple[str, str], list[Path]] = {}
    faults: dict[Path, str] = {}
    owners = _owners(download)
    for path, student in owners.items():
        try:
            cells = answer_cells(read(path))
            best = max(sources, key=lambda name: len(sources[name] & cells))
            if not sources[best] & cells:
                raise ValueError("it has none of the cells of a released notebook")
            found.setdefault((student, best), []).append(path)
        except ValueError as error:
            faults[path] = str(error)

    handed = []
    for (student, assignment), paths in found.items():
        *earlier, latest = sorted(paths, key=_age)
        _place(latest, course, student, assignment)
        note = f"the latest of {len(paths)} files" if earlier else ""
        handed.append(Handed(student, assignment, _shown(latest, download), note))
    with_notebook = {student for student, _ in found}
    for path, fault in faults.items():  # a data file beside a notebook is no fault
        if ".ipynb" in path.name.lower() or owners[path] not in with_notebook:
            handed.append(Handed(owners[path], "", _shown(path, download), fault))
    return handed


def read(path: Path) -> NotebookNode:
    if ".ipynb" not in path.name.lower():
        raise ValueError("it is no notebook; if it is an archive, unpack it")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"over the limit of {MAX_BYTES >> 20} MiB")
        return nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
    except Exception as error:  # whatever a file holds, the others are still graded
        raise ValueError(f"it cannot be read: {str(error)[:80]}") from None


def answer_cells(notebook: NotebookNode) -> set[str]:
    names = [name_of(cell) for cell in notebook.cells if "metadata" in cell]
    return {name for name in names if isinstance(name, str) and not name.startswith("given")}


def student_of(path: Path) -> str:
    """The student, from a path within the download. It is empty if the name tells of none."""
    name = path.parts[0]
    if known := next(filter(None, (re.match(owner, name) for owner in OWNERS)), None):
        name = "".join(known.groups())
    elif len(path.parts) == 1:
        name = re.sub(ASSIGNMENT_OR_COPY, "", re.sub(r"(?i)\.ipynb.*|\.\w+$", "", name))
    return _as_id(name)


def _owners(download: Path) -> dict[Path, str]:
    """Each visible file's student. A file that names none stands for a student of its own."""
    files = [path for path in sorted(download.rglob("*")) if path.is_file()]
    files = [p for p in files if not re.search(r"(^|/)(\.|__MACOSX)", _shown(p, download))]
    tops = {path.relative_to(download).parts[0] for path in files}
    if len(tops) == 1 and (inner := download / tops.pop()).is_dir():  # as unpacking often leaves it
        notebooks = [p.relative_to(inner) for p in files if p.suffix == ".ipynb"]
        if len({student_of(path) for path in notebooks} - {""}) > 1:
            return _owners(inner)
    return {path: student_of(path.relative_to(download)) or _as_id(path.stem) for path in files}


def _as_id(name: str) -> str:
    """Fit for a folder's name and for nbgrader, which takes it as a pattern."""
    return re.sub(r"\W+", "_", name).strip("_")[:100]


def _shown(path: Path, download: Path) -> str:
    return path.relative_to(download).as_posix()


def _age(path: Path) -> tuple[list[int], float]:
    """Course systems and browsers number later files higher. Unpacking may lose their times."""
    numbers = re.findall(r"\d+", re.sub(r"a\d_", "", path.as_posix()))
    return [int(number) for number in numbers], path.stat().st_mtime


def _place(path: Path, course: Path, student: str, assignment: str) -> None:
    target = course / "submitted" / student / assignment / f"{assignment}.ipynb"
    content = path.read_text(encoding="utf-8-sig").encode()
    if target.exists() and (old := target.read_bytes()) != content:
        mark = hashlib.sha256(old).hexdigest()[:8]
        with replacing(course / "earlier" / student / f"{assignment}-{mark}.ipynb") as scratch:
            scratch.write_bytes(old)
    with replacing(target) as scratch:
        scratch.write_bytes(content)
