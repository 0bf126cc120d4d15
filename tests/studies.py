"""What the tests of the studies share."""

from functools import cache, partial

import numpy as np
import torch

from radarxai.doppler import Transform, doppler_time
from radarxai.doppler.timeline import Timeline, banded
from radarxai.experiments.concepts import ConceptStudy
from radarxai.runs.cache import cached
from radarxai.settings import Settings
from radarxai.training import fit, predict
from tests.chapter import take


@cache
def smoke_study():
    """The concept study at `smoke`, with its sets and its detector. Tests must not change it."""
    study = ConceptStudy(Settings(profile="smoke", device="cpu"))
    assert len(study.concept_sets) and study.detector
    return study


def stored(kind):
    """This test's results of one kind, each with what would change if it were written again."""
    paths = Settings().cache.glob(f"{kind}-*.npz")
    return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def timeline(study, train):
    """One `Timeline`'s confidence on every recording, trained as the chapter on the recipe does."""
    target = study.recordings.target
    given = {"torch": torch, "cached": cached, "fit": fit, "predict": predict, "target": target}
    learn = take("beyond/04_recipe", "learn", **given).learn
    x = banded(np.abs(doppler_time(study.recordings, Transform(32)).values))
    build = partial(Timeline, 1, target.max() + 1)
    every = np.arange(len(x))
    return learn(build, study.profile.timeline, study.device, x, train, every, 0)["confidence"]
