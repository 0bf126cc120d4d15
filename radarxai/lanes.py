"""Run a build's notebooks in two lanes, since each of them leaves cores idle much of the time."""

import os
import time
from concurrent.futures import FIRST_COMPLETED, wait
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from radarxai.notebooks import execute
from radarxai.study.workers import MAX_WORKERS, asked_jobs, end_with, on_cluster


def run_chapters(book: Path, stage: Path, sources: list[Path], parameters: dict[str, Any]) -> None:
    """Execute the sources into `stage`. The first that fails stops the others."""
    cores = joblib.cpu_count()
    shared = cores > 1 and not (asked_jobs() or on_cluster())
    by_data: dict[bool, list[Path]] = {}  # the two lanes then never wait for the same training
    for source in (s for s in sources if s.stem != "scorecard"):
        range_angle = "ConceptStudy(" in (book / source).read_text(encoding="utf-8")
        by_data.setdefault(shared and range_angle, []).append(source)
    lanes, last = list(by_data.values()), [s for s in sources if s.stem == "scorecard"]
    # The number of threads changes the rounding, so it must not depend on which lane ends first.
    each = os.environ.get("OMP_NUM_THREADS") or str(cores // 2)
    threads = {"OMP_NUM_THREADS": each} if len(lanes) > 1 else {}

    pool, started = ProcessPoolExecutor(2, initializer=end_with, initargs=(os.getpid(),)), 0
    running: dict[Any, tuple[Path, list[Path]]] = {}
    try:
        while lanes or running or last:
            if not lanes and not running:
                lanes, last = [last], []
            share = min(cores, MAX_WORKERS) // (len(lanes) + len(running))
            for source, *rest in lanes:
                print(f"[{(started := started + 1)}/{len(sources)}] {_name(source)}", flush=True)
                env = threads | ({"LOKY_MAX_CPU_COUNT": str(share)} if threads else {})
                page = stage / source.with_suffix(".ipynb")
                running[pool.submit(_timed, book / source, page, parameters, env)] = source, rest
            lanes = []
            for done in wait(running, return_when=FIRST_COMPLETED).done:
                source, rest = running.pop(done)
                print(f"        {_name(source)} took {done.result():.0f} s", flush=True)
                lanes += [rest] if rest else []
    finally:
        pool.shutdown(kill_workers=bool(running))


def _timed(source: Path, page: Path, parameters: dict[str, Any], env: dict[str, str]) -> float:
    os.environ.update(env)  # for the kernel
    start = time.monotonic()
    execute(source, page, parameters)
    return time.monotonic() - start


def _name(source: Path) -> str:
    return f"{source.parent.name}/{source.stem}"
