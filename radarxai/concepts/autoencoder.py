"""BCG-DEC's first stage: a convolutional autoencoder, trained on the mean squared error."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from radarxai.training import Recipe, optimise

WIDTHS = (8, 16, 32, 32)


class Autoencoder(nn.Module):
    """For pictures of `shape`, (channels, height, width). `encode` gives `latent` numbers each."""

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: tuple[int, ...], latent: int = 10) -> None:
        super().__init__()
        self.shape = tuple(shape)
        self.register_buffer("mean", torch.zeros(()))  # of the training pictures
        self.register_buffer("spread", torch.ones(()))
        channels, h, w = shape
        down: list[nn.Module] = []
        up: list[nn.Module] = []
        for width in WIDTHS:  # halve each side that is still longer than 2
            stride = (1 + (h > 2), 1 + (w > 2))
            odd = ((h - 1) % stride[0], (w - 1) % stride[1])
            down += [nn.Conv2d(channels, width, 3, stride, 1), nn.LeakyReLU(0.1)]
            up = [nn.LeakyReLU(0.1), nn.ConvTranspose2d(width, channels, 3, stride, 1, odd), *up]
            channels, h, w = width, -(-h // stride[0]), -(-w // stride[1])
        self.encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(channels * h * w, latent))
        widen = nn.Linear(latent, channels * h * w)
        self.decoder = nn.Sequential(widen, nn.Unflatten(1, (channels, h, w)), *up)

    def encode(self, x: Tensor) -> Tensor:
        return self.encoder((x - self.mean) / self.spread)

    def forward(self, x: Tensor) -> Tensor:
        return self.decoder(self.encode(x)) * self.spread + self.mean


def train_autoencoder(
    x: Any, *, latent: int = 10, epochs: int = 30, device: str = "cpu", **options: Any
) -> tuple[Autoencoder, dict[str, np.ndarray]]:
    """The loss is relative to the pictures' variance. `options` go to `optimise`.

    `x` is an array, or a Dataset of pictures, which is then read one batch at a time.
    """

    def read(numbers: Tensor) -> Tensor:
        return torch.as_tensor(as_pictures(np.stack([x[i] for i in numbers.tolist()])))

    count = len(x)
    if isinstance(x, Dataset):
        pictures = read(torch.arange(0, count, count // 2000 + 1))  # for their mean and spread
        options["load"] = read
    else:
        pictures = torch.as_tensor(as_pictures(x), device=device)

    def build() -> Autoencoder:
        model = Autoencoder(pictures.shape[1:], latent)
        model.mean.fill_(pictures.mean().item())
        model.spread.fill_(pictures.std().item() or 1)
        return model

    def loss(model: Autoencoder, batch: Tensor) -> Tensor:
        batch = batch.to(device) if "load" in options else pictures[batch]
        return nn.functional.mse_loss(model(batch), batch) / model.spread**2

    recipe = Recipe(epochs, 4e-3, min(64, max(count // 16, 2)), schedule="triangle")
    return optimise(build, count, loss, lambda _: {}, recipe, device=device, **options)


def as_pictures(x: Any, what: str = "x") -> np.ndarray:
    """(N, channels, height, width) in float32. Fewer axes mean one channel, and then one row."""
    if torch.is_tensor(x):
        x = x.detach().to("cpu", None if x.is_complex() else torch.float32)
    x = np.asarray(x)
    if not 2 <= x.ndim <= 4 or not x.size or x.dtype.kind not in "fiub":
        raise ValueError(f"{what} must be real, with 2 to 4 axes; it is {x.dtype} of {x.shape}")
    if not np.isfinite(x).all():
        raise ValueError(f"{what} has NaN or infinite values")
    shape = (len(x), *[1] * (4 - x.ndim), *x.shape[1:])
    return np.require(x, np.float32, ["C", "W"]).reshape(shape)
