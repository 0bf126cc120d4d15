"""A network that reads a map as a spectrum in time, and what goes with it. Not the paper's."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample

BANDS = 41
COLUMNS = 64

# The largest random changes, as shares.
SHIFT = 0.15
STRETCH = 0.2
GAIN = 0.15


def band_edges(rows: int) -> np.ndarray:
    """Bands of Doppler, in rows: of 128, one each round zero, and ever wider ones further out."""
    u = np.linspace(-1, 1, BANDS + 1)
    return (20.5 * u + 43 * u**5) / 127 * (rows - 1) + (rows + 1) / 2  # all but the first row


def augment(x: Tensor) -> Tensor:
    """Shift, stretch and scale each map of (batch, channels, Doppler, time) at random."""
    shift, stretch, gain = torch.rand(3, len(x), device=x.device) * 2 - 1
    warp = torch.zeros(len(x), 2, 3, device=x.device)  # from new to old coordinates, -1 to 1
    warp[:, 0, 0] = (STRETCH * stretch).exp()
    warp[:, 0, 2] = 2 * SHIFT * shift
    warp[:, 1, 1] = 1
    grid = affine_grid(warp, list(x.shape), align_corners=False)
    moved = grid_sample(x, grid, padding_mode="border", align_corners=False)
    return moved * (GAIN * gain).exp()[:, None, None, None]


class Timeline(nn.Module):
    """Convolutions along time only, with the Doppler bands as channels, and then a summary of time.

    An activity is the same a second later, but not at another speed, so only time shares weights.
    """

    def __init__(self, channels: int, classes: int, *, width: int = 64) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            _block(channels * BANDS, width),
            _block(width, width, stride=2),
            _block(width, width, stride=2),
            _block(width, width, dilation=2),
        )
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * width, classes))

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            x = augment(x)
        z = self.blocks(x.flatten(1, 2))  # (batch, width, time)
        return self.head(torch.cat([z.mean(dim=2), z.amax(dim=2)], dim=1))


def _block(inputs: int, outputs: int, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, outputs, 5, stride, 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.LeakyReLU())
