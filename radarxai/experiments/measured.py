"""What the chapters on RDRD share: the crops, the folds, and the networks trained on them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold

from radarxai import InputError
from radarxai.experiments.profiles import get_profile
from radarxai.rangedoppler.contents import read_whole
from radarxai.rangedoppler.network import CropNet
from radarxai.rangedoppler.rdrd import Crops
from radarxai.runs.cache import Arrays, cached
from radarxai.runs.workers import run_jobs
from radarxai.settings import NO_RDRD, Settings
from radarxai.training import Recipe, optimise, predict
from radarxai.training.devices import checked_device
from radarxai.training.weights import weights_of, with_weights

DATA = "measured: RDRD"
FOLDS = 5

Augment = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def load_crops(settings: Settings) -> Crops:
    """The crops of RDRD: all 17,485, or every fifth at the `smoke` profile.

    `settings.rdrd` is the zip or its folder. Without it, the copy from `radarxai fetch rdrd` is used.
    """
    if settings.rdrd_data is None:
        raise InputError(NO_RDRD)
    every = get_profile(settings.profile).measured.every
    return Crops(**{name: values[::every] for name, values in _read(settings.rdrd_data).items()})


def acquisition_folds(crops: Crops, seed: int = 0) -> np.ndarray:
    """Each crop's fold, 0 to 4. An acquisition stays whole, and each fold has all three classes."""
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    fold = np.empty(len(crops), dtype=int)
    for number, (_, test) in enumerate(splitter.split(crops.maps, crops.label, crops.group)):
        fold[test] = number
    return fold


@dataclass(frozen=True)
class CrossValidation:
    """`networks[s][k]` was trained from seed number `s`, on all crops but those of fold `k`."""

    networks: list[list[CropNet]]
    fold: np.ndarray

    def predict(self, maps: np.ndarray) -> np.ndarray:
        """The class of each crop, by the networks that never saw it: (seeds, N).

        `maps`, (N, 11, 61), are the crops in their usual order. They may have been edited.
        """
        said = np.empty((len(self.networks), len(self.fold)), dtype=int)
        for s, networks in enumerate(self.networks):
            for k, network in enumerate(networks):
                held_out = self.fold == k
                said[s, held_out] = predict(network, maps[held_out]).argmax(axis=1)
        return said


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


@cached("cropnet")
def _train(
    maps: np.ndarray,
    target: np.ndarray,
    rows: np.ndarray,
    augment: Augment | None,
    recipe: Recipe,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    def loss(network: CropNet, numbers: torch.Tensor) -> torch.Tensor:
        chosen = rows[numbers.numpy()]
        rng = np.random.default_rng(int(torch.randint(2**31, ())))  # so that a checkpoint holds it
        batch = augment(maps[chosen], rng) if augment else maps[chosen]
        flipped = rng.random((len(batch), 1, 1)) < 0.5  # coming and going look alike
        batch = np.where(flipped, batch[:, :, ::-1], batch)
        logits = network(torch.as_tensor(batch, dtype=torch.float32, device=device))
        truth = torch.as_tensor(target[chosen], device=device)
        return torch.nn.functional.cross_entropy(logits, truth)

    network, _ = optimise(
        CropNet,
        len(rows),
        loss,
        lambda _: {},
        recipe,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    return weights_of(network)
