"""A chapter as a notebook that works away from the book: on Colab, or in a folder of downloads."""

import copy
import os
import posixpath
import re
import textwrap
from collections.abc import Callable
from pathlib import PurePath

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

LINK = re.compile(r"\[([^\[\]]*)\]\(([\w./-]+\.(?:md|ipynb))(#[^)\s]*)?\)")
NOTE = re.compile(r"```\{(?:admonition|note)\} ?([^\n]*)\n(.*?)\n```", re.DOTALL)
EXERCISE = re.compile(r"```\{exercise\} ([^\n]*)\n:label: (\S+)\n\n(.*?)\n```", re.DOTALL)
SOLUTION = re.compile(r"```\{solution-(start|end)\}.*?```", re.DOTALL)
INSTALL = """# This installs the book's package if it is missing, as on Colab. It takes a while.
import importlib.util
import subprocess
import sys

if importlib.util.find_spec("radarxai") is None:
    wanted = {requirement!r}
    subprocess.check_call([sys.executable, "-m", "pip", "install", "--quiet", wanted])
    importlib.invalidate_caches()"""
ASK = """import importlib.util

if importlib.util.find_spec("radarxai") is None:
    raise ImportError("use `python tasks.py lab`, or install the book's package first")"""


def published() -> tuple[str, str]:
    """The addresses of the book's git repository and of its site. Each is empty if unknown."""
    repository = os.environ.get("RADARXAI_REPOSITORY", "").strip().rstrip("/")
    return repository, os.environ.get("RADARXAI_SITE", "").strip().rstrip("/")


def on_site(page: str) -> str | None:
    """The address of a page such as "book/data.md", if the site's is known."""
    _, site = published()
    return f"{site}/{posixpath.splitext(page)[0]}.html" if site else None


def portable(
    chapter: NotebookNode, source: PurePath, address: Callable[[str], str | None] = on_site
) -> NotebookNode:
    """The chapter in plain Markdown, with a cell that installs the package and links that work.

    `source` is its path in the book. A link to a page for which `address` gives None becomes text.
    """

    def link(found: re.Match) -> str:
        page = posixpath.normpath(posixpath.join(source.parent.as_posix(), found[2]))
        return f"[{found[1]}]({to}{found[3] or ''})" if (to := address(page)) else found[1]

    notebook = copy.deepcopy(chapter)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK.sub(link, plain(cell.source))
    repository, _ = published()
    setup = INSTALL.format(requirement=f"radarxai @ git+{repository}") if repository else ASK
    notebook.cells.insert(1, new_code_cell(setup, id="install"))
    return notebook


def plain(markdown: str) -> str:
    """Without the site's directives, which most viewers would show as code."""

    def quoted(note: re.Match) -> str:
        return textwrap.indent(f"**{note[1] or 'Note'}**\n\n{note[2]}", "> ", lambda _: True)

    markdown = EXERCISE.sub(r"### \1\n\n\3", NOTE.sub(quoted, markdown))
    return SOLUTION.sub(lambda edge: "**Solution**" if edge[1] == "start" else "---", markdown)
