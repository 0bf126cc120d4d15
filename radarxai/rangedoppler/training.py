"""The folds of RDRD, and the networks that are trained on them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import StratifiedGroupKFold

from radarxai.rangedoppler.network import CropNet
from radarxai.rangedoppler.rdrd import Crops
from radarxai.training import Recipe, optimise, predict
from radarxai.training.weights import Arrays, weights_of

FOLDS = 5

Augment = Callable[[np.ndarray, np.random.Generator], np.ndarray]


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


def train_cropnet(
    maps: np.ndarray,
    target: np.ndarray,
    rows: np.ndarray,
    augment: Augment | None,
    recipe: Recipe,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    """Train a `CropNet` on these `rows` of the crops, (N, 11, 61), and return its weights."""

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
