"""All that a reader can set: the notebooks' parameters, and four environment variables."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_data_path

from radarxai import InputError

FILES = {  # the parameters that name a reader's own files
    "doppler_data": "a folder of recordings or a .npz archive (default: simulated)",
    "rod2021": "the folder of the ROD2021 download (default: simulated)",
    "record_weights": "a checkpoint of the published RECORD (default: the book's own detector)",
    "concepts": "a CSV file of your own concept sets (default: the twelve basic concepts)",
    "rdrd": "the RDRD zip or its folder (default: the copy from `fetch rdrd`)",
}
NO_RDRD = (
    "the measured part needs the RDRD data set. Get it with `radarxai fetch rdrd`, or name its "
    "zip with --rdrd, which in a notebook is the parameter `rdrd`"
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a run. Each argument is a notebook parameter, and an option of the build.

    Parameters
    ----------
    profile : str
        The size of the run: "smoke", "laptop", "paper" or "paper-once".
    seed : int
        Decides the simulated data, the splits and the training.
    device : str
        "cpu", "cuda", or "auto" for a GPU if there is one.
    retrain : bool
        Train the detector and the autoencoder, even where the book comes with them.
    doppler_data, rod2021, record_weights, concepts, rdrd : str or Path, optional
        Your own files, in place of the book's data, detector and concept sets.
    unseen : str, optional
        The sequences of `rod2021` that `record_weights` were not trained on, parted by commas.

    Attributes
    ----------
    cache, results, jobs, scheduler
        Where a run works, which changes no result. They come from the environment variables
        RADARXAI_CACHE, RADARXAI_RESULTS, RADARXAI_JOBS and RADARXAI_SCHEDULER.

    Examples
    --------
    >>> Settings(profile="smoke", doppler_data="sky.npz").doppler_data.suffix
    '.npz'
    """

    profile: str = "laptop"
    seed: int = 0
    device: str = "auto"
    retrain: bool = False
    doppler_data: Path | None = None
    rod2021: Path | None = None
    record_weights: Path | None = None
    concepts: Path | None = None
    rdrd: Path | None = None
    unseen: str | None = None

    cache: Path = field(init=False)
    results: Path | None = field(init=False)
    jobs: int | None = field(init=False)
    scheduler: str | None = field(init=False)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**31:
            raise InputError(f"the seed must be a whole number below 2**31, not {self.seed!r}")
        if self.unseen is not None and not (self.rod2021 and self.record_weights):
            raise InputError("--unseen goes with both --rod2021 and --record-weights")
        jobs = os.environ.get("RADARXAI_JOBS", "").strip()
        if jobs and not (jobs.isdecimal() and 1 <= int(jobs) <= 256):
            raise InputError(f"the number of jobs must be from 1 to 256, not {jobs!r}")
        cache = os.environ.get("RADARXAI_CACHE") or user_cache_path("radarxai")
        vars(self).update(  # the only way to fill in a frozen dataclass
            {name: _path(name, getattr(self, name)) for name in FILES},
            cache=_path("cache", cache),
            results=_path("results", os.environ.get("RADARXAI_RESULTS") or None),
            jobs=int(jobs) if jobs else None,
            scheduler=os.environ.get("RADARXAI_SCHEDULER") or None,
        )

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments, as a notebook takes them."""
        given = {name: getattr(self, name) for name in PARAMETERS}
        return given | {name: str(given[name]) for name in FILES if given[name]}

    @property
    def rdrd_data(self) -> Path | None:
        """RDRD as given, or else the fetched copy, if there is one."""
        return self.rdrd or (rdrd_path() if rdrd_path().is_file() else None)


PARAMETERS = [option.name for option in fields(Settings) if option.init]


def rdrd_path() -> Path:
    """Where `radarxai fetch rdrd` keeps the data set, whether or not it is there yet."""
    return user_data_path("radarxai") / "rdrd.zip"


def _path(name: str, path: str | Path | None) -> Path | None:
    if path == "":  # often an unset shell variable, and it would mean the current folder
        raise InputError(f"the path of `{name}` is empty")
    return None if path is None else Path(path).expanduser().resolve()
