"""What we add to nbgrader. A course folder gets a copy of this file, which its settings import."""

import copy
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader import preprocessors as steps
from nbgrader.converters import Autograde
from nbgrader.utils import is_grade, is_solution


def name_of(cell: NotebookNode) -> str | None:
    about = cell.metadata.get("nbgrader")
    return about.get("grade_id") if isinstance(about, dict) else None


def is_test(cell: NotebookNode) -> bool:
    return is_grade(cell) and not is_solution(cell)


class Mend(steps.NbGraderPreprocessor):
    """Put a student's cells into the assignment's own frame.

    However cells were split, copied, moved or deleted, each test then runs once, after its answer.
    """

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        names = resources["nbgrader"]
        source = nbformat.read(Path("source", names["assignment"], f"{names['notebook']}.ipynb"), 4)
        frame = {name_of(cell): cell for cell in source.cells if name_of(cell)}
        answers: dict[str | None, str] = {}
        extras: dict[str | None, list[NotebookNode]] = {}  # by the cell that they follow
        latest = None
        for cell in nb.cells:
            name = name_of(cell)
            own = frame.get(name) if name else None
            if own and name not in answers:
                answers[name] = cell.source
                latest = name
            elif own and own.cell_type == "markdown":
                answers[name] += f"\n\n{cell.source}"
            elif not own or is_solution(own):
                cell.metadata = NotebookNode()
                extras.setdefault(latest, []).append(cell)

        cells = extras.pop(None, [])
        for cell in copy.deepcopy(source.cells):
            if is_solution(cell):
                cell.source = answers.get(name_of(cell), "")
            cells += [cell, *extras.get(name_of(cell), [])]
        for position, cell in enumerate(cells):
            cell.id = f"cell-{position}"
        source.cells = cells
        return source, resources


class AllowWarnings(steps.NbGraderPreprocessor):
    """nbgrader gives no marks for a test during which a warning or a progress bar was printed."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, _: int) -> Any:
        if is_test(cell):
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        return cell, resources


class HideTracebacks(steps.NbGraderPreprocessor):
    """A traceback quotes the hidden tests, and they hold the true answers."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, _: int) -> Any:
        if is_test(cell):
            errors = [output.ename for output in cell.outputs if output.output_type == "error"]
            cell.outputs = [
                new_output("error", ename=name, evalue="", traceback=[f"A test failed: {name}"])
                for name in errors[:1]
            ]
        return cell, resources


def configure(c: Any) -> None:
    """Add these steps to nbgrader's settings."""
    tidy = [steps.ClearOutput, steps.OverwriteKernelspec, steps.OverwriteCells]
    c.Autograde.sanitize_preprocessors = [Mend, *tidy, steps.CheckCellMetadata]
    run, *rest = Autograde.autograde_preprocessors.default()
    c.Autograde.autograde_preprocessors = [run, AllowWarnings, *rest]
    c.GenerateFeedback.preprocessors = [
        steps.GetGrades,
        steps.ClearHiddenTests,
        HideTracebacks,
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]
