"""The paper's networks: the five-block CNN, the multi-domain network and the meta classifier."""

import math

import torch
from torch import Tensor, nn

WIDTHS = (32, 64, 128, 256, 512)  # the last block then holds the paper's 8,192 values
EMBEDDING = 128


def encoder(channels: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS) -> nn.Sequential:
    """Fig. 2 up to the embedding: (batch, channels, size, size) -> (batch, 128)."""
    layers: list[nn.Module] = []
    for width in widths:
        convolution = nn.Conv2d(channels, width, 3, stride=2, padding=1, bias=False)
        layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.LeakyReLU(inplace=True)))
        channels = width
        size = math.ceil(size / 2)
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(channels * size**2, EMBEDDING))


class SingleDomain(nn.Module):
    """Fig. 2: one encoder for all the channels of one format, and a linear head."""

    def __init__(
        self, channels: int, classes: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS
    ) -> None:
        super().__init__()
        self.encoder = encoder(channels, size=size, widths=widths)
        self.head = nn.Linear(EMBEDDING, classes, bias=False)  # the embedding has a bias already

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.encoder(x))


class MultiDomain(nn.Module):
    """Fig. 3: an encoder for each channel, their embeddings summed, and one linear head.

    The head has no bias, so the scores of any set of channels are exactly the sum of their own.
    """

    def __init__(
        self, channels: int, classes: int, *, size: int = 128, widths: tuple[int, ...] = WIDTHS
    ) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(encoder(1, size=size, widths=widths) for _ in range(channels))
        self.head = nn.Linear(EMBEDDING, classes, bias=False)

    def embed(self, x: Tensor, channels: list[int]) -> Tensor:
        """(batch, all channels, size, size) -> (batch, chosen channels, 128)."""
        return torch.stack([self.encoders[c](x[:, [c]]) for c in channels], dim=1)

    def vote(self, x: Tensor, channels: list[int]) -> Tensor:
        """The class scores of the format that these channels make."""
        return self.head(self.embed(x, channels).sum(dim=1))

    def forward(self, x: Tensor) -> Tensor:
        """Training sums two channels drawn at random; evaluation averages all such sums."""
        n = len(self.encoders)
        if self.training:
            return self.vote(x, torch.randperm(n)[:2].tolist())
        return self.head(self.embed(x, list(range(n))).mean(dim=1) * min(n, 2))


def meta_classifier(features: int, classes: int, *, leaky: bool) -> nn.Sequential:
    """Table 5: two hidden layers of 64 over the five encoders' confidences or embeddings."""
    activation = nn.LeakyReLU if leaky else nn.Identity
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(features, 64),
        activation(),
        nn.Linear(64, 64),
        activation(),
        nn.Linear(64, classes),
    )
