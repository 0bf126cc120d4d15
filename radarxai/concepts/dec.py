"""Deep embedded clustering (Xie et al., arXiv:1511.06335), and its guidance by concepts.

The equation numbers are those of Shang et al. (2024).
"""

import copy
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
    """Eq. 3's weights, from each point's mean distance to the others. They add up to 1."""
    z = np.asarray(z, float)
    if z.ndim != 2 or not len(z) or not np.isfinite(z).all():
        raise ValueError(f"z must be finite, (points, dimensions), and not empty; it is {z.shape}")
    if not sigma > 0:
        raise ValueError(f"sigma must be above 0, not {sigma}")
    rows = np.array_split(z, -(-len(z) // 1000))  # so that memory grows with the points alone
    distance = np.concatenate([cdist(part, z).sum(axis=1) for part in rows]) / max(len(z) - 1, 1)
    return softmax(-(distance**2) / (2 * sigma**2))  # which never divides 0 by 0


def concept_centroid(z: ArrayLike, sigma: float = 10.0) -> np.ndarray:
    """Eq. 3: a mean of (points, dimensions) in which points far from the rest count less."""
    return centroid_weights(z, sigma) @ np.asarray(z, float)


def guide(centres: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Eq. 4: move each centre half-way to its nearest concept centroid."""
    return (centres + centroids[cdist(centres, centroids).argmin(axis=1)]) / 2


def soft_assignment(z: Tensor, centres: Tensor) -> Tensor:
    """Eq. 5: Q, (points, clusters)."""
    kernel = 1 / (1 + (z[:, None] - centres).square().sum(dim=2))
    return kernel / kernel.sum(dim=1, keepdim=True)


def target_distribution(q: Tensor) -> Tensor:
    """Eq. 6: P, a sharper Q. It takes the Q of all the data, not of one batch."""
    weight = q**2 / q.sum(dim=0)
    return weight / weight.sum(dim=1, keepdim=True)


def kl_loss(p: Tensor, q: Tensor) -> Tensor:
    return (torch.xlogy(p, p) - p * q.log()).sum(dim=1).mean()


class Clusterer(nn.Module):
    """An encoder and the centres in its latent space. It gives Q."""

    p: Tensor  # the target, while it is tuned

    def __init__(self, autoencoder: Autoencoder, centres: np.ndarray) -> None:
        super().__init__()
        self.autoencoder = copy.deepcopy(autoencoder)
        self.centres = nn.Parameter(torch.tensor(centres, dtype=torch.float32))
        self.register_buffer("p", torch.empty(0))

    def forward(self, x: Tensor) -> Tensor:
        return soft_assignment(self.autoencoder.encode(x), self.centres)


class History(NamedTuple):
    """The state at the start and after each epoch."""

    z: np.ndarray  # (epochs + 1, points, dimensions)
    labels: np.ndarray  # (epochs + 1, points)
    confidence: np.ndarray  # (epochs + 1,): the mean of each point's largest q


def refine(
    start: Clusterer, x: np.ndarray, *, epochs: int, device: str = "cpu", **options: Any
) -> tuple[Clusterer, History]:
    """Tune the encoder and the centres together, by SGD on KL(P || Q). P is renewed each epoch."""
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
        recipe = Recipe(epochs, 0.01, 256, schedule="steps", patience=epochs, momentum=0.9)
        _, later = optimise(lambda: start, len(x), loss, renew, recipe, device=device, **options)
    return start, History(**{n: np.array([first[n], *later.get(n, [])]) for n in first})
