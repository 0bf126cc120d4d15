"""The whole book: execute the notebooks in a copy, and build the site from that copy."""

import os
import shutil
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from typing import Any

import jupytext
import nbformat
from filelock import FileLock, Timeout
from joblib.externals.loky import ProcessPoolExecutor
from sphinx_external_toc.parsing import MalformedError, parse_toc_yaml
from yaml import YAMLError

from radarxai import BuildError, InputError
from radarxai.lanes import run_chapters
from radarxai.notebooks import in_step
from radarxai.parameters import FILES
from radarxai.study import cache

MARK = ".radarxai"  # in an output folder whose contents are ours to replace
OUTPUTS = ("source", "results", "html")
LEFT_OUT = "```{{note}}\nThis build did not run this page.\n{}\n```"
STORED = "It shows the outputs that are stored in its notebook, each with the data behind it."
BARE = "It has no figures or results yet."


def chapters(book: Path) -> list[Path]:
    """The notebooks' `.py` sources in reading order, relative to the book."""
    if not (book / "_toc.yml").exists():
        raise InputError(f"{book}: no _toc.yml here; run this in the book's folder")
    try:
        site = parse_toc_yaml(book / "_toc.yml")
    except (MalformedError, YAMLError) as error:
        raise InputError(f"{book / '_toc.yml'}: {error}") from None
    return [
        Path(f"{name}.py")
        for name in site[site.root.docname].child_files()
        if name.startswith("notebooks/")
    ]


def select(sources: list[Path], only: list[str]) -> list[Path]:
    """The sources that `only` names, by part (`doppler`), name (`02_formats`) or path."""

    def named(source: Path, name: str) -> bool:
        given = Path(name).with_suffix("") if Path(name).name else Path(name)
        stems = (source.stem, source.stem.lstrip("0123456789_"), source.parent.name)
        return given.name in stems and given.parent.name in ("", "notebooks", source.parent.name)

    for name in only:
        if not any(named(source, name) for source in sources):
            parts = dict.fromkeys(source.parent.name for source in sources)
            choices = ", ".join([*parts, *(source.stem for source in sources)])
            raise InputError(f"no part or notebook is called {name!r}; choose from {choices}")
    return [s for s in sources if not only or any(named(s, name) for name in only)]


def build(book: Path, out: Path, *, only: list[str], parameters: dict[str, Any]) -> None:
    """Write the site to `out/html` and every table to `out/results`. Nothing else is changed."""
    sources = chapters(book)
    chosen = select(sources, only)
    for source in chosen:
        _check_source(book / source)
    store = cache.folder().resolve()  # a relative one would move with each notebook's folder
    os.environ["RADARXAI_CACHE"] = str(store)
    _claim(out, book, [store, *(Path(parameters[name]) for name in FILES if parameters[name])])
    try:
        with FileLock(out / f"{MARK}.lock", blocking=False):
            _build(book, out, sources, chosen, parameters, keep_results=bool(only))
    except Timeout:
        raise BuildError(f"another build is writing to {out}; choose another --out") from None
    print(f"The book is at {out / 'html' / 'index.html'}")


def _build(
    book: Path,
    out: Path,
    sources: list[Path],
    chosen: list[Path],
    parameters: dict[str, Any],
    *,
    keep_results: bool,
) -> None:
    """All is made inside `out/source`, and takes the place of the last build only at the end."""
    code = "".join((book / source).read_text(encoding="utf-8") for source in chosen)
    if "Study(" in code or any(parameters[name] for name in FILES):
        with ProcessPoolExecutor(1) as helper:
            helper.submit(_check_data, code, parameters).result()
    if "Ledger(" in code:
        chosen += [s for s in sources if s.stem == "scorecard" and s not in chosen]  # keep it true

    stage, made = out / "source", out / "source" / "_build"
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree(book / "book", stage / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(book / name, stage)
    if keep_results and (out / "results").exists():
        shutil.copytree(out / "results", made / "results")
    os.environ["RADARXAI_RESULTS"] = str(made / "results")

    for source in sources:
        page = stage / source.with_suffix(".ipynb")
        page.parent.mkdir(parents=True, exist_ok=True)
        if source not in chosen:
            _copy_stored(book / source, page)
    run_chapters(book, stage, chosen, parameters)
    from radarxai.study import ledger  # only now, so that the notebooks had its memory

    ledger.scorecard(made / "results")
    _make_site(stage)
    for name in ("results", "html"):
        if (out / name).exists():
            (out / name).rename(made / f"old {name}")
        (made / name).rename(out / name)
    shutil.rmtree(made)


def _make_site(stage: Path) -> None:
    print("building the site", flush=True)
    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command = [*jupyter_book, "build", str(stage), "-W", "-n", "--keep-going", "-q"]
    sphinx = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if sphinx.returncode:
        raise BuildError(
            f"the site did not build:\n{sphinx.stderr.split('Traceback')[0] or sphinx.stderr}"
        )


def refresh(book: Path, *, only: list[str], parameters: dict[str, Any]) -> None:
    """Build, then store the outputs in the book's own `.ipynb` files."""
    build(book, book / "_build", only=only, parameters=parameters)
    for source in select(chapters(book), only):
        page = source.with_suffix(".ipynb")
        if (book / page).exists() and not in_step(book / source):  # it may hold someone's edits
            (kept := book / "_build" / "replaced").mkdir(exist_ok=True)
            shutil.copy(book / page, kept / f"{page.stem}-{time.time_ns()}.ipynb")
        shutil.copyfile(book / "_build" / "source" / page, book / page)


def _check_source(source: Path) -> None:
    """A build runs the `.py`, so it must exist and hold whatever was last saved."""
    stored = source.with_suffix(".ipynb")
    if not source.exists():
        cure = f"jupytext --to py:percent {stored.name}" if stored.exists() else "radarxai init"
        raise InputError(f"{source} is missing; {cure} makes it again")
    if stored.exists() and stored.stat().st_mtime > source.stat().st_mtime and not in_step(source):
        raise InputError(f"{stored} has edits that {source.name} lacks; run jupytext --sync on it")


def _check_data(code: str, parameters: dict[str, Any]) -> None:
    from radarxai.study.preflight import check_data  # only a helper process should hold torch

    check_data(code, **parameters)


def _claim(out: Path, book: Path, given: list[Path]) -> None:
    """Make sure that the folders we will replace hold no reader's work."""
    for path, name in product(given, OUTPUTS):
        if path.is_relative_to(out / name):
            raise InputError(f"{path}: a build replaces {out / name}; move this elsewhere first")
    if (book / "book") in (out, *out.parents):
        raise InputError(f"{out}: the output cannot lie among the book's own pages")
    if out != book / "_build" and not (out / MARK).exists():
        for name in OUTPUTS:
            if (out / name).exists():
                raise InputError(f"{out / name} exists and no build made it; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).write_text(f"Each radarxai build replaces these folders: {', '.join(OUTPUTS)}.\n")


def _copy_stored(source: Path, page: Path) -> None:
    stored = source.with_suffix(".ipynb")
    notebook = jupytext.read(stored if stored.exists() else source)
    ran = any(cell.get("outputs") for cell in notebook.cells)
    title, _, rest = notebook.cells[0].source.partition("\n\n")
    notebook.cells[0].source = f"{title}\n\n{LEFT_OUT.format(STORED if ran else BARE)}\n\n{rest}"
    notebook.metadata.setdefault("language_info", {"name": "python"})
    nbformat.write(notebook, page)
