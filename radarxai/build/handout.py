"""Copies of the book for a reader to work in. No file that exists is ever changed."""

import os
import posixpath
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import jupytext
import nbformat

from radarxai import InputError
from radarxai.build.chapters import chapters, needs
from radarxai.coursework.portable import on_site, portable
from radarxai.coursework.student import student_version
from radarxai.results.folder import BOOK


def init(folder: Path) -> None:
    """The book's sources, which JupyterLab pairs with their `.ipynb` files.

    Only chapters that need a download come with outputs, since a build may not have the data.
    """
    if not (folder / "jupytext.toml").exists():
        for script in folder.glob("**/notebooks/**/*.py"):
            if script.with_suffix(".ipynb").exists():
                cause = (
                    "the book's settings would make JupyterLab pair it with the notebook beside it"
                )
                raise InputError(
                    f"{script}: {cause}, and replace one of them; choose another folder"
                )
    pages = [path for path in (BOOK / "book").rglob("*") if path.is_file()]
    settings = [BOOK / name for name in ("_config.yml", "_toc.yml", "jupytext.toml")]
    files = {path.relative_to(BOOK): path.read_bytes() for path in [*settings, *pages]}
    for source in chapters(BOOK):
        if not (folder / source.with_suffix(".ipynb")).exists() or (folder / source).exists():
            files[source] = (BOOK / source).read_bytes()  # alone, it would mask a reader's notebook
        if not (folder / source).exists():
            page = source.with_suffix(".ipynb")
            with_outputs = "rdrd" in needs(BOOK / source)
            files[page] = _json(jupytext.read(BOOK / (page if with_outputs else source)))
    _write_new(folder, files)


def exercises(book: Path, folder: Path) -> None:
    """The student's version of every chapter that has exercises."""
    versions = {source: student_version(jupytext.read(book / source)) for source in chapters(book)}
    kept = {
        source.with_suffix(".ipynb"): notebook for source, notebook in versions.items() if notebook
    }

    def address(source: Path, page: str) -> str | None:
        """Another exercise; or the book's own page, if the exercises lie within the book."""
        if Path(page) in kept:
            return posixpath.relpath(page, source.parent.as_posix())
        if folder.is_relative_to(book):
            here = folder / source.parent.relative_to("notebooks")
            return Path(os.path.relpath(book / page, here)).as_posix()
        return on_site(page)

    files = {}
    for source, notebook in kept.items():
        files[source.relative_to("notebooks")] = _json(
            portable(notebook, source, partial(address, source))
        )
    _write_new(folder, files)


def _json(notebook: nbformat.NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()


def _write_new(folder: Path, files: Mapping[Path, bytes]) -> None:
    kept = 0
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(folder / name, "xb") as file:
                file.write(content)
        except FileExistsError:
            kept += 1
    note = f"; {kept} were there already, and are unchanged" if kept else ""
    print(f"Wrote {len(files) - kept} files into {folder}{note}")
