"""`radarxai refresh`: what the book keeps of a build, for readers who do not run it."""

import base64
import shutil
import time
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from radarxai import InputError
from radarxai.build.chapters import chapters, in_step, needs, select
from radarxai.build.execute import claims_of
from radarxai.build.publish import build
from radarxai.results.ledger import STORED, write_claims
from radarxai.settings import NO_RDRD, Settings

WITHHELD = "This figure shows single measured recordings, which the book does not pass on."
HOW = "To see it, run <code>radarxai fetch rdrd</code> and this page."


def refresh(book: Path, settings: Settings, *, only: list[str]) -> None:
    """Build with every guard in force, then store the outputs in the book's `.ipynb` files."""
    wanted = select(chapters(book), only)
    if only and not settings.rdrd_data and any("rdrd" in needs(book / s) for s in wanted):
        raise InputError(NO_RDRD)
    out = book / "_build"
    for source in set(wanted) & set(build(book, out, settings, only=only, strict=True)):
        page = source.with_suffix(".ipynb")
        if (book / page).exists() and not in_step(book / source):  # it may hold someone's edits
            (out / "replaced").mkdir(exist_ok=True)
            shutil.copy(book / page, out / "replaced" / f"{page.stem}-{time.time_ns()}.ipynb")
        notebook = nbformat.read(out / "source" / page, 4)
        _store_figures(notebook, cover=book / "book" / "_static" / f"{page.stem}.png")
        nbformat.write(notebook, book / page)
    write_claims([row for s in chapters(book) for row in claims_of(book, s)], book / STORED)


def _store_figures(notebook: NotebookNode, *, cover: Path) -> None:
    """Put a note in the place of each picture of single recordings. Its caption stays.

    The figure of a cell that is tagged `cover` is saved too, for pages that run nothing.
    """
    note = {"text/html": f'<p class="withheld">{WITHHELD} {HOW}</p>', "text/plain": WITHHELD}
    for cell in notebook.cells:
        for position, output in enumerate(cell.get("outputs", [])):
            if "single" in output.get("metadata", {}).get("radarxai", {}):
                cell.outputs[position] = nbformat.v4.new_output("display_data", note)
                cell.metadata.pop("mystnb", None)
            elif "cover" in cell.metadata.get("tags", []) and "image/png" in output.get("data", {}):
                cover.write_bytes(base64.b64decode(output.data["image/png"]))
