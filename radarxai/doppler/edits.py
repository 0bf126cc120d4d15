"""Synthetic concepts for I/Q recordings: a second echo with one trait, added to the signal."""

from dataclasses import replace

import numpy as np

from radarxai.doppler.recordings import Recordings
from radarxai.doppler.transform import busiest, complex_noise, remove_clutter

ECHOES = ("fast", "approaching", "periodic", "long", "noisy")
SHARE = 0.5  # the echo's power, as a share of that of all that moves in the recording


def echo(concept: str, samples: int, band: float, rng: np.random.Generator) -> np.ndarray:
    """A complex signal of power 1, (samples,), with the trait `concept`, one of `ECHOES`.

    `band` is the map's highest Doppler frequency, in cycles a sample.
    """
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
    """Remove each recording's clutter, cut it to one length, and add a synthetic echo.

    Parameters
    ----------
    recordings : Recordings
        Of the kind "iq".
    concept : str or None
        The echo's trait, one of `ECHOES`. With None, no echo is added, which gives the control.
    length : int
        How many samples to keep. They are the stretch with the most energy.
    seed : int
        Decides when each echo comes and which way it moves.

    Returns
    -------
    Recordings
        With signals of shape (length,). Each echo has half the power of the signal that it joins.

    Examples
    --------
    >>> from radarxai.doppler import simulate
    >>> walk = simulate(people=1).take([0])
    >>> [plain] = with_echo(walk, None, length=2000).data
    >>> [edited] = with_echo(walk, "periodic", length=2000).data
    >>> share = np.sum(np.abs(edited - plain) ** 2) / np.sum(np.abs(plain) ** 2)
    >>> print(edited.shape, f"{share:.2f}")
    (2000,) 0.50
    """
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
