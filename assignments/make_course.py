"""Make an nbgrader course folder from the assignments beside this file.

The folder holds the solutions and the hidden tests. Hand out only what nbgrader releases from it.
"""

import argparse
import hashlib
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import numpy as np

SOURCES = sorted(Path(__file__).parent.glob("a[0-9]_*.py"))
CONFIG = """import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
from marking import configure

c = get_config()
configure(c)  # mends split cells, and keeps the hidden tests out of the feedback
c.CourseDirectory.course_id = "radarxai"
c.Exchange.root = str(Path("exchange").resolve())  # on a shared server, a folder that all can reach
c.ExecutePreprocessor.timeout = 60  # seconds a cell
c.ClearSolutions.code_stub = {"python": "# YOUR CODE HERE\\nraise NotImplementedError"}
"""
# A cell's tag is its kind, its name and perhaps its marks, such as `test:tone:2`.
KINDS = {
    "answer": {"solution": True, "grade": False, "locked": False},
    "test": {"solution": False, "grade": True, "locked": True},
    "written": {"solution": True, "grade": True, "locked": False},
    "given": {"solution": False, "grade": False, "locked": True},
}


def assignment(source: Path, seed: int) -> tuple[nbformat.NotebookNode, dict[str, Any]]:
    """The notebook and its data.

    The cell tagged `secret` defines `make(seed)`, which gives the data and the true answers. It is
    run here and left out. In the hidden tests, each `TRUTH["name"]` is replaced by its answer.
    """
    notebook = jupytext.read(source)
    scope: dict[str, Any] = {}
    secret = [cell.metadata.get("tags") for cell in notebook.cells].index(["secret"])
    exec("\n".join(c.source for c in notebook.cells[: secret + 1] if c.cell_type == "code"), scope)
    data, truth = scope["make"](seed)
    del notebook.cells[secret]
    edition = hashlib.sha256(b"".join(np.asarray(v).tobytes() for v in data.values())).hexdigest()
    edition = f"Edition {edition[:8]}"  # tells this year's notebook from another's
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "radarxai": edition}
    notebook.cells[0].source += f"\n\n*{edition}*"
    for position, cell in enumerate(notebook.cells):
        [tag] = cell.metadata.get("tags", [f"given:cell-{position}"])
        kind, name, *marks = tag.split(":")
        graded = KINDS[kind] | {"grade_id": f"{kind}-{name}", "schema_version": 3, "task": False}
        if marks:
            graded["points"] = int(marks[0])
        cell.metadata = {"nbgrader": graded}
        cell.source = re.sub(r'TRUTH\["(\w+)"\]', lambda name: f"({truth[name[1]]!r})", cell.source)
        cell.id = f"cell-{position}"
    return notebook, data


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tasks.py course", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    parser.add_argument("--seed", type=int, required=True, help="decides the data and the answers")
    options = parser.parse_args()
    folder = options.folder.expanduser()
    if options.seed < 0:
        sys.exit(f"the seed must be 0 or more, not {options.seed}")
    if folder.exists():
        sys.exit(f"{folder} exists, and may hold submissions or marks; name a new folder")
    try:
        folder.mkdir(mode=0o700, parents=True)  # it holds the solutions and the marks
    except OSError as error:
        sys.exit(f"{folder} cannot be made: {error.strerror}")
    shutil.copy(Path(__file__).with_name("marking.py"), folder)
    for source in SOURCES:
        place = folder / "source" / source.stem
        place.mkdir(parents=True)
        notebook, data = assignment(source, options.seed)
        nbformat.write(notebook, place / f"{source.stem}.ipynb")
        np.savez(place / "data.npz", **data)
    (folder / "exchange").mkdir()
    (folder / "nbgrader_config.py").write_text(CONFIG, encoding="utf-8")
    (folder / ".gitignore").write_text("*\n", encoding="utf-8")  # students' work and marks
    print(f"{folder} has {', '.join(source.stem for source in SOURCES)}")


if __name__ == "__main__":
    main()
