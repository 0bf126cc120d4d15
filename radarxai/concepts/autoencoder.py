"""BCG-DEC's first stage: a convolutional autoencoder, trained on the mean squared error."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from radarxai.training import Recipe, optimise

WIDTHS = (8, 16, 32, 32)


class Autoencoder(nn.Module):
    """Four convolutions squeeze a picture into a short code, and four more rebuild it.

    Parameters
    ----------
    shape : tuple of int
        That of one picture: (channels, height, width).
    latent : int
        The length of the code.

    Attributes
    ----------
    encoder : torch.nn.Sequential
        From standardised pictures, (N, channels, height, width), to codes, (N, latent).
    decoder : torch.nn.Sequential
        The way back.
    mean, spread : tensor of shape ()
        The mean and standard deviation of the training pictures, which standardise an input.

    Examples
    --------
    >>> import torch
    >>> autoencoder = Autoencoder((1, 16, 16), latent=3)
    >>> x = torch.zeros(5, 1, 16, 16)
    >>> autoencoder.encode(x).shape
    torch.Size([5, 3])
    >>> autoencoder(x).shape
    torch.Size([5, 1, 16, 16])
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, shape: tuple[int, ...], latent: int = 10) -> None:
        super().__init__()
        self.shape = tuple(shape)
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("spread", torch.ones(()))
        channels, h, w = shape
        down: list[nn.Module] = []
        up: list[nn.Module] = []
        for width in WIDTHS:  # halve each side that is still longer than 2
            stride = (2 if h > 2 else 1, 2 if w > 2 else 1)
            padding = ((h - 1) % stride[0], (w - 1) % stride[1])  # to come back to the same size
            shrink = nn.Conv2d(channels, width, 3, stride, padding=1)
            grow = nn.ConvTranspose2d(width, channels, 3, stride, padding=1, output_padding=padding)
            down = [*down, shrink, nn.LeakyReLU(0.1)]
            up = [nn.LeakyReLU(0.1), grow, *up]
            channels = width
            h = math.ceil(h / stride[0])
            w = math.ceil(w / stride[1])
        self.encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(channels * h * w, latent))
        widen = nn.Linear(latent, channels * h * w)
        self.decoder = nn.Sequential(widen, nn.Unflatten(1, (channels, h, w)), *up)

    def encode(self, x: Tensor) -> Tensor:
        """The codes, (N, latent), of pictures of shape (N, channels, height, width)."""
        return self.encoder((x - self.mean) / self.spread)

    def forward(self, x: Tensor) -> Tensor:
        """The pictures as rebuilt from their codes, in the shape and units of `x`."""
        return self.decoder(self.encode(x)) * self.spread + self.mean


def train_autoencoder(
    x: Any,
    *,
    latent: int = 10,
    epochs: int = 30,
    per_epoch: int | None = None,
    seed: int = 0,
    device: str = "cpu",
    checkpoint: Path | None = None,
) -> tuple[Autoencoder, dict[str, np.ndarray]]:
    """Train an autoencoder on the mean squared error, relative to the pictures' variance.

    Parameters
    ----------
    x : array of shape (N, channels, height, width), or Dataset
        Fewer axes mean one channel, and then one row. A Dataset is read one batch at a time.
    latent : int
        The length of a picture's code.
    epochs : int
        The number of passes over the pictures.
    per_epoch : int, optional
        Use only so many pictures in an epoch, chosen at random.
    seed : int
        Decides the first weights and the order of the pictures.
    device : str
        Where to train, such as "cpu" or "cuda".
    checkpoint : pathlib.Path, optional
        A folder for this run alone. An interrupted run goes on from its last epoch there.

    Returns
    -------
    autoencoder : Autoencoder
        In eval mode. Its `encode` turns a tensor of pictures into codes of shape (N, latent).
    curves : dict
        "train loss" and "learning rate", each of shape (epochs,). A loss of 1 is as good as
        giving the mean value for every pixel.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.zeros((8, 1, 4, 4))
    >>> x[:, :, 0] = 1  # a bar along the top
    >>> autoencoder, curves = train_autoencoder(x, latent=2, epochs=5)
    >>> autoencoder.shape
    (1, 4, 4)
    >>> bool(curves["train loss"][-1] < curves["train loss"][0])
    True
    """

    def read(index: Tensor) -> Tensor:
        return torch.as_tensor(as_pictures(np.stack([x[i] for i in index.tolist()])))

    count = len(x)
    is_dataset = isinstance(x, Dataset)
    if is_dataset:
        pictures = read(torch.arange(0, count, count // 2000 + 1))  # for their mean and spread
    else:
        pictures = torch.as_tensor(as_pictures(x), device=device)

    def build() -> Autoencoder:
        model = Autoencoder(pictures.shape[1:], latent)
        model.mean.fill_(pictures.mean().item())
        model.spread.fill_(pictures.std().item() or 1)
        return model

    def loss(model: Autoencoder, batch: Tensor) -> Tensor:
        # A Dataset's batch has been read already; an array's is a list of positions.
        batch = batch.to(device) if is_dataset else pictures[batch]
        return nn.functional.mse_loss(model(batch), batch) / model.spread**2

    batch_size = min(64, max(count // 16, 2))
    recipe = Recipe(epochs, learning_rate=4e-3, batch_size=batch_size, schedule="triangle")
    return optimise(
        build,
        count,
        loss,
        lambda _: {},  # there is no validation
        recipe,
        per_epoch=per_epoch,
        load=read if is_dataset else None,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )


def as_pictures(x: Any, what: str = "x") -> np.ndarray:
    """(N, channels, height, width) in float32. Fewer axes mean one channel, and then one row."""
    if torch.is_tensor(x):
        x = x.detach().to("cpu", None if x.is_complex() else torch.float32)
    x = np.asarray(x)
    if not 2 <= x.ndim <= 4 or not x.size or x.dtype.kind not in "fiub":
        raise ValueError(f"{what} must be real, with 2 to 4 axes; it is {x.dtype} of {x.shape}")
    if not np.isfinite(x).all():
        raise ValueError(f"{what} has NaN or infinite values")
    x = np.require(x, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
    missing = (1,) * (4 - x.ndim)
    return x.reshape(len(x), *missing, *x.shape[1:])
