"""From recordings to a network's inputs, for each part of a split."""

from dataclasses import replace
from typing import Literal

import numpy as np

from radarxai.doppler.formats import channel_scale, representations, stack
from radarxai.doppler.recordings import Recordings
from radarxai.doppler.splits import Split
from radarxai.doppler.transform import Transform, complex_noise, doppler_time

Pictures = dict[str, np.ndarray]  # by representation: (recordings, Doppler, time)


def pictures_of_parts(
    recordings: Recordings,
    split: Split,
    transform: Transform,
    noise: Literal["in test", "in training", "alone"] = "in test",
    scale: Literal["channel", "peak"] = "channel",
    *,
    seed: int,
) -> dict[str, Pictures]:
    """The representations of "train", of "validation", and of the test part, "clean" and "0 dB".

    With `noise="in training"`, the first two are at 0 dB as well. With "alone", every recording is
    replaced by noise of its length. With `scale="peak"`, each map is divided by its own peak.
    """
    if noise == "alone":
        rng = np.random.default_rng(seed)
        empty = [complex_noise(x.shape, rng).astype(np.complex64) for x in recordings.data]
        recordings = replace(recordings, data=empty)

    def pictures(index: np.ndarray, snr_db: float | None) -> Pictures:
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


def network_inputs(
    parts: dict[str, Pictures], channels: tuple[str, ...], *, rescale: bool = True
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each part as (recordings, channels, Doppler, time), and what its channels were divided by.

    That is each channel's rms over the training part, or 1 without `rescale`.
    """
    x = {part: stack(pictures, channels) for part, pictures in parts.items()}
    scale = channel_scale(x["train"]) if rescale else np.ones((1, len(channels), 1, 1), np.float32)
    for inputs in x.values():
        inputs /= scale
    return x, scale
