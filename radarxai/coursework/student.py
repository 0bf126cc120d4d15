"""The student's version of a chapter, made from the one with the solutions."""

import ast

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from radarxai.coursework.portable import EXERCISE, plain

OPENS = "```{solution-start}"
CLOSES = "```{solution-end}"


def student_version(chapter: NotebookNode) -> NotebookNode | None:
    """No outputs and no solutions, in Markdown that any viewer shows. None without exercises.

    Of a solution's code, only a cell that calls `check` stays, with the checked parts blanked.
    """
    cells: list[NotebookNode] = []
    code: list[str] | None = None  # of the solution that we are in
    for cell in chapter.cells:
        if cell.cell_type == "markdown" and (exercise := EXERCISE.match(cell.source)):
            cells.append(new_markdown_cell(plain(exercise[0])))
            code = []
        elif code is not None and CLOSES in cell.source:
            cells += [new_code_cell(blanked(source) or "# your code") for source in code]
            cells.append(new_markdown_cell("*Your answer:*"))
            code = None
        elif code is not None:
            if cell.cell_type == "code":
                code.append(cell.source)
        elif cell.cell_type == "markdown":
            cells.append(new_markdown_cell(plain(cell.source)))
        else:
            cells.append(new_code_cell(cell.source, metadata=_kept(cell)))
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    if not any(OPENS in cell.source for cell in chapter.cells):
        return None
    return new_notebook(cells=cells, metadata={"kernelspec": chapter.metadata.kernelspec})


def blanked(source: str) -> str | None:
    """A cell that ends in `check(label, *names)`, with `...` for what those names stand for."""
    *statements, last = ast.parse(source).body
    if not ast.unparse(last).startswith("check("):
        return None
    names = {node.id for node in ast.walk(last) if isinstance(node, ast.Name)}
    lines = source.splitlines()
    parts = []
    for node in statements:
        if isinstance(node, ast.FunctionDef) and node.name in names:
            end = node.body[0].end_lineno if ast.get_docstring(node) else node.body[0].lineno - 1
            parts.append("\n".join([*lines[node.lineno - 1 : end], "    ...\n\n"]))
        elif isinstance(node, ast.Assign):
            name = ast.unparse(node.targets[0])
            if name in names:
                parts.append(f"{name} = ...")
    return "\n".join([*parts, str(ast.get_source_segment(source, last))])


def _kept(cell: NotebookNode) -> dict:
    tags = cell.metadata.get("tags", [])
    metadata: dict = {}
    if "hide-input" in tags:
        metadata["jupyter"] = {"source_hidden": True}
    if "parameters" in tags:
        metadata["tags"] = ["parameters"]
    return metadata
