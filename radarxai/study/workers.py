"""Where independent runs go: to processes of this machine, or to a Dask cluster."""

import os
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import joblib
import psutil

from radarxai import InputError

MAX_WORKERS = 4  # unless the reader asks for more: each holds its own copy of a training set
TIMEOUT_S = 20  # for a scheduler to answer, and again for its first worker


def on_cluster() -> str | None:
    """The address of the reader's scheduler, if there is one."""
    return os.environ.get("RADARXAI_SCHEDULER") or None


def asked_jobs() -> int | None:
    if not (text := os.environ.get("RADARXAI_JOBS", "").strip()):
        return None
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise InputError(f"the number of jobs must be a whole number from 1 to 256, not {text!r}")
    return int(text)


@contextmanager
def workers(runs: int, parallel: bool | None) -> Iterator[joblib.Parallel]:
    """A pool that gives each result as soon as it is there. `parallel` is as in `run_cached`."""
    pool = partial(joblib.Parallel, return_as="generator_unordered", batch_size=1)
    if parallel is None:
        yield pool(1)
    elif address := on_cluster():
        with connect(address), joblib.parallel_config("dask"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # a run's training set
            yield pool(-1)
    else:
        cores = joblib.cpu_count()  # three runs on two cores end sooner together than as 2 + 1
        usual = min(MAX_WORKERS, cores + ((runs, cores) == (3, 2))) if parallel else 1
        count = min(asked_jobs() or usual, runs)
        yield pool(count, initializer=end_with, initargs=(os.getpid(),))


def end_with(pid: int) -> None:
    """End this helper process when that one ends. A kill would otherwise leave it working."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def connect(address: str) -> Iterator[Any]:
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
