"""BCG-DEC's first stage for feature vectors, such as a pretrained network gives.

Neighbours in such a vector are unrelated, so the convolutional autoencoder loses much of it.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sklearn.decomposition import PCA
from torch import Tensor, nn

from radarxai.training import predict

SPREAD = 10.0  # of the codes: about that of the autoencoder's, for which the paper's σ is meant


class Components(nn.Module):
    """The best linear autoencoder of (N, features): their first `latent` principal components."""

    mean: Tensor
    spread: Tensor

    def __init__(self, features: np.ndarray, latent: int) -> None:
        super().__init__()
        self.shape = (1, 1, features.shape[1])  # as a picture of one row
        pca = PCA(min(latent, *features.shape), random_state=0).fit(features)
        spread = np.sqrt(pca.explained_variance_.mean()) or 1
        self.register_buffer("mean", torch.tensor(pca.mean_).float())
        self.register_buffer("spread", torch.tensor(spread).float())
        self.directions = nn.Parameter(SPREAD * torch.tensor(pca.components_).float())

    def encode(self, x: Tensor) -> Tensor:
        """The codes, (N, latent)."""
        return (x.flatten(1) - self.mean) / self.spread @ self.directions.T


def encoded(encoder: Callable[[Tensor], Any], x: Any, device: str) -> np.ndarray:
    """What an encoder makes of `x`, as (N, features). Feature maps are averaged over space."""
    if isinstance(encoder, nn.Module):
        encoder = copy.deepcopy(encoder).to(device).eval()

    def features(batch: Tensor) -> Tensor:
        output = encoder(batch.float() if batch.is_floating_point() else batch)
        output = getattr(output, "pooler_output", output)  # as in Hugging Face's models
        if not torch.is_tensor(output) or output.ndim not in (2, 4):
            raise ValueError("the encoder must give (N, features) or (N, features, height, width)")
        return output.mean(dim=(2, 3)) if output.ndim == 4 else output

    return predict(features, x, device=device)
