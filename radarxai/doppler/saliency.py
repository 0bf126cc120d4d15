"""Gradient saliency (Section 4.4, Fig. 4)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor


def saliency(scores: Callable[[Tensor], Tensor], x: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Compute the absolute gradient of the true class's score with respect to each pixel.

    Parameters
    ----------
    scores : callable
        From a batch of inputs to class scores, (batch, classes), such as a model in eval mode.
    x : (N, channels, Doppler, time) float32
        The inputs.
    target : (N,) int64
        Their true classes.

    Returns
    -------
    (N, channels, Doppler, time)
        The saliency of each pixel.

    Examples
    --------
    For a linear model, the saliency is the size of the class's weights.

    >>> weights = torch.tensor([[1.0, 0.0], [-3.0, 2.0]])  # (classes, pixels)
    >>> x = np.ones((1, 1, 1, 2), np.float32)
    >>> saliency(lambda batch: batch.flatten(1) @ weights.T, x, np.array([1])).ravel().tolist()
    [3.0, 2.0]
    """
    batches = torch.tensor(x).split(64)
    targets = torch.tensor(target).split(64)
    gradients = []
    for batch, classes in zip(batches, targets, strict=True):
        batch.requires_grad_()
        chosen = scores(batch).gather(1, classes[:, None])
        gradients.append(torch.autograd.grad(chosen.sum(), batch)[0].abs())
    return torch.cat(gradients).numpy()


def class_average(maps: np.ndarray, target: np.ndarray, *, threshold: float = 0.25) -> np.ndarray:
    """Average the maps of each class, and scale each average to a maximum of 1.

    Parameters
    ----------
    maps : (N, ..., Doppler, time) float
        Saliency maps.
    target : (N,) int
        Their classes.
    threshold : float
        Cells below this share of the maximum become zero.

    Returns
    -------
    (classes, ..., Doppler, time)
        One average for each class that occurs in `target`, in ascending order.

    Examples
    --------
    >>> maps = np.array([[[6.0, 4.0, 1.0]], [[10.0, 4.0, 1.0]]])
    >>> class_average(maps, np.array([0, 0])).tolist()
    [[[1.0, 0.5, 0.0]]]
    """
    mean = np.stack([maps[target == c].mean(axis=0) for c in np.unique(target)])
    mean /= mean.max(axis=(-2, -1), keepdims=True)
    return np.where(mean >= threshold, mean, 0)


def outer_share(maps: np.ndarray) -> np.ndarray:
    """Measure how much of each map lies in the faster half of its Doppler rows.

    Parameters
    ----------
    maps : (..., Doppler, time)
        Maps without negative values, with zero Doppler in the middle row.

    Returns
    -------
    (...,) float
        The share of each map's sum that lies in the top and the bottom quarter of the rows.

    Examples
    --------
    A map that is spread evenly has half of its sum there.

    >>> float(outer_share(np.ones((8, 8))))
    0.5
    """
    rows = maps.sum(axis=-1)
    n = rows.shape[-1]
    return 1 - rows[..., n // 4 : n - n // 4].sum(axis=-1) / rows.sum(axis=-1)
