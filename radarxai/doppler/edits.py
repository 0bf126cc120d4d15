"""Made concepts for I/Q recordings: a second echo that has one trait, added to what was there."""

from dataclasses import replace

import numpy as np

from radarxai.doppler.recordings import Recordings
from radarxai.doppler.transform import busiest, complex_noise, remove_clutter

ECHOES = ("fast", "approaching", "periodic", "long", "noisy")
SHARE = 0.5  # the echo's power, as a share of that of all that moves in the recording


def echo(concept: str, samples: int, band: float, rng: np.random.Generator) -> np.ndarray:
    """A signal of power 1. `band` is the map's highest Doppler, in turns a sample."""
    t = np.arange(samples) / samples - rng.uniform(0.25, 0.75)  # in recordings, from its middle
    side = rng.choice([-1, 1])
    always = np.ones(samples)
    echoes = {  # the Doppler as a share of the band, and the amplitude
        "fast": (0.7 * side * np.sin(2 * np.pi * t / 0.2), np.exp(-((t / 0.08) ** 4))),
        "approaching": (0.25 * np.cos(np.pi * t / 0.3), np.exp(-((t / 0.12) ** 4))),
        "periodic": (0.35 * np.sin(2 * np.pi * 6 * t), always),
        "long": (0.12 * side * np.sin(2 * np.pi * t), always),
        "noisy": (0 * t, complex_noise((samples,), rng)),
    }
    doppler, strength = echoes[concept]
    signal = strength * np.exp(2j * np.pi * band * np.cumsum(doppler))
    return signal / np.sqrt(np.mean(np.abs(signal) ** 2))


def with_echo(
    recordings: Recordings, concept: str | None, *, length: int, seed: int = 0
) -> Recordings:
    """Each recording without its clutter, cut to `length`, and with an echo unless None."""
    rate = recordings.sample_rate_hz
    assert rate and recordings.band_hz
    rng = np.random.default_rng(seed)
    signals = []
    for signal in recordings.data:
        x = busiest(remove_clutter(signal, sample_rate_hz=rate), length)
        if concept:
            level = np.sqrt(SHARE * np.mean(np.abs(x) ** 2))
            x = x + level * echo(concept, length, recordings.band_hz / rate, rng)
        signals.append(x)
    return replace(recordings, data=signals)
