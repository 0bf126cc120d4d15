"""The whole book: execute the notebooks in a copy, and build the site from that copy."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import nbformat
from filelock import FileLock, Timeout
from joblib.externals.loky import ProcessPoolExecutor

from radarxai import BuildError
from radarxai.build import outputs
from radarxai.build.chapters import chapters, check_source, needs, read, select
from radarxai.build.execute import claims_of, marked
from radarxai.build.queues import run_queues
from radarxai.results.ledger import (
    KEPT,
    STORED,
    ledger_of,
    read_claims,
    write_claims,
    write_scorecard,
)
from radarxai.runs.lifetime import end_with
from radarxai.settings import FILES, NO_RDRD, Settings

LEFT_OUT = "```{{note}}\nThis build did not run this page.\n{}\n```"
SHOWN = "It shows the outputs that are stored in its notebook, each with the data behind it."
BARE = "It has no figures or results yet."
FETCH = " It needs a measured data set, which `radarxai fetch rdrd` downloads."

Chosen = dict[Path, set[str]]  # the chapters to run, each with its needs


def build(
    book: Path, out: Path, settings: Settings, *, only: list[str], strict: bool = False
) -> list[Path]:
    """Write the site to `out/html` and every table to `out/results`. Nothing else is changed.

    With `strict`, a finding in the prose that this run does not bear out is an error.
    Returns the chapters that ran.
    """
    wanted = select(chapters(book), only)
    chosen: Chosen = {}
    without_data = False
    for source in chapters(book):
        needed = needs(book / source)
        if source in wanted and "rdrd" in needed and not settings.rdrd_data:
            without_data = True
        elif source in wanted or "claims" in needed:
            check_source(book / source)
            chosen[source] = needed
    if without_data:
        print(f"Some pages show their stored results, since {NO_RDRD}.")

    ledgers = out.glob("results/claims/*.csv") if only else []
    read_claims([*ledgers, *book.glob(STORED), *book.glob(KEPT)])  # to find a bad file at once
    files = [path for name in FILES if (path := getattr(settings, name))]
    outputs.claim(out, book, [settings.cache, *files])
    os.environ["RADARXAI_CACHE"] = str(settings.cache)  # a relative one would move with each page
    try:
        with FileLock(out / ".radarxai.lock", blocking=False):
            needed = set().union(*chosen.values())
            if files or needed - {"claims"}:
                with ProcessPoolExecutor(
                    1, initializer=end_with, initargs=(os.getpid(),)
                ) as helper:
                    print("\n".join(helper.submit(_check_data, settings, needed).result()))
            _build(book, out, chosen, settings, keep_results=bool(only), strict=strict)
    except Timeout:
        raise BuildError(f"another build is writing to {out}; choose another --out") from None
    print(f"The book is at {out / 'html' / 'index.html'}")
    return list(chosen)


def _build(
    book: Path, out: Path, chosen: Chosen, settings: Settings, *, keep_results: bool, strict: bool
) -> None:
    """All is made in a hidden folder, and takes the place of the last build only at the end."""
    work = out / ".radarxai-work"
    stage = work / "source"
    results = work / "results"
    shutil.rmtree(work, ignore_errors=True)  # left by a build that was killed
    shutil.copytree(book / "book", stage / "book")
    for name in ("_config.yml", "_toc.yml"):
        shutil.copy(book / name, stage)
    if keep_results and (out / "results" / "claims").exists():
        shutil.copytree(out / "results" / "claims", results / "claims")
    os.environ["RADARXAI_RESULTS"] = str(results)
    for source in chapters(book):
        page = stage / source.with_suffix(".ipynb")
        page.parent.mkdir(parents=True, exist_ok=True)
        if source not in chosen:
            _copy_stored(book / source, page, settings)

    try:
        _run(book, stage, results, chosen, settings)
        _check_findings(stage, chosen, strict=strict)
        _make_site(stage, work)
    except BuildError as error:
        raise BuildError(f"{error}\nThe run so far is in {out / 'source'}") from None
    else:
        outputs.install(results, out, "results", keep_old=keep_results)
        outputs.install(work / "_build" / "html", out, "html")
    finally:
        outputs.install(stage, out, "source")
        shutil.rmtree(work, ignore_errors=True)


def _run(book: Path, stage: Path, results: Path, chosen: Chosen, settings: Settings) -> None:
    """Run the chapters, enter their claims, and then run the pages that show those."""
    last = [source for source in chosen if "claims" in chosen[source]]
    first = [source for source in chosen if source not in last]
    shared = joblib.cpu_count() > 1 and not (settings.jobs or settings.scheduler)
    queues: dict[bool, list[Path]] = {}  # by data, so that two never wait for the same training
    for source in first:
        queues.setdefault(shared and "sequences" in chosen[source], []).append(source)
    run_queues(book, stage, list(queues.values()), settings)

    for source in first:
        ledger = ledger_of(source.with_suffix("").as_posix(), results)
        write_claims(claims_of(stage, source), ledger)
    write_scorecard(stage, results)
    run_queues(book, stage, [last] if last else [], settings)


def _check_findings(stage: Path, chosen: Chosen, *, strict: bool) -> None:
    found = [
        f"{source.parent.name}/{source.stem}: {how}"
        for source in chosen
        for how in marked(read(stage / source), "differs")
    ]
    if found and strict:
        raise BuildError("\n  ".join(["this run differs from the text:", *found]))
    if found:
        print(f"This run differs from the text in {len(found)} findings; their pages say how.")


def _make_site(stage: Path, into: Path) -> None:
    print("building the site", flush=True)
    watch = f"from radarxai.runs.lifetime import end_with; end_with({os.getpid()})"
    jupyter_book = [
        sys.executable,
        "-c",
        f"{watch}; from jupyter_book.cli.main import main; main()",
    ]
    command = [*jupyter_book, "build", str(stage), "-W", "-n", "--keep-going", "-q"]
    command += ["--path-output", str(into)]
    sphinx = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if sphinx.returncode:
        raise BuildError(
            f"the site did not build:\n{sphinx.stderr.split('Traceback')[0] or sphinx.stderr}"
        )


def _check_data(settings: Settings, needed: set[str]) -> list[str]:
    from radarxai.build.preflight import check_data  # only a helper process should hold torch

    return check_data(settings, needed)


def _copy_stored(source: Path, page: Path, settings: Settings) -> None:
    stored = source.with_suffix(".ipynb")
    notebook = read(stored if stored.exists() else source)
    why = SHOWN if any(cell.get("outputs") for cell in notebook.cells) else BARE
    if "rdrd" in needs(source) and not settings.rdrd_data:
        why += FETCH
    title, _, rest = notebook.cells[0].source.partition("\n\n")
    notebook.cells[0].source = f"{title}\n\n{LEFT_OUT.format(why)}\n\n{rest}"
    notebook.metadata.setdefault("language_info", {"name": "python"})
    nbformat.write(notebook, page)
