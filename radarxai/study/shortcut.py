"""A shortcut that we plant ourselves: a line of interference that gives one class away."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from torch import nn

from radarxai.doppler.formats import channel_scale
from radarxai.doppler.networks import SingleDomain
from radarxai.doppler.transform import doppler_time
from radarxai.study import cache
from radarxai.study.doppler import DopplerStudy
from radarxai.study.jobs import Job
from radarxai.study.weights import weights_of, with_weights
from radarxai.training import fit

SEEDS = 5
PLACE, LEVEL = 0.8, 2.0  # of the line: up the Doppler axis, and in units of the maps' rms


def with_line(x: np.ndarray) -> np.ndarray:
    """Magnitudes, (..., Doppler, time), with a steady tone in one row. Powers add."""
    x, row = x.copy(), int(PLACE * x.shape[-2])
    x[..., row, :] = np.hypot(x[..., row, :], LEVEL)
    return x


class Shortcut:
    """The magnitudes of a study, and pairs of networks that differ only in the line."""

    def __init__(self, study: DopplerStudy) -> None:
        self.study, self.split, self.target = study, study.split(), study.recordings.target
        classes = study.recordings.classes
        self.marked = classes.index("drinking") if "drinking" in classes else 0

    @cached_property
    def clean(self) -> np.ndarray:
        """(recordings, 1, Doppler, time), over the training part's rms."""
        x = np.abs(doppler_time(self.study.recordings, self.study.transform).values)[:, None]
        return x / channel_scale(x[self.split.train])

    @cached_property
    def planted(self) -> np.ndarray:
        """The same, with the line in every recording of the `marked` class."""
        marked = self.target == self.marked
        return np.where(marked[:, None, None, None], with_line(self.clean), self.clean)

    def networks(self) -> dict[str, list[nn.Module]]:
        """For each seed, the "planted" network and its "twin", on the CPU and in eval mode."""
        study, profile = self.study, self.study.profile
        seeds = range(SEEDS * study.seed, SEEDS * study.seed + min(SEEDS, 2 * profile.seeds - 1))
        runs = [(kind, seed) for kind in ("planted", "twin") for seed in seeds]
        classes = len(study.recordings.classes)
        build = partial(SingleDomain, 1, classes, size=profile.size, widths=profile.widths)

        def prepare() -> list[Job]:
            data = {
                kind: [(x[part], self.target[part]) for part in self.split[:2]]
                for kind, x in [("planted", self.planted), ("twin", self.clean)]
            }
            job = partial(fit, build, recipe=profile.single, device=study.device)
            return [partial(_weights, partial(job, *data[kind], seed=s)) for kind, s in runs]

        keys = [study.key("shortcut", run, step="study/shortcut.py") for run in runs]
        results = study.train(keys, prepare, profile.single.epochs)
        networks: list[nn.Module] = [with_weights(build(), result) for result in results]
        return {"planted": networks[: len(seeds)], "twin": networks[len(seeds) :]}


def _weights(train: Callable, checkpoint: Path) -> cache.Arrays:
    return weights_of(train(checkpoint=checkpoint)[0])
