"""What the chapters on the Doppler paper share: the recordings and the trained networks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from radarxai import InputError
from radarxai.doppler import Recordings, Transform, load_recordings, simulate
from radarxai.doppler.formats import FORMATS, MAG, NEW_FORMATS, REPRESENTATIONS, source
from radarxai.doppler.networks import MultiDomain, SingleDomain
from radarxai.doppler.splits import Split, group_split, random_split
from radarxai.doppler.training import SCORED, pictures_of_parts, train_meta, train_network
from radarxai.experiments.profiles import SEEDS, get_profile
from radarxai.results.page import Stamp
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import Settings
from radarxai.training import Recipe
from radarxai.training.devices import checked_device
from radarxai.training.weights import with_weights


@dataclass(frozen=True)
class Runs:
    """One experiment, once for each seed. `target` holds the classes of the test recordings.

    Examples
    --------
    >>> runs = Runs([{"clean": np.array([[0.9, 0.1], [0.6, 0.4]])}], target=np.array([0, 1]))
    >>> runs.correct()
    array([[ True, False]])
    """

    results: list[Arrays]
    target: np.ndarray

    def __getitem__(self, name: str) -> np.ndarray:
        """A learning curve, or the scores on "validation", "clean" or "0 dB": (seeds, ...)."""
        return np.stack([result[name] for result in self.results])

    def correct(self, condition: str = "clean") -> np.ndarray:
        """Which test recordings each seed gets right: (seeds, recordings)."""
        return self[condition].argmax(axis=-1) == self.target


class DopplerStudy:
    """The recordings, splits and trained networks of one run.

    Parameters
    ----------
    settings : Settings
        Without `doppler_data`, the recordings are simulated.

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

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profile = get_profile(settings.profile).doppler
        self.seed = settings.seed
        self.device = checked_device(settings.device)
        path = settings.doppler_data
        stored = _read(path) if path else _simulate(self.profile.people, self.seed)
        self.recordings = Recordings.from_arrays(stored)

        origin = "simulated" if self.recordings.simulated else "measured"
        self.stamp = Stamp(
            f"{origin}: {path.name}" if path else origin, settings.profile, self.seed
        )
        self.has_phase = self.recordings.has_phase
        self.transform = Transform(self.profile.size)
        self.channels = REPRESENTATIONS if self.has_phase else (MAG,)
        self.seeds = [self.seed * SEEDS + i for i in range(self.profile.seeds)]
        self._multi: dict[bool, Runs] = {}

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

    def possible(self, formats: list[str]) -> dict[str, tuple[str, ...]]:
        """The channels of each of these formats, the paper's or ours, that the data allow."""
        known = FORMATS | NEW_FORMATS
        return {f: known[f] for f in formats if set(map(source, known[f])) <= set(self.channels)}

    def single(
        self,
        formats: list[str],
        *,
        by_group: bool = False,
        transform: Transform | None = None,
        noise: Literal["in test", "in training", "alone"] = "in test",
        scale: Literal["channel", "peak"] = "channel",
    ) -> dict[str, Runs]:
        """A network for each seed and each of the formats that the data allow (Section 4.2).

        `transform`, `noise` and `scale` are as for `pictures_of_parts`.
        """
        split = self.split(by_group)
        transform = transform or self.transform
        parts = pictures_of_parts(self.recordings, split, transform, noise, scale, seed=self.seed)
        inputs = self.possible(formats)
        return self._train(SingleDomain, self.profile.single, parts, inputs, split, scale)

    def multi(self, *, by_group: bool = False) -> Runs:
        """The multi-domain network (Section 4.3): scores are (seeds, tests, channels, classes)."""
        if by_group not in self._multi:
            split = self.split(by_group)
            parts = pictures_of_parts(self.recordings, split, self.transform, seed=self.seed)
            runs = self._train(MultiDomain, self.profile.multi, parts, {"": self.channels}, split)
            self._multi[by_group] = runs[""]
        return self._multi[by_group]

    def multi_formats(self, *, by_group: bool = False) -> dict[str, Runs]:
        """The multi-domain network read through each format, by adding its encoders' scores."""
        multi = self.multi(by_group=by_group)
        formats = {}
        for name, channels in self.possible(list(FORMATS)).items():
            chosen = [self.channels.index(channel) for channel in channels]
            summed = [{p: r[p][:, chosen].sum(axis=1) for p in SCORED} for r in multi.results]
            formats[name] = replace(multi, results=summed)
        return formats

    def meta(self, *, by_group: bool = False) -> dict[str, Runs]:
        """The four meta classifiers (Table 5), each on top of the same seed's network."""
        split = self.split(by_group)
        y = [self.recordings.target[part] for part in split]
        jobs: dict[str, list] = {}
        for seed, base in zip(self.seeds, self.multi(by_group=by_group).results, strict=True):
            features = {
                "Confidence": {p: softmax(base[p], axis=-1) for p in ("train", *SCORED)},
                "Embedding": {p: base[f"embedding {p}"] for p in ("train", *SCORED)},
            }
            for name, x in features.items():
                for activation in ("Linear", "LeakyReLU"):
                    job = _meta.job(x, y, activation != "Linear", self.profile.meta, seed)
                    jobs.setdefault(f"{name}, {activation}", []).append(job)
        return self.run(jobs, split, self.profile.meta, here=True)

    def run(
        self, jobs: dict[str, list], split: Split, recipe: Recipe, *, here: bool = False
    ) -> dict[str, Runs]:
        """Run each experiment's jobs, one for each seed, all side by side."""
        every = [job for seeds in jobs.values() for job in seeds]
        results = iter(run_jobs(every, self.settings, epochs=recipe.epochs, here=here))
        target = self.recordings.target[split.test]
        return {name: Runs([next(results) for _ in jobs[name]], target) for name in jobs}

    def networks(self, runs: Runs) -> list[Any]:
        """Each seed's network of `single` or `multi`, on the CPU and in eval mode."""
        kind = MultiDomain if runs["clean"].ndim == 4 else SingleDomain
        build = self.builder(kind, runs["scale"][0].size)
        return [with_weights(build(), result) for result in runs.results]

    def builder(self, kind: Callable, channels: int) -> partial:
        """A function that makes a new `SingleDomain` or `MultiDomain` of this run's size."""
        classes = len(self.recordings.classes)
        return partial(kind, channels, classes, size=self.profile.size, widths=self.profile.widths)

    def _train(
        self,
        kind: Callable,
        recipe: Recipe,
        parts: dict[str, Arrays],
        inputs: dict[str, tuple[str, ...]],
        split: Split,
        scale: str = "channel",
    ) -> dict[str, Runs]:
        y = [self.recordings.target[part] for part in split]
        jobs = {}
        for name, channels in inputs.items():
            build = self.builder(kind, len(channels))
            needed = {part: {s: parts[part][s] for s in map(source, channels)} for part in parts}
            jobs[name] = [
                _network.job(build, needed, channels, scale, y, recipe, seed, self.device)
                for seed in self.seeds
            ]
        return self.run(jobs, split, recipe)


_network = cached("network")(train_network)
_meta = cached("meta")(train_meta)


@cached("recordings")
def _simulate(people: int, seed: int) -> Arrays:
    return simulate(people, seed=seed).to_arrays()


@cached("recordings")
def _read(path: Path) -> Arrays:
    """Recordings that cannot be split are refused here."""
    recordings = load_recordings(path)
    try:
        random_split(recordings.label)
    except ValueError as error:
        note = f" ({len(recordings.dropped)} duplicates were dropped)" if recordings.dropped else ""
        raise InputError(f"{path}: {error}{note}") from None
    return recordings.to_arrays()
