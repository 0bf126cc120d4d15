"""Gradient saliency (Section 4.4, Fig. 4)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor


def saliency(scores: Callable[[Tensor], Tensor], x: np.ndarray, target: np.ndarray) -> np.ndarray:
    """|d score of the true class / d pixel|, shaped like `x`, for a model in eval mode."""
    batches = torch.tensor(x).split(64)
    targets = torch.tensor(target).split(64)
    gradients = []
    for batch, classes in zip(batches, targets, strict=True):
        batch.requires_grad_()
        chosen = scores(batch).gather(1, classes[:, None])
        gradients.append(torch.autograd.grad(chosen.sum(), batch)[0].abs())
    return torch.cat(gradients).numpy()


def class_average(maps: np.ndarray, target: np.ndarray, *, threshold: float = 0.25) -> np.ndarray:
    """Each class's mean map over its own maximum, and zero below `threshold`: (classes, ...)."""
    mean = np.stack([maps[target == c].mean(axis=0) for c in np.unique(target)])
    mean /= mean.max(axis=(-2, -1), keepdims=True)
    return np.where(mean >= threshold, mean, 0)


def outer_share(maps: np.ndarray) -> np.ndarray:
    """The share of each map in the faster half of its Doppler rows; 0.5 if spread evenly."""
    rows = maps.sum(axis=-1)
    n = rows.shape[-1]
    return 1 - rows[..., n // 4 : n - n // 4].sum(axis=-1) / rows.sum(axis=-1)
