"""One training of each kind in the Doppler paper, from maps to weights and learning curves."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from radarxai.doppler.formats import channel_scale, representations, stack
from radarxai.doppler.networks import meta_classifier
from radarxai.doppler.transform import Maps
from radarxai.training import Recipe, fit, predict
from radarxai.training.weights import Arrays, weights_of

SCORED = ("validation", "clean", "0 dB")  # the last two are the test part
SHIFT = 0.1  # the largest random shift in time, as a share of the map


def shift_and_turn(x: Tensor) -> Tensor:
    """Shift each map in time, and turn its whole phase, by amounts drawn at random.

    Neither changes the activity: the person starts a moment later, and stands a few millimetres
    further back. The columns that leave a map at one end come back at the other.

    Parameters
    ----------
    x : (batch, channels, Doppler, time)
        All five representations in the order of `REPRESENTATIONS`, or the magnitude alone.

    Returns
    -------
    (batch, channels, Doppler, time)
        The representations of the changed maps.

    Examples
    --------
    >>> x = torch.tensor([3.0, 4.0, 5.0, 0.93, 7.21]).reshape(1, 5, 1, 1)
    >>> real, imaginary, magnitude, wrapped, unwrapped = shift_and_turn(x).ravel()
    >>> print(f"{torch.hypot(real, imaginary):.2f} {magnitude:.2f}")
    5.00 5.00
    """
    most = round(SHIFT * x.shape[-1])
    shifts = torch.randint(-most, most + 1, (len(x),)).tolist()
    x = torch.stack([one.roll(shift, dims=-1) for one, shift in zip(x, shifts, strict=True)])
    if x.shape[1] == 1:
        return x
    turn = (2 * torch.rand(len(x), 1, 1).to(x.device) - 1) * torch.pi
    real, imaginary, magnitude, wrapped, unwrapped = x.unbind(dim=1)
    turned = [
        real * turn.cos() - imaginary * turn.sin(),
        real * turn.sin() + imaginary * turn.cos(),
        magnitude,
        (wrapped + turn + torch.pi) % (2 * torch.pi) - torch.pi,
        unwrapped + turn,
    ]
    return torch.stack(turned, dim=1)


def train_network(
    build: Callable,
    train: tuple[Maps, np.ndarray],
    validation: tuple[Maps, np.ndarray],
    channels: tuple[str, ...],
    recipe: Recipe,
    *,
    by_rms: bool,
    augment: bool,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    """Train one network on maps and their classes: its curves, its weights and its input's scale.

    With `augment`, the channels must be among the paper's five representations.
    """
    pictures = representations(train[0])
    x = stack(pictures, channels)
    scale = channel_scale(x) if by_rms else np.ones((1, len(channels), 1, 1), np.float32)
    checks = stack(representations(validation[0]), channels) / scale, validation[1]

    def altered(batch: Tensor) -> Tensor:
        chosen = [list(pictures).index(channel) for channel in channels]
        return shift_and_turn(batch)[:, chosen] / torch.as_tensor(scale, device=batch.device)

    examples = stack(pictures, tuple(pictures)) if augment else x / scale
    model, curves = fit(
        build,
        (examples, train[1]),
        checks,
        recipe,
        augment=altered if augment else None,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    return curves | weights_of(model) | {"scale": scale}


def train_meta(x: Arrays, y: list[np.ndarray], leaky: bool, recipe: Recipe, seed: int) -> Arrays:
    """Train a meta classifier on the features `x` of each part: its curves and its scores."""
    build = partial(meta_classifier, x["train"][0].size, int(y[0].max()) + 1, leaky=leaky)
    model, curves = fit(build, (x["train"], y[0]), (x["validation"], y[1]), recipe, seed=seed)
    return curves | {part: predict(model, x[part]) for part in SCORED}
