"""A network that reads a map as a spectrum in time, and what goes with it. Not the paper's."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample

from radarxai.doppler.formats import log_magnitude
from radarxai.doppler.transform import averager, one_thread

BANDS = 41
COLUMNS = 64

# The largest random changes, as shares.
SHIFT = 0.15
STRETCH = 0.2
GAIN = 0.15


def band_edges(rows: int) -> np.ndarray:
    """Divide a map's Doppler rows into 41 bands, narrow near zero Doppler and wider further out.

    Parameters
    ----------
    rows : int
        The number of Doppler rows.

    Returns
    -------
    (42,) float
        The edges, in rows, for `averager`. The first row is left out, so that the bands are
        symmetric about zero Doppler.

    Examples
    --------
    Of 128 rows, the middle band holds one and the outermost band about ten.

    >>> widths = np.diff(band_edges(128))
    >>> print(f"{widths[20]:.1f} {widths[-1]:.1f}")
    1.0 10.5
    """
    u = np.linspace(-1, 1, BANDS + 1)
    return (20.5 * u + 43 * u**5) / 127 * (rows - 1) + (rows + 1) / 2  # all but the first row


def banded(magnitude: np.ndarray) -> np.ndarray:
    """Turn maps into what `Timeline` takes: 41 bands by 64 columns, on a logarithmic scale.

    Each map counts from its own noise floor, so no recording sets the scale of another.

    Parameters
    ----------
    magnitude : (N, Doppler, time)
        Linear magnitudes, with zero Doppler in the middle row.

    Returns
    -------
    (N, 1, 41, 64) float32
        The network's input.

    Examples
    --------
    >>> banded(np.ones((3, 128, 100))).shape
    (3, 1, 41, 64)
    """
    _, rows, columns = magnitude.shape
    down = averager(band_edges(rows)).astype(np.float32)
    across = averager(np.linspace(0, columns, COLUMNS + 1)).astype(np.float32)
    with one_thread():
        return log_magnitude(down @ magnitude @ across.T)[:, None].astype(np.float32)


def augment(x: Tensor) -> Tensor:
    """Shift and stretch each map in time, and scale its values, by random amounts.

    The amounts come from torch's global generator, within the limits `SHIFT`, `STRETCH` and `GAIN`.

    Parameters
    ----------
    x : (batch, channels, Doppler, time)
        The maps.

    Returns
    -------
    (batch, channels, Doppler, time)
        The changed maps. Where a map has moved away from an edge, the edge's column is repeated.

    Examples
    --------
    Doppler is left alone, so a steady tone stays in its row.

    >>> x = torch.zeros(1, 1, 8, 16)
    >>> x[0, 0, 5] = 1
    >>> int(augment(x).sum(dim=3).argmax())
    5
    """
    shift, stretch, gain = torch.rand(3, len(x), device=x.device) * 2 - 1
    warp = torch.zeros(len(x), 2, 3, device=x.device)  # from new to old coordinates, -1 to 1
    warp[:, 0, 0] = (STRETCH * stretch).exp()
    warp[:, 0, 2] = 2 * SHIFT * shift
    warp[:, 1, 1] = 1
    grid = affine_grid(warp, list(x.shape), align_corners=False)
    moved = grid_sample(x, grid, padding_mode="border", align_corners=False)
    return moved * (GAIN * gain).exp()[:, None, None, None]


class Timeline(nn.Module):
    """A network that convolves along time only, with the Doppler bands as its channels.

    An activity is the same a second later, but not at another speed, so only time shares weights.
    It turns maps, (batch, channels, 41 bands, time), into class scores (logits), (batch, classes).
    In training mode it applies `augment` first.

    Parameters
    ----------
    channels : int
        The number of representations.
    classes : int
        The number of classes.
    width : int
        The channels of each of the four convolutional blocks.

    Attributes
    ----------
    blocks : nn.Sequential
        The convolutions, which give (batch, width, time / 4).
    head : nn.Sequential
        From their mean and their maximum over time to class scores.

    Examples
    --------
    >>> model = Timeline(channels=1, classes=6).eval()
    >>> model(torch.zeros(3, 1, 41, 64)).shape
    torch.Size([3, 6])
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
