"""Deep embedded clustering (Xie et al., arXiv:1511.06335), and its guidance by concepts.

The equation numbers are those of Shang et al. (2024).
"""

import copy
import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import softmax
from torch import Tensor, nn

from radarxai.concepts.autoencoder import Autoencoder
from radarxai.training import Recipe, optimise, predict


def centroid_weights(z: ArrayLike, sigma: float = 10.0) -> np.ndarray:
    """Eq. 3's weights, (points,), for `z` of shape (points, dimensions). They add up to 1."""
    z = np.asarray(z, float)
    if z.ndim != 2 or not len(z) or not np.isfinite(z).all():
        raise ValueError(f"z must be finite, (points, dimensions), and not empty; it is {z.shape}")
    if not sigma > 0:
        raise ValueError(f"sigma must be above 0, not {sigma}")
    rows = np.array_split(z, math.ceil(len(z) / 1000))  # so that memory grows with the points alone
    distance = np.concatenate([cdist(part, z).sum(axis=1) for part in rows]) / max(len(z) - 1, 1)
    return softmax(-(distance**2) / (2 * sigma**2))  # which never divides 0 by 0


def concept_centroid(z: ArrayLike, sigma: float = 10.0) -> np.ndarray:
    """Eq. 3 of Shang et al. (2024): a mean in which points far from the rest count less.

    A point's weight is exp(−d² / 2σ²). We take d to be its mean distance to the other points.

    Parameters
    ----------
    z : array of shape (points, dimensions)
        The codes of a concept's examples.
    sigma : float
        The width σ of the Gaussian kernel. A very large one gives the plain mean.

    Returns
    -------
    array of shape (dimensions,)
        The concept's centroid.

    Examples
    --------
    The outlier would pull the plain mean to 25.75.

    >>> concept_centroid([[1.0], [1.0], [1.0], [100.0]]).round(3).tolist()
    [1.0]
    """
    return centroid_weights(z, sigma) @ np.asarray(z, float)


def guide(centres: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Eq. 4: move each centre half-way to its nearest concept centroid.

    Parameters
    ----------
    centres : array of shape (clusters, dimensions)
        The centres that k-means found.
    centroids : array of shape (concepts, dimensions)
        The concepts' centroids.

    Returns
    -------
    array of shape (clusters, dimensions)
        The guided centres.

    Examples
    --------
    >>> import numpy as np
    >>> guide(np.array([[0.0], [9.0]]), np.array([[1.0], [11.0]])).tolist()
    [[0.5], [10.0]]
    """
    nearest = cdist(centres, centroids).argmin(axis=1)
    return (centres + centroids[nearest]) / 2


def soft_assignment(z: Tensor, centres: Tensor) -> Tensor:
    """Eq. 5: Q, how much each point belongs to each cluster, by the kernel 1 / (1 + distance²).

    Parameters
    ----------
    z : tensor of shape (points, dimensions)
        The points' codes.
    centres : tensor of shape (clusters, dimensions)
        The clusters' centres.

    Returns
    -------
    tensor of shape (points, clusters)
        Each row adds up to 1.

    Examples
    --------
    The first point lies on a centre, and the second half-way between the two.

    >>> import torch
    >>> soft_assignment(torch.tensor([[0.0], [1.0]]), torch.tensor([[0.0], [2.0]]))
    tensor([[0.8333, 0.1667],
            [0.5000, 0.5000]])
    """
    kernel = 1 / (1 + (z[:, None] - centres).square().sum(dim=2))
    return kernel / kernel.sum(dim=1, keepdim=True)


def target_distribution(q: Tensor) -> Tensor:
    """Eq. 6: P, a sharper Q, in which a large cluster counts less.

    Parameters
    ----------
    q : tensor of shape (points, clusters)
        The soft assignment of all the data, not of one batch.

    Returns
    -------
    tensor of shape (points, clusters)
        Each row adds up to 1.

    Examples
    --------
    Between clusters of equal size, odds of 3 to 1 become 9 to 1.

    >>> import torch
    >>> target_distribution(torch.tensor([[0.75, 0.25], [0.25, 0.75]]))
    tensor([[0.9000, 0.1000],
            [0.1000, 0.9000]])
    """
    weight = q**2 / q.sum(dim=0)
    return weight / weight.sum(dim=1, keepdim=True)


def kl_loss(p: Tensor, q: Tensor) -> Tensor:
    """KL(P || Q), as the mean over the points. Both are (points, clusters)."""
    return (torch.xlogy(p, p) - p * q.log()).sum(dim=1).mean()


class Clusterer(nn.Module):
    """A copy of an autoencoder, and the centres, (clusters, dimensions), in its latent space."""

    p: Tensor  # the target distribution, (points, clusters), while it is tuned

    def __init__(self, autoencoder: Autoencoder, centres: np.ndarray) -> None:
        super().__init__()
        self.autoencoder = copy.deepcopy(autoencoder)
        self.centres = nn.Parameter(torch.tensor(centres, dtype=torch.float32))
        self.register_buffer("p", torch.empty(0))

    def forward(self, x: Tensor) -> Tensor:
        """Q, (N, clusters), for pictures of shape (N, channels, height, width)."""
        return soft_assignment(self.autoencoder.encode(x), self.centres)


class History(NamedTuple):
    """The state at the start and after each epoch."""

    z: np.ndarray  # (epochs + 1, points, dimensions)
    labels: np.ndarray  # (epochs + 1, points)
    confidence: np.ndarray  # (epochs + 1,): the mean of each point's largest q


def refine(
    start: Clusterer,
    x: np.ndarray,
    *,
    epochs: int,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> tuple[Clusterer, History]:
    """Tune the encoder and the centres together, by SGD on KL(P || Q). P is renewed each epoch.

    `x` is (points, channels, height, width) in float32. `start` is changed in place, and returned
    with its history. `seed`, `device` and `checkpoint` are those of `radarxai.training.optimise`.
    """
    pictures = torch.as_tensor(x, device=device)

    def renew(model: Clusterer) -> dict[str, Any]:
        z = predict(model.autoencoder.encode, x, device=device)
        q = soft_assignment(torch.from_numpy(z), model.centres.detach().cpu())
        model.p = target_distribution(q).to(device)
        return {"z": z, "labels": q.argmax(1).numpy(), "confidence": q.amax(1).mean().item()}

    def loss(model: Clusterer, batch: Tensor) -> Tensor:
        return kl_loss(model.p[batch], model(pictures[batch]))

    first = renew(start.to(device).eval())
    later: dict[str, Any] = {}
    if epochs:
        recipe = Recipe(
            epochs,
            learning_rate=0.01,
            batch_size=256,
            momentum=0.9,
            schedule="steps",
            patience=epochs,  # so the rate never falls
        )
        _, later = optimise(
            lambda: start,
            len(x),
            loss,
            renew,
            recipe,
            seed=seed,
            device=device,
            checkpoint=checkpoint,
        )
    history = {name: np.array([first[name], *later.get(name, [])]) for name in History._fields}
    return start, History(**history)
