"""One notebook: from its text source, through papermill, to a page."""

import os
import sys
from pathlib import Path
from typing import Any, TextIO

import jupytext
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from radarxai import BuildError
from radarxai.build.chapters import read
from radarxai.coursework.student import CLOSES, OPENS
from radarxai.settings import PARAMETERS

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def execute(source: Path, target: Path, parameters: dict[str, Any], log: TextIO) -> NotebookNode:
    """Run the `.py` source in a new kernel, in `target`'s folder, and write the page there.

    Progress bars and warnings go to `log`.
    """
    notebook = jupytext.read(source)
    notebook.metadata.setdefault("kernelspec", KERNEL)
    nbformat.write(notebook, target)
    declared = set(papermill.inspect_notebook(str(target)))
    if unknown := declared - set(PARAMETERS):  # papermill would run a misspelt one at its default
        raise BuildError(f"{source}: unknown parameters {sorted(unknown)}; use {PARAMETERS}")
    # Without this, a `python3` kernel that the user installed elsewhere would win over ours.
    os.environ["JUPYTER_PATH"] = str(Path(sys.prefix, "share", "jupyter"))
    try:
        notebook = papermill.execute_notebook(
            target,
            target,
            {name: value for name, value in parameters.items() if name in declared},
            kernel_name="python3",
            cwd=target.parent,
            progress_bar=False,
            coalesce_streams=True,
            stderr_file=log,
            extra_arguments=["--log-level=CRITICAL"],  # or it reports its own shutdown
        )
    except papermill.PapermillExecutionError as error:
        raise _failure(source, target, f"{error.ename}: {error.evalue}") from None
    except DeadKernelError:
        cause = "the kernel died, most often for lack of memory"
        raise _failure(source, target, cause) from None
    nbformat.write(tidy(notebook), target)
    return notebook


def _failure(source: Path, target: Path, cause: str) -> BuildError:
    cells = nbformat.read(target, 4).cells
    code = [cell for cell in cells if cell.cell_type == "code" and not _injected(cell)]
    started = [cell for cell in code if cell.metadata.papermill.start_time]
    listing = "\n".join(f"    {line}" for line in started[-1].source.splitlines()[:12])
    return BuildError(f"{source} failed in code cell {len(started)}:\n{listing}\n{cause}")


def _injected(cell: NotebookNode) -> bool:
    return "injected-parameters" in cell.metadata.get("tags", [])


def tidy(notebook: NotebookNode) -> NotebookNode:
    """Remove all that differs between two equal runs, or that names the machine."""
    lasting = ("kernelspec", "language_info", "radarxai")
    notebook.metadata = {key: notebook.metadata[key] for key in lasting if key in notebook.metadata}
    notebook.metadata.language_info.pop("version", None)
    notebook.cells = [cell for cell in notebook.cells if not _injected(cell)]
    count = 0
    in_solution = False
    for position, cell in enumerate(notebook.cells):
        cell.id = f"cell-{position}"
        # Without the source's blank lines, JupyterLab would take the pair to be out of step.
        kept = ("tags", "lines_to_next_cell")
        cell.metadata = {
            key: cell.metadata[key] for key in kept if cell.metadata.get(key, []) != []
        }
        if cell.cell_type != "code":
            in_solution = (in_solution or OPENS in cell.source) and CLOSES not in cell.source
            continue
        if in_solution or "hide-input" in cell.metadata.get("tags", []):  # as the site folds them
            cell.metadata["jupyter"] = {"source_hidden": True, "outputs_hidden": in_solution}
        count += 1
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
            for kind in ("image/png", "image/gif"):
                if alt := output.get("metadata", {}).get(kind, {}).get("alt"):
                    cell.metadata["mystnb"] = {"image": {"alt": alt}}  # where the site looks
    return notebook


def marked(notebook: NotebookNode, kind: str) -> list[Any]:
    """What `Page` has noted on the outputs: how the run `differs` from the text, or `claims`."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    marks = [output.get("metadata", {}).get("radarxai", {}) for output in outputs]
    return [mark[kind] for mark in marks if kind in mark]


def claims_of(book: Path, source: Path) -> list[dict[str, Any]]:
    """The ledger's rows for the claims in a chapter's outputs."""
    page = book / source.with_suffix(".ipynb")
    notebook = read(page if page.exists() else book / source)
    title = notebook.cells[0].source.partition("\n")[0].strip("# ")
    place = {"page": source.with_suffix("").as_posix(), "chapter": title}
    return [claim | place for claims in marked(notebook, "claims") for claim in claims]
