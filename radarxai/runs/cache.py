"""The one way to cache: a decorator for steps that read data or train."""

import glob
import inspect
import shutil
import threading
from collections.abc import Callable
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from radarxai.files import read_sealed, write_sealed
from radarxai.runs.keys import digest
from radarxai.settings import Settings
from radarxai.training.weights import Arrays

_ONE_AT_A_TIME = threading.RLock()  # the threads of a process share torch's random numbers


def cached(kind: str) -> Callable[[Callable[..., Arrays]], "Step"]:
    """Keep a function's result on disk, so that it runs once for each set of arguments.

    The key is made from the arguments and from all the code that the function reaches. The
    function returns a dict of arrays. If it has a parameter `checkpoint`, it is given a folder of
    its own, which lasts until it has finished. Name a file that it reads by a `Path` argument.

    Parameters
    ----------
    kind : str
        One word, under which `radarxai cache` lists the results.

    Examples
    --------
    >>> @cached("example")
    ... def squares(n):
    ...     print("working")
    ...     return {"y": np.arange(n) ** 2}
    >>> squares(3)
    working
    {'y': array([0, 1, 4])}
    >>> squares(n=3)
    {'y': array([0, 1, 4])}
    """
    if not isinstance(kind, str) or not kind.isidentifier():
        raise TypeError(f'`cached` takes one word, as in @cached("network"), not {kind!r}')
    return partial(Step, kind)


class Step:
    """A cached function. Call it, or make a `job` of the call for `run_jobs`."""

    def __init__(self, kind: str, function: Callable[..., Arrays]) -> None:
        update_wrapper(self, function)
        self.kind = kind
        self.function = function

    def __call__(self, *args: Any, **kwargs: Any) -> Arrays:
        return self.job(*args, **kwargs).run(Settings().cache)

    def job(self, *args: Any, **kwargs: Any) -> "Job":
        given = inspect.signature(self.function).bind_partial(*args, **kwargs)
        return Job(self.kind, partial(self.function, *given.args, **given.kwargs))


class Job:
    """One call of a cached function, which any process can carry out."""

    def __init__(self, kind: str, call: partial) -> None:
        self.call = call
        self.key = f"{kind}-{digest(call)}"

    def load(self, folder: Path) -> Arrays | None:
        """The stored result. It is None if that is missing or damaged."""
        return read_sealed(folder / f"{self.key}.npz", lambda file: dict(np.load(file)))

    def save(self, folder: Path, result: Arrays) -> None:
        write_sealed(
            folder / f"{self.key}.npz", lambda file: np.savez(file, allow_pickle=False, **result)
        )

    def run(self, folder: Path) -> Arrays:
        """Load the result, or work it out. If another process is at it, wait for that one."""
        folder.mkdir(parents=True, exist_ok=True)
        checkpoint = folder / f"{self.key}.run"
        with _ONE_AT_A_TIME, FileLock(folder / f"{self.key}.lock"):
            result = self.load(folder)
            if result is None:
                call = self.call
                if "checkpoint" in inspect.signature(call).parameters:
                    call = partial(call, checkpoint=checkpoint)
                threads = torch.get_num_threads()
                torch.set_num_threads(1)  # threads change the order of sums, and so the result
                try:
                    # Copies, like loaded arrays, share no memory with an argument.
                    result = {name: np.asarray(x).copy("A") for name, x in call().items()}
                finally:
                    torch.set_num_threads(threads)
                self.save(folder, result)
            shutil.rmtree(checkpoint, ignore_errors=True)
        return result

    def epochs_done(self, folder: Path) -> int:
        """How far an unfinished training has come, over all its stages."""
        names = glob.glob("**/*.epoch", root_dir=folder / f"{self.key}.run", recursive=True)
        latest = dict(sorted((path.parent, int(path.stem)) for path in map(Path, names)))
        return sum(latest.values())
