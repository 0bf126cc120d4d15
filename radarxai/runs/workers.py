"""Where jobs run: in this process, in several, or on a Dask cluster."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from radarxai import InputError
from radarxai.progress import progress
from radarxai.runs.cache import Arrays, Job
from radarxai.runs.keys import LIBRARIES, digest
from radarxai.runs.lifetime import end_with
from radarxai.settings import Settings
from radarxai.training.devices import checked_device

MAX_WORKERS = 4  # unless the reader asks for more: each holds its own copy of a training set
TIMEOUT_S = 20  # for a scheduler to answer, and again for its first worker


def run_jobs(
    jobs: list[Job], settings: Settings, *, epochs: int, here: bool = False
) -> list[Arrays]:
    """Load each job's result, or run the missing ones side by side under one progress bar.

    Parameters
    ----------
    jobs : list of Job
        Each is `step.job(...)` of a function that is decorated with `cached`.
    settings : Settings
        They say how many processes to use, or which cluster.
    epochs : int
        Of one job, for the progress bar.
    here : bool
        Keep the jobs in this process, because they are quick or read this machine's files.

    Examples
    --------
    >>> from radarxai.runs.cache import cached
    >>> double = cached("example")(lambda x: {"y": [2 * x]})
    >>> run_jobs([double.job(1), double.job(4)], Settings(profile="smoke"), epochs=1)
    [{'y': array([2])}, {'y': array([8])}]
    """
    results = {job.key: job.load(settings.cache) for job in jobs}
    missing = {job.key: job for job in jobs if results[job.key] is None}
    remote = settings.scheduler and not here

    def done() -> int:
        return sum(
            job.epochs_done(settings.cache) if results[key] is None else epochs
            for key, job in missing.items()
        )

    if missing:
        folder = None if remote else settings.cache  # a remote worker has a cache of its own
        with _pool(len(missing), settings, here) as pool, _progress(done, len(missing) * epochs):
            for key, result in pool(joblib.delayed(_work)(job, folder) for job in missing.values()):
                if remote:
                    missing[key].save(settings.cache, result)
                results[key] = result
    return [results[job.key] or {} for job in jobs]


def _work(job: Job, folder: Path | None) -> tuple[str, Arrays]:
    if not job.key.endswith(digest(job.call)):
        raise InputError(
            "a worker has other code or libraries than this process. If you edited radarxai, "
            f"restart. On a cluster, install the same versions; it has {LIBRARIES}"
        )
    return job.key, job.run(folder or Settings().cache)


@contextmanager
def _pool(jobs: int, settings: Settings, here: bool) -> Iterator[joblib.Parallel]:
    """A pool that gives each result as soon as it is there."""
    pool = partial(joblib.Parallel, return_as="generator_unordered", batch_size=1, mmap_mode="c")
    if here:
        yield pool(1)
    elif settings.scheduler:
        with connect(settings.scheduler), joblib.parallel_config("dask"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a job's training set
            yield pool(-1)
    else:
        count = min(MAX_WORKERS, joblib.cpu_count())
        if (jobs, count) == (3, 2):  # three end sooner together than as two and one
            count = 3
        if settings.profile == "smoke" or checked_device(settings.device) != "cpu":
            count = 1  # a smoke job ends before a process has started, and one job fills a GPU
        yield pool(min(settings.jobs or count, jobs), initializer=end_with, initargs=(os.getpid(),))


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the Dask scheduler at this address, once that has a worker."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: install radarxai with the extra [dask]") from None
    try:
        client = Client(address, timeout=TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=TIMEOUT_S)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no worker") from None
        yield client


@contextmanager
def _progress(done: Callable[[], int], total: int) -> Iterator[None]:
    finished = threading.Event()
    with progress(None, "training", total=total, initial=done(), unit="epoch", smoothing=0) as bar:

        def watch() -> None:
            while not finished.wait(2):
                bar.update(max(done() - bar.n, 0))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
