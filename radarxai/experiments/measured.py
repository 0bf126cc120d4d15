"""What the chapters on RDRD share: the crops, the folds, and the networks trained on them."""

from pathlib import Path

import numpy as np

from radarxai import InputError
from radarxai.experiments.profiles import get_profile
from radarxai.rangedoppler.contents import read_whole
from radarxai.rangedoppler.network import CropNet
from radarxai.rangedoppler.rdrd import Crops
from radarxai.rangedoppler.training import Augment, CrossValidation, train_cropnet
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import NO_RDRD, Settings
from radarxai.training.devices import checked_device
from radarxai.training.weights import with_weights

DATA = "measured: RDRD"


def load_crops(settings: Settings) -> Crops:
    """The crops of RDRD: all 17,485, or every fifth at the `smoke` profile.

    `settings.rdrd` is the zip or its folder. Without it, the fetched copy is used.
    """
    if settings.rdrd_data is None:
        raise InputError(NO_RDRD)
    every = get_profile(settings.profile).measured.every
    return Crops(**{name: values[::every] for name, values in _read(settings.rdrd_data).items()})


def cross_validate(
    crops: Crops, fold: np.ndarray, settings: Settings, *, augment: Augment | None = None
) -> CrossValidation:
    """Train a `CropNet` for each fold and each of three seeds, or load them from the cache.

    Parameters
    ----------
    crops : Crops
        All N of them.
    fold : (N,) int
        The fold in which each crop is tested, from 0.
    settings : Settings
        The run's profile, seed and device.
    augment : function, optional
        `augment(maps, rng)` gives an edited copy of each training batch, (batch, 11, 61).
        If you change it, or anything that it uses, the networks are trained again.
    """
    size = get_profile(settings.profile).measured
    device = checked_device(settings.device)
    folds = int(fold.max()) + 1
    jobs = []
    for number in range(size.seeds * folds):
        rows = np.flatnonzero(fold != number % folds)
        seed = settings.seed * size.seeds * folds + number
        jobs.append(_train.job(crops.maps, crops.target, rows, augment, size.recipe, seed, device))
    results = run_jobs(jobs, settings, epochs=size.recipe.epochs)
    networks = [with_weights(CropNet(), arrays) for arrays in results]
    by_seed = [networks[start : start + folds] for start in range(0, len(networks), folds)]
    return CrossValidation(by_seed, fold)


@cached("crops")
def _read(path: Path) -> Arrays:
    return vars(read_whole(path))


_train = cached("cropnet")(train_cropnet)
