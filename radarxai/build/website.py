"""A Sphinx extension: the student's version of each chapter, and links out of cell outputs."""

import re
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx

from radarxai.coursework.student import student_version

OFFER = (
    '<p>Work on them in <a href="{0}" download>this chapter with the solutions left blank</a>. '
    "There, <code>check</code> tells you at once whether an answer is right.</p>"
)
HEADING = re.compile(r'<section id="exercises">\s*<h2>.*?</h2>')
TO_A_CLAIM = re.compile(r'(href="[^"]+)\.ipynb#claim-')  # right in JupyterLab, as they are


def finish_page(
    app: Sphinx, name: str, _template: str, context: dict[str, Any], _tree: Any
) -> None:
    source = Path(app.srcdir, f"{name}.ipynb")
    if not source.exists():
        return
    context["body"] = TO_A_CLAIM.sub(r"\1.html#claim-", context["body"])
    if notebook := student_version(nbformat.read(source, 4)):
        target = Path(app.outdir, f"{name}_exercises.ipynb")
        target.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, target)
        context["body"] = HEADING.sub(lambda m: m[0] + OFFER.format(target.name), context["body"])


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("html-page-context", finish_page)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
