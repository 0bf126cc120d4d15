"""Run a build's notebooks two at a time, since each leaves cores idle much of the time."""

import os
import sys
import time
from concurrent.futures import FIRST_COMPLETED, wait
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from radarxai.build.execute import execute
from radarxai.runs.lifetime import end_with
from radarxai.settings import Settings

SHORT_BAR = "{desc} {percentage:.0f}%, {remaining} left"  # two of them fit on a line


def run_queues(book: Path, stage: Path, queues: list[list[Path]], settings: Settings) -> None:
    """Execute each queue's sources in turn into `stage`. The first that fails stops the others.

    The kernels write their progress to files. On a terminal, one line shows the latest of each.
    """
    cores = joblib.cpu_count()
    variables = {"TQDM_BAR_FORMAT": SHORT_BAR, "TQDM_POSITION": "0"}  # nested bars share a line
    if len(queues) > 1:  # threads change the rounding, so they stay the same when one queue ends
        variables["OMP_NUM_THREADS"] = os.environ.get("OMP_NUM_THREADS") or str(cores // 2)

    pool = ProcessPoolExecutor(2, initializer=end_with, initargs=(os.getpid(),))
    running: dict[Any, list[Path]] = {}
    status = tqdm(bar_format="{desc}", leave=False, dynamic_ncols=True, disable=None)
    try:
        while queues or running:
            if "OMP_NUM_THREADS" in variables:  # the queues share the cores for their workers
                variables["LOKY_MAX_CPU_COUNT"] = str(min(cores, 4) // (len(queues) + len(running)))
            for queue in queues:
                source = queue[0]
                tqdm.write(f"running {_name(source)}")
                job = pool.submit(_timed, book / source, stage / source, settings, dict(variables))
                running[job] = queue
            queues = []
            for job in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                source, *rest = running.pop(job)
                for line in filter(str.strip, _messages(stage / source)):
                    tqdm.write(line, file=sys.stderr)
                _log(stage / source).unlink(missing_ok=True)
                tqdm.write(f"  {_name(source)} took {job.result():.0f} s")
                for other in running.values():
                    if not rest and len(other) > 1:  # this queue is done, so it helps the other
                        rest = [other.pop()]
                if rest:
                    queues.append(rest)
            now = [f"{s.stem} {_messages(stage / s)[-1].strip()}" for s, *_ in running.values()]
            status.set_description_str(" | ".join(now))
            sys.stdout.flush()
    finally:
        status.close()
        pool.shutdown(kill_workers=bool(running))


def _timed(source: Path, page: Path, settings: Settings, variables: dict[str, str]) -> float:
    os.environ.update(variables)  # for the kernel
    start = time.monotonic()
    with open(_log(page), "w", encoding="utf-8", newline="") as log:
        execute(source, page.with_suffix(".ipynb"), settings.parameters, log)
    return time.monotonic() - start


def _messages(page: Path) -> list[str]:
    """A kernel's lines as a terminal would leave them: its warnings, and last any progress bar."""
    text = _log(page).read_bytes().decode(errors="replace") if _log(page).exists() else ""
    return [line.rpartition("\r")[2] for line in text.split("\n")]


def _log(page: Path) -> Path:
    return page.with_suffix(".log")


def _name(source: Path) -> str:
    return f"{source.parent.name}/{source.stem}"
