"""What the chapters on the Doppler paper share: the recordings and the trained networks."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from radarxai import InputError
from radarxai.doppler import Recordings, load_recordings, plan
from radarxai.doppler.formats import FORMATS, MAG, NEW_FORMATS, REPRESENTATIONS, source
from radarxai.doppler.networks import MultiDomain, SingleDomain
from radarxai.doppler.reading import Reading
from radarxai.doppler.simulation.dataset import record
from radarxai.doppler.splits import Split, group_split, random_split
from radarxai.doppler.training import SCORED, train_meta, train_network
from radarxai.doppler.transform import Maps
from radarxai.experiments.doppler_runs import Runs
from radarxai.experiments.profiles import SEEDS, get_profile
from radarxai.results.page import Stamp
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import Settings
from radarxai.training import Recipe
from radarxai.training.devices import checked_device
from radarxai.training.weights import with_weights


class DopplerStudy:
    """The recordings, splits and trained networks of one run.

    Parameters
    ----------
    settings : Settings
        Without `doppler_data`, the recordings are simulated.
    reading : Reading, optional
        How the paper's gaps are filled. By default as came nearest to its tables.
    told : dict, optional
        Arguments of `load_recordings`, for what the files of `doppler_data` cannot say.

    Attributes
    ----------
    recordings : Recordings
    channels : tuple of str
        The representations that the data allow: all five, or the magnitude alone.
    seeds : list of int
        One for each network of an experiment.

    Examples
    --------
    >>> study = DopplerStudy(Settings(profile="smoke"))
    >>> study.single(["Magnitude"])["Magnitude"]["clean"].shape  # seeds, recordings, classes
    (2, 34, 6)
    """

    def __init__(
        self, settings: Settings, reading: Reading | None = None, *, told: dict | None = None
    ) -> None:
        self.told = told or {}
        self.settings = settings
        self.reading = reading or Reading()
        self.profile = get_profile(settings.profile).doppler
        self.seed = settings.seed
        self.device = checked_device(settings.device)
        self.recordings = self._load()

        path = settings.doppler_data
        origin = "simulated" if self.recordings.simulated else "measured"
        self.stamp = Stamp(
            f"{origin}: {path.name}" if path else origin, settings.profile, self.seed
        )
        self.has_phase = self.recordings.has_phase
        self.channels = REPRESENTATIONS if self.has_phase else (MAG,)
        self.seeds = [self.seed * SEEDS + i for i in range(self.profile.seeds)]
        self._parts: dict[bool, dict[str, Maps]] = {}

    def under(self, **choices: Any) -> "DopplerStudy":
        """The same study with other choices of its `Reading`, as in `study.under(scale="rms")`."""
        other = self.on(self.recordings)
        other.reading = replace(self.reading, **choices)
        if other.reading.bins != self.reading.bins:
            other.recordings = other._load()
        return other

    def on(self, recordings: Recordings) -> "DopplerStudy":
        """The same study on an altered version of its recordings."""
        other = copy.copy(self)
        other.recordings = recordings
        other._parts = {}
        return other

    def at_size(self, size: int) -> "DopplerStudy":
        """The same study on maps of `size` rows and columns."""
        other = self.on(self.recordings)
        other.profile = replace(self.profile, size=size)
        return other

    def with_seeds(self, count: int) -> "DopplerStudy":
        """The same study with `count` networks for each experiment, its own first."""
        other = copy.copy(self)
        other.seeds = [self.seed * SEEDS + i % SEEDS + 1000 * (i // SEEDS) for i in range(count)]
        return other

    def simulated(self, *, visit: int = 0, hum: bool = True) -> Recordings:
        """The simulated recordings. On each `visit` the same people do everything anew."""
        all_bins = self.reading.bins == "all"
        stored = _simulate(self.profile.people, self.seed, all_bins, visit, hum)
        return Recordings.from_arrays(stored)

    def split(self, by_group: bool = False) -> Split:
        """The training, validation and test parts: drawn at random, or by whole groups."""
        if by_group:
            return group_split(self.recordings.label, self.recordings.group, seed=self.seed)
        return random_split(self.recordings.label, seed=self.seed)

    @cached_property
    def why_no_group_split(self) -> str | None:
        try:
            self.split(by_group=True)
        except ValueError as error:
            return str(error)
        return None

    def maps(self, index: np.ndarray | None = None, *, snr_db: float | None = None) -> Maps:
        """The maps of all or some recordings, at this run's size and under its reading."""
        size = self.profile.size
        return self.reading.maps(self.recordings, size, index=index, snr_db=snr_db, seed=self.seed)

    def parts(self, by_group: bool = False) -> dict[str, Maps]:
        """The maps of "train", of "validation", and of the test part, "clean" and at "0 dB"."""
        if by_group not in self._parts:
            split = self.split(by_group)
            snr_db = 0 if self.reading.noisy_training else None
            self._parts[by_group] = {
                "train": self.maps(split.train, snr_db=snr_db),
                "validation": self.maps(split.validation, snr_db=snr_db),
                "clean": self.maps(split.test),
                "0 dB": self.maps(split.test, snr_db=0),
            }
        return self._parts[by_group]

    def possible(self, formats: list[str]) -> dict[str, tuple[str, ...]]:
        """The channels of each of these formats, the paper's or ours, that the data allow."""
        known = FORMATS | NEW_FORMATS
        return {f: known[f] for f in formats if set(map(source, known[f])) <= set(self.channels)}

    def single(
        self,
        formats: list[str],
        *,
        by_group: bool = False,
        recipe: Recipe | None = None,
        kind: Callable = SingleDomain,
    ) -> dict[str, Runs]:
        """A network for each seed and each of the formats that the data allow (Section 4.2).

        `recipe` takes the place of the profile's, and `kind` of the paper's network.
        """
        return self._train(kind, recipe or self.profile.single, self.possible(formats), by_group)

    def multi(self, *, by_group: bool = False) -> Runs:
        """The multi-domain network (Section 4.3): scores are (seeds, tests, channels, classes)."""
        return self._train(MultiDomain, self.profile.multi, {"": self.channels}, by_group)[""]

    def meta(self, channels: tuple[str, ...], *, by_group: bool = False) -> dict[str, Runs]:
        """The four meta classifiers (Table 5), on these encoders of the same seed's network."""
        multi = self.multi(by_group=by_group)
        chosen = [multi.channels.index(channel) for channel in channels]
        parts = self.parts(by_group).items()
        features = {
            "Confidence": {part: softmax(multi.scores(maps), axis=-1) for part, maps in parts},
            "Embedding": {part: multi.embeddings(maps) for part, maps in parts},
        }
        y = [self.recordings.target[part] for part in self.split(by_group)]
        recipe = self.profile.meta
        jobs: dict[str, list] = {}
        for name, of_part in features.items():
            for i, seed in enumerate(self.seeds):
                x = {part: values[i][:, chosen] for part, values in of_part.items()}
                for activation in ("Linear", "LeakyReLU"):
                    job = _meta.job(x, y, activation != "Linear", recipe, seed)
                    jobs.setdefault(f"{name}, {activation}", []).append(job)
        return {name: Runs(r, y[2]) for name, r in self.run(jobs, recipe, here=True).items()}

    def run(
        self, jobs: dict[str, list], recipe: Recipe, *, here: bool = False
    ) -> dict[str, list[Arrays]]:
        """Run the jobs of several experiments side by side, and give each one's results."""
        every = [job for some in jobs.values() for job in some]
        results = iter(run_jobs(every, self.settings, epochs=recipe.epochs, here=here))
        return {name: [next(results) for _ in some] for name, some in jobs.items()}

    def builder(self, kind: Callable, channels: int) -> partial:
        """A function that makes a new `SingleDomain` or `MultiDomain` of this run's size."""
        classes = len(self.recordings.classes)
        return partial(kind, channels, classes, size=self.profile.size, widths=self.profile.widths)

    def _train(
        self, kind: Callable, recipe: Recipe, inputs: dict[str, tuple[str, ...]], by_group: bool
    ) -> dict[str, Runs]:
        parts = self.parts(by_group)
        y = [self.recordings.target[part] for part in self.split(by_group)]
        job = partial(
            _network.job,
            train=(parts["train"], y[0]),
            validation=(parts["validation"], y[1]),
            recipe=recipe,
            by_rms=self.reading.scale == "rms",
            augment=self.reading.augment,
            device=self.device,
        )
        builds = {name: self.builder(kind, len(channels)) for name, channels in inputs.items()}
        jobs = {
            name: [job(builds[name], channels=channels, seed=seed) for seed in self.seeds]
            for name, channels in inputs.items()
        }
        runs = {}
        for name, results in self.run(jobs, recipe).items():
            networks = [with_weights(builds[name](), result) for result in results]
            trained = Runs(results, y[2], networks, inputs[name])
            runs[name] = trained.tested_on({part: parts[part] for part in SCORED}, y[2])
        return runs

    def _load(self) -> Recordings:
        path = self.settings.doppler_data
        if not path:
            return self.simulated()
        all_bins = self.reading.bins == "all" and path.is_dir()
        return Recordings.from_arrays(_read(path, all_bins, self.told))


_network = cached("network")(train_network)
_meta = cached("meta")(train_meta)


@cached("recordings")
def _simulate(people: int, seed: int, all_bins: bool, visit: int, hum: bool) -> Arrays:
    takes = plan(people, seed=seed)
    takes = [replace(take, repetition=take.repetition + 3 * visit) for take in takes]
    return record(takes, all_bins=all_bins, hum=hum).to_arrays()


@cached("recordings")
def _read(path: Path, all_bins: bool, told: dict[str, Any]) -> Arrays:
    """Recordings that cannot be split are refused here."""
    recordings = load_recordings(path, all_bins=all_bins, **told)
    try:
        random_split(recordings.label)
    except ValueError as error:
        note = f" ({len(recordings.dropped)} duplicates were dropped)" if recordings.dropped else ""
        raise InputError(f"{path}: {error}{note}") from None
    return recordings.to_arrays()
