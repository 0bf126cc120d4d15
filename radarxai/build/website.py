"""A Sphinx extension: each chapter's downloads and launch buttons, and links out of its outputs."""

import re
from html import escape
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx

from radarxai.coursework.portable import portable, published
from radarxai.coursework.student import student_version

OFFER = (
    '<p>Work on them in <a href="{0}" download>this chapter with the solutions left blank</a>. '
    "There, <code>check</code> tells you at once whether an answer is right.</p>"
)
HEADING = re.compile(r'<section id="exercises">\s*<h2>.*?</h2>')
TO_A_CLAIM = re.compile(r'(href="[^"]+)\.ipynb#claim-')  # right in JupyterLab, as they are
ON_GITHUB = re.compile(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?")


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
        nbformat.write(portable(notebook, Path(name)), target)
        body = HEADING.sub(lambda m: m[0] + OFFER.format(target.name), context["body"])
        context["body"] = body.replace("</h1>", f"</h1>{buttons(name)}", 1)


def buttons(name: str) -> str:
    """Colab opens the branch `colab`, where the workflow puts the portable notebooks."""
    if not (found := ON_GITHUB.fullmatch(published()[0])):
        return ""
    colab = f"https://colab.research.google.com/github/{found[1]}/blob/colab/{name}_exercises.ipynb"
    binder = f"https://mybinder.org/v2/gh/{found[1]}/HEAD?urlpath=lab/tree/{name}.ipynb"
    links = {"Open in Colab": colab, "Open in Binder": binder}
    anchors = " ".join(f'<a href="{escape(to)}">{text}</a>' for text, to in links.items())
    return f'<p class="launch">{anchors}</p>'


def finish_downloads(app: Sphinx, error: Exception | None) -> None:
    """The theme offers each page's source. Make those of the chapters work by themselves."""
    folder = Path(app.outdir, "_sources")
    for path in [] if error else folder.rglob("*.ipynb"):
        source = path.relative_to(folder)
        nbformat.write(portable(nbformat.read(Path(app.srcdir, source), 4), source), path)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("html-page-context", finish_page)
    app.connect("build-finished", finish_downloads)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
