"""A made-up book, for the tests of the build.

Processes, kernels and Sphinx take seconds to start. Each has a stand-in, until a test asks for the
real one with `book.use`.
"""

import csv
import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import jupytext
import nbformat
import papermill
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from radarxai.build import publish, queues
from radarxai.build.execute import KERNEL
from radarxai.cli import main
from radarxai.results import page

ROOT = Path(__file__).parents[1]
CONFIG = """title: Test
execute: {execute_notebooks: "off"}
sphinx: {extra_extensions: [radarxai.build.website]}
"""
NO_PLOTS = "import sys\nsys.modules.setdefault('radarxai.plots', sys)"  # spares a kernel torch
PAGE = f"""{NO_PLOTS}
from radarxai.results.claims import Claim
from radarxai.results.page import Page, Stamp
from radarxai.results.statistics import Estimate
page = Page(Stamp("simulated", profile, seed))
up = Estimate(0.2 + seed, 0.1, 0.3 + seed)
"""


class OneThread(ThreadPoolExecutor):
    """In place of a pool of processes."""

    def __init__(self, *_, **__):
        super().__init__(1)

    def shutdown(self, wait=True, kill_workers=False):
        super().shutdown(cancel_futures=True)


def run_here(path, _, parameters, *, cwd, **__):
    """In place of papermill and its kernel."""
    notebook = nbformat.read(path, 4)
    notebook.metadata.language_info = {"name": "python"}
    names = {}

    def display(data, metadata, raw):
        cell.outputs.append(new_output("display_data", data, metadata=metadata))

    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        with chdir(cwd), patch.object(page, "display", display):
            with redirect_stdout(io.StringIO()) as printed:
                exec(cell.source, names)
            if printed.getvalue():
                cell.outputs.append(new_output("stream", text=printed.getvalue()))
        if "parameters" in cell.metadata.get("tags", []):
            names |= parameters
    return notebook


def copy_pages(stage, into):
    """In place of Sphinx."""
    shutil.copytree(stage / "notebooks", into / "_build/html/notebooks")


PARTS = {  # where it is, the real thing, and its stand-in
    "queues": (queues, "ProcessPoolExecutor", queues.ProcessPoolExecutor, OneThread),
    "helper": (publish, "ProcessPoolExecutor", publish.ProcessPoolExecutor, OneThread),
    "kernels": (papermill, "execute_notebook", papermill.execute_notebook, run_here),
    "site": (publish, "_make_site", publish._make_site, copy_pages),
}


class Book:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.monkeypatch = monkeypatch
        self.names = []
        self.write("_config.yml", CONFIG)
        self.write("book/index.md", "# Welcome\n")
        monkeypatch.chdir(folder)
        self.use()

    def __truediv__(self, name):
        return self.folder / name

    def use(self, *real):
        """Use the real thing for these `PARTS`, and the stand-in for the others."""
        for part, (module, name, thing, stand_in) in PARTS.items():
            self.monkeypatch.setattr(module, name, thing if part in real else stand_in)

    def write(self, name, content):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self / name

    def chapter(self, name, *code, needs=None, parameters='profile = "laptop"\nseed = 0'):
        """Write notebooks/part/NAME.py with these cells, and list it in the contents."""
        cells = [
            new_markdown_cell(f"# Chapter {name}"),
            new_code_cell(parameters, metadata={"tags": ["parameters"]}),
            *map(new_code_cell, code),
        ]
        metadata = {"kernelspec": KERNEL, "jupytext": {"notebook_metadata_filter": "radarxai"}}
        if needs is not None:
            metadata["radarxai"] = {"needs": needs}
        self.list(*dict.fromkeys([*self.names, name]))
        text = jupytext.writes(new_notebook(cells=cells, metadata=metadata), "py:percent")
        return self.write(f"notebooks/part/{name}.py", text)

    def claims(self, name, *claims):
        """A chapter that shows these claims, each given as the arguments of `Claim`."""
        listed = ", ".join(f"Claim({arguments})" for arguments in claims)
        return self.chapter(name, PAGE, f"page.claims([{listed}], 'The claims.', save={name!r})")

    def scorecard(self, *headlines):
        """The code of the real scorecard's page, and then a table of these headlines."""
        cells = jupytext.read(ROOT / "notebooks/beyond/scorecard.py").cells
        code = [cell.source for cell in cells if cell.cell_type == "code"][1:]
        last = f"scorecard.headlines(runs, {list(headlines)})"
        return self.chapter("scorecard", NO_PLOTS, *code, last, needs=["claims"])

    def list(self, *names):
        self.names = names
        files = "".join(f"- file: notebooks/part/{name}\n" for name in names)
        self.write("_toc.yml", f"format: jb-book\nroot: book/index\nchapters:\n{files}")

    def run(self, command, *more):
        """The exit code of a `radarxai` command. What it sets in the environment is undone."""
        with patch.dict(os.environ):
            return main([*command.split(), *map(str, more)])

    def card(self):
        """The rows of the build's scorecard.csv by id, as text."""
        rows = read_rows(self / "_build/results/scorecard.csv")
        assert len({row["id"] for row in rows}) == len(rows)
        return {row["id"]: row for row in rows}

    def outputs(self, name):
        """What a chapter showed in the last build."""
        return html_of(nbformat.read(self / f"_build/source/notebooks/part/{name}.ipynb", 4).cells)

    @contextmanager
    def in_jupyterlab(self):
        with patch.dict(os.environ), chdir(self / "notebooks/part"):
            del os.environ["RADARXAI_RESULTS"]
            yield


def html_of(cells):
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    return BeautifulSoup(html, "html.parser")


def listed(html):
    """A row for each claim in a scorecard page's lists: run, chapter, text, result and link."""
    return [
        (
            words(row.find_parent("details").summary).rpartition(": ")[0],
            row.find_previous(class_="topic").text,
            row.td.text,
            words(row.select("td")[-1])[2:],  # after the tile
            row.a and row.a["href"],
        )
        for row in html.select("details.claims tbody tr")
    ]


def words(element):
    return " ".join(element.text.split())


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
