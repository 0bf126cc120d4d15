"""One training run of each kind in the Doppler paper, from recordings to arrays of results."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.special import softmax

from radarxai.doppler.formats import channel_scale, representations, source, stack
from radarxai.doppler.networks import MultiDomain, SingleDomain, meta_classifier
from radarxai.doppler.recordings import Recordings
from radarxai.doppler.splits import Split
from radarxai.doppler.transform import Transform, complex_noise, doppler_time
from radarxai.study.cache import Arrays
from radarxai.study.profiles import DopplerProfile
from radarxai.study.weights import weights_of, with_weights
from radarxai.training import fit, predict


@dataclass(frozen=True)
class Setup:
    """How an experiment departs from the book's main one."""

    transform: Transform
    by_group: bool = False  # keep each person on one side of the split
    noise_only: bool = False  # replace every recording by noise of the same length
    noisy_training: bool = False  # train and validate at 0 dB
    scale: Literal["channel", "peak"] = "channel"  # or each map by its peak, and phase not at all


def pictures_of_parts(
    recordings: Recordings, split: Split, setup: Setup, *, seed: int
) -> dict[str, Arrays]:
    """The representations of the training and validation parts, and of the test part twice."""
    if setup.noise_only:
        rng = np.random.default_rng(seed)
        noise = [complex_noise(x.shape, rng).astype(np.complex64) for x in recordings.data]
        recordings = replace(recordings, data=noise)

    def pictures(index: np.ndarray, noisy: bool) -> Arrays:
        snr_db = 0 if noisy else None
        maps = doppler_time(recordings, setup.transform, index=index, snr_db=snr_db, seed=seed)
        if setup.scale == "peak":
            peak = np.abs(maps.values).max(axis=(1, 2), keepdims=True)
            maps = replace(maps, values=maps.values / np.where(peak > 0, peak, 1))
        return representations(maps)

    return {
        "train": pictures(split.train, setup.noisy_training),
        "validation": pictures(split.validation, setup.noisy_training),
        "clean": pictures(split.test, False),
        "0 dB": pictures(split.test, True),
    }


def needed(parts: dict[str, Arrays], channels: tuple[str, ...]) -> dict[str, Arrays]:
    """Only the representations behind these channels, so that a worker is sent no others."""
    return {part: {s: parts[part][s] for s in map(source, channels)} for part in parts}


def train_network(
    parts: dict[str, Arrays],
    channels: tuple[str, ...],
    *,
    target: np.ndarray,
    split: Split,
    multi: bool,
    rescale: bool,
    profile: DopplerProfile,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Arrays:
    """Train one network, and return its learning curves and its scores on each part.

    Its weights and its channels' scale come too. A multi-domain network is scored encoder by
    encoder, (recordings, channels, classes), and also gives its embeddings.
    """
    x = {part: stack(pictures, channels) for part, pictures in parts.items()}
    scale = channel_scale(x["train"]) if rescale else np.ones((1, len(channels), 1, 1), "f")
    for inputs in x.values():
        inputs /= scale

    network, classes = MultiDomain if multi else SingleDomain, int(target.max()) + 1
    model, result = fit(
        partial(network, len(channels), classes, size=profile.size, widths=profile.widths),
        (x["train"], target[split.train]),
        (x["validation"], target[split.validation]),
        profile.multi if multi else profile.single,
        seed=seed,
        device=device,
        checkpoint=checkpoint,
    )
    result |= weights_of(model) | {"scale": scale}
    if not isinstance(model, MultiDomain):
        del x["train"]
        return result | {part: predict(model, x[part], device=device) for part in x}
    embed = partial(model.embed, channels=list(range(len(channels))))
    for part in x:
        result[f"embedding {part}"] = embedded = predict(embed, x[part], device=device)
        result[part] = predict(model.head, embedded, device=device)
    return result


def restore(result: Arrays, profile: DopplerProfile) -> Any:
    """The network that `train_network` stored, on the CPU and in eval mode."""
    network = MultiDomain if result["clean"].ndim == 3 else SingleDomain
    shape = result["scale"].size, result["clean"].shape[-1]
    return with_weights(network(*shape, size=profile.size, widths=profile.widths), result)


def train_meta(
    base: Arrays,
    target: np.ndarray,
    split: Split,
    *,
    source: str,
    leaky: bool,
    profile: DopplerProfile,
    seed: int,
    checkpoint: Path,
) -> Arrays:
    """Train a meta classifier on what a multi-domain network makes of its own training part."""
    x = {
        part: base[f"embedding {part}"].copy()
        if source == "Embedding"
        else softmax(base[part], axis=-1)
        for part in ("train", "validation", "clean", "0 dB")
    }
    model, result = fit(
        partial(meta_classifier, x["train"][0].size, int(target.max()) + 1, leaky=leaky),
        (x.pop("train"), target[split.train]),
        (x["validation"], target[split.validation]),
        profile.meta,
        seed=seed,
        checkpoint=checkpoint,
    )
    return result | {part: predict(model, features) for part, features in x.items()}
