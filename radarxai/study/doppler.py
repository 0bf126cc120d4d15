"""The Doppler paper's experiments as cached steps, for any notebook to ask for in any order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from radarxai.doppler import Transform
from radarxai.doppler.formats import FORMATS, MAG, NEW_FORMATS, REPRESENTATIONS, source
from radarxai.doppler.splits import Split, group_split, random_split
from radarxai.study import cache
from radarxai.study.doppler_data import cached_recordings
from radarxai.study.doppler_runs import Setup, needed, pictures_of_parts, train_meta, train_network
from radarxai.study.jobs import Job, run_cached, side_by_side
from radarxai.study.options import checked_device, checked_path, checked_seed
from radarxai.study.profiles import SEEDS, get_profile
from radarxai.study.results import Stamp

META = [
    (source, activation)
    for source in ("Confidence", "Embedding")
    for activation in ("Linear", "LeakyReLU")
]


@dataclass(frozen=True)
class Runs:
    """One experiment, once for each seed."""

    results: list[cache.Arrays]
    target: np.ndarray  # the true classes of the test recordings

    def __getitem__(self, name: str) -> np.ndarray:
        """A learning curve, or the scores on "validation", "clean" or "0 dB": (seeds, ...)."""
        return np.stack([result[name] for result in self.results])

    def correct(self, condition: str = "clean") -> np.ndarray:
        """Which test recordings each seed gets right: (seeds, recordings)."""
        return self[condition].argmax(axis=-1) == self.target


class DopplerStudy:
    """The data, splits and trained networks of one profile, data set and seed."""

    def __init__(
        self,
        profile: str = "laptop",
        doppler_data: str | Path | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.profile = get_profile(profile).doppler
        self.seed, self.device = checked_seed(seed), checked_device(device)
        path = checked_path(doppler_data, "the Doppler data")
        self.recordings, self._data_key = cached_recordings(
            path, people=self.profile.people, seed=seed
        )
        self.has_phase = self.recordings.has_phase
        origin = "simulated" if self.recordings.simulated else "measured"
        self.stamp = Stamp(f"{origin}: {path.resolve().name}" if path else origin, profile, seed)

        self.transform = Transform(self.profile.size)
        self.channels = REPRESENTATIONS if self.has_phase else (MAG,)
        self.formats = [f for f, needs in FORMATS.items() if set(needs) <= set(self.channels)]
        self.seeds = [seed * SEEDS + i for i in range(self.profile.seeds)]

    def split(self, by_group: bool = False) -> Split:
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

    def single(self, formats: list[str], **changes: Any) -> dict[str, Runs]:
        """A network for each of the formats that the data allow (Section 4.2).

        `changes` are fields of `Setup`, such as `by_group=True`.
        """
        inputs = self.possible(formats)
        setup = replace(Setup(self.transform), **changes)
        return dict(
            zip(inputs, self._networks([*inputs.values()], setup, multi=False), strict=True)
        )

    def possible(self, formats: list[str]) -> dict[str, tuple[str, ...]]:
        """The channels of each of these formats, the paper's or ours, that the data allow."""
        known = FORMATS | NEW_FORMATS
        return {f: known[f] for f in formats if set(map(source, known[f])) <= set(self.channels)}

    def multi(self, *, by_group: bool = False) -> Runs:
        """The multi-domain network (Section 4.3): scores are (seeds, tests, channels, classes)."""
        return self._networks([self.channels], Setup(self.transform, by_group), multi=True)[0]

    def multi_formats(self, *, by_group: bool = False) -> dict[str, Runs]:
        """The multi-domain network read through each format, by adding its encoders' scores."""
        multi = self.multi(by_group=by_group)

        def summed(name: str) -> Runs:
            chosen = [self.channels.index(channel) for channel in FORMATS[name]]
            parts = ("validation", "clean", "0 dB")
            return Runs(
                [{p: r[p][:, chosen].sum(axis=1) for p in parts} for r in multi.results],
                multi.target,
            )

        return {name: summed(name) for name in self.formats}

    def meta(self, *, by_group: bool = False) -> dict[str, Runs]:
        """The four meta classifiers (Table 5), each on top of the same seed's network."""
        split, target = self.split(by_group), self.recordings.target

        def prepare() -> list[Job]:
            bases = self.multi(by_group=by_group).results
            job = partial(train_meta, target=target, split=split, profile=self.profile)
            return [
                partial(job, base, source=source, leaky=activation != "Linear", seed=seed)
                for source, activation in META
                for seed, base in zip(self.seeds, bases, strict=True)
            ]

        keys = [self.key("meta", kind, by_group, seed) for kind in META for seed in self.seeds]
        results = run_cached(
            keys, prepare, epochs=self.profile.meta.epochs, label="meta classifiers", parallel=None
        )
        return dict(zip(map(", ".join, META), self.by_seed(results, split), strict=True))

    def _networks(self, inputs: list[tuple[str, ...]], setup: Setup, *, multi: bool) -> list[Runs]:
        split = self.split(setup.by_group)
        runs = [(channels, seed) for channels in inputs for seed in self.seeds]

        def prepare() -> list[Job]:
            parts = pictures_of_parts(self.recordings, split, setup, seed=self.seed)
            job = partial(
                train_network,
                target=self.recordings.target,
                split=split,
                multi=multi,
                rescale=setup.scale == "channel",
                profile=self.profile,
                device=self.device,
            )
            return [
                partial(job, needed(parts, channels), channels, seed=seed)
                for channels, seed in runs
            ]

        epochs = (self.profile.multi if multi else self.profile.single).epochs
        results = self.train(
            [self.key("network", run, multi, setup) for run in runs], prepare, epochs
        )
        return self.by_seed(results, split)

    def train(
        self, keys: list[str], prepare: Callable[[], list[Job]], epochs: int
    ) -> list[cache.Arrays]:
        """Load these networks' results, or train them side by side."""
        parallel = side_by_side(self.device, self.stamp.profile)
        label = f"training {len(keys)} networks"
        return run_cached(keys, prepare, epochs=epochs, label=label, parallel=parallel)

    def by_seed(self, results: list[cache.Arrays], split: Split) -> list[Runs]:
        n, target = len(self.seeds), self.recordings.target[split.test]
        return [Runs(results[i : i + n], target) for i in range(0, len(results), n)]

    def key(self, kind: str, *settings: Any, step: str = "study/doppler.py") -> str:
        """A cache key for a result of the code in `step` on these data."""
        code, sizes = cache.source_key(step), replace(self.profile, seeds=0)  # a run is one seed
        return cache.key(
            kind, self._data_key, code, sizes, self.transform, self.seed, self.device, settings
        )
