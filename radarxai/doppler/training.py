"""One training of each kind in the Doppler paper, from recordings to arrays of results."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from radarxai.doppler.formats import channel_scale, representations, stack
from radarxai.doppler.networks import MultiDomain, meta_classifier
from radarxai.doppler.recordings import Recordings
from radarxai.doppler.splits import Split
from radarxai.doppler.transform import Transform, complex_noise, doppler_time
from radarxai.training import Recipe, fit, predict
from radarxai.training.weights import Arrays, weights_of

SCORED = ("validation", "clean", "0 dB")  # the last two are the test part


def pictures_of_parts(
    recordings: Recordings,
    split: Split,
    transform: Transform,
    noise: Literal["in test", "in training", "alone"] = "in test",
    scale: Literal["channel", "peak"] = "channel",
    *,
    seed: int,
) -> dict[str, Arrays]:
    """The representations of "train", of "validation", and of the test part, "clean" and "0 dB".

    With `noise="in training"`, the first two are at 0 dB as well. With "alone", every recording is
    replaced by noise of its length. With `scale="peak"`, each map is divided by its own peak.
    """
    if noise == "alone":
        rng = np.random.default_rng(seed)
        empty = [complex_noise(x.shape, rng).astype(np.complex64) for x in recordings.data]
        recordings = replace(recordings, data=empty)

    def pictures(index: np.ndarray, snr_db: float | None) -> Arrays:
        maps = doppler_time(recordings, transform, index=index, snr_db=snr_db, seed=seed)
        if scale == "peak":
            peak = np.abs(maps.values).max(axis=(1, 2), keepdims=True)
            maps = replace(maps, values=maps.values / np.where(peak > 0, peak, 1))
        return representations(maps)

    snr_db = 0 if noise == "in training" else None
    return {
        "train": pictures(split.train, snr_db),
        "validation": pictures(split.validation, snr_db),
        "clean": pictures(split.test, None),
        "0 dB": pictures(split.test, 0),
    }


def train_network(
    build: Callable,
    parts: dict[str, Arrays],
    channels: tuple[str, ...],
    scale: str,
    y: list[np.ndarray],
    recipe: Recipe,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    """Train one network: its curves, its weights, its input's scale and its scores on each part.

    `parts` come from `pictures_of_parts`, and `y` holds the classes of each part of the split.
    A multi-domain network is scored encoder by encoder, (recordings, channels, classes), and also
    gives its embeddings.
    """
    x = {part: stack(pictures, channels) for part, pictures in parts.items()}
    divisor = np.ones((1, len(channels), 1, 1), np.float32)
    if scale == "channel":
        divisor = channel_scale(x["train"])
    for inputs in x.values():
        inputs /= divisor
    train = x["train"], y[0]
    validation = x["validation"], y[1]
    model, result = fit(
        build, train, validation, recipe, seed=seed, device=device, checkpoint=checkpoint
    )
    result |= weights_of(model) | {"scale": divisor}
    if not isinstance(model, MultiDomain):
        return result | {part: predict(model, x[part], device=device) for part in SCORED}
    embed = partial(model.embed, channels=list(range(len(channels))))
    for part in x:
        result[f"embedding {part}"] = predict(embed, x[part], device=device)
        result[part] = predict(model.head, result[f"embedding {part}"], device=device)
    return result


def train_meta(x: Arrays, y: list[np.ndarray], leaky: bool, recipe: Recipe, seed: int) -> Arrays:
    """Train a meta classifier on the features `x` of each part: its curves and its scores."""
    build = partial(meta_classifier, x["train"][0].size, int(y[0].max()) + 1, leaky=leaky)
    model, curves = fit(build, (x["train"], y[0]), (x["validation"], y[1]), recipe, seed=seed)
    return curves | {part: predict(model, x[part]) for part in SCORED}
