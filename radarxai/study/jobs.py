"""Independent training runs, side by side, cached, under one progress bar."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import joblib
import torch
from tqdm import tqdm

from radarxai.study import cache

MAX_WORKERS = 4  # each holds its own copy of a training set

Job = Callable[..., cache.Arrays]  # takes `on_epoch`


def run_cached(
    keys: list[str], prepare: Callable[[], list[Job]], *, epochs: int, label: str, parallel: bool
) -> list[cache.Arrays]:
    """Load each key's result, or run its job and store it. `prepare` is called only if needed."""
    results = [cache.load(key) for key in keys]
    if missing := [i for i, result in enumerate(results) if result is None]:
        jobs = prepare()
        cores = joblib.cpu_count()  # three runs on two cores end sooner together than as 2 + 1
        workers = min(MAX_WORKERS, cores + (len(missing) == cores + 1)) if parallel else 1
        with _progress(len(missing) * epochs, label) as tick:
            done = joblib.Parallel(workers, return_as="generator", batch_size=1)(
                joblib.delayed(_on_one_thread)(jobs[i], tick) for i in missing
            )
            for i, result in zip(missing, done, strict=True):
                cache.save(keys[i], result)
                results[i] = result
    return [result for result in results if result is not None]


def _on_one_thread(job: Job, tick: Callable[[], None]) -> cache.Arrays:
    """Threads change the order of sums, so one thread gives one result on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return job(on_epoch=tick)
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _progress(total: int, label: str) -> Iterator[Callable[[], None]]:
    """A bar that other processes can advance: each tick adds a byte to a file that we watch."""
    bar = tqdm(total=total, desc=label, unit="epoch", leave=False, delay=1, smoothing=0)
    with tempfile.TemporaryDirectory() as scratch, bar:
        ticks, finished = Path(scratch, "ticks"), threading.Event()
        ticks.touch()

        def watch() -> None:
            while not finished.wait(2):
                bar.update(ticks.stat().st_size - bar.n)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield partial(_tick, ticks)
        finally:
            finished.set()
            watcher.join()


def _tick(ticks: Path) -> None:
    with open(ticks, "ab") as file:
        file.write(b".")
