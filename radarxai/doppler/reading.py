"""A reading of the Doppler paper: one way to fill each of the gaps that its text leaves."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from radarxai.doppler.recordings import Recordings
from radarxai.doppler.transform import Maps, Reference, Transform, add_noise, doppler_time


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The choices that the paper leaves open.

    The defaults are those whose tables came nearest to the paper's. We found them after the fact.

    Parameters
    ----------
    bins : "all" or "gate"
        Which range bins of a chirp are summed: all, or those from 0.75 to 12 m.
    length, reference, unwrap
        As for `Transform`.
    scale : "peak" or "rms"
        "peak" divides each complex map by its largest magnitude, and leaves the phase in radians.
        "rms" divides each representation by its typical size in the training set.
    noise : "signal" or "map"
        Whether the 0 dB test adds its noise before the STFT, or to each cell of the finished map.
    augment : bool
        Whether each training map is shifted in time, and turned in phase, by a random amount.
    noisy_training : bool
        Whether the training and validation recordings are at 0 dB too.

    Examples
    --------
    >>> Reading(reference="window").transform(64)
    Transform(size=64, length='cut', reference='window', unwrap='before')
    """

    bins: Literal["all", "gate"] = "all"
    length: Literal["cut", "squeeze"] = "cut"
    reference: Reference = "recording"
    unwrap: Literal["before", "after"] = "before"
    scale: Literal["peak", "rms"] = "peak"
    noise: Literal["signal", "map"] = "signal"
    augment: bool = False
    noisy_training: bool = False

    def transform(self, size: int) -> Transform:
        """The settings of `doppler_time` under this reading."""
        return Transform(size, self.length, self.reference, self.unwrap)

    def maps(
        self,
        recordings: Recordings,
        size: int,
        *,
        index: np.ndarray | None = None,
        snr_db: float | None = None,
        seed: int = 0,
    ) -> Maps:
        """As `doppler_time`, with this reading's noise and its scale for each map.

        Finished maps lose their clutter first, as signals do. Otherwise it would set both.
        """
        if recordings.kind != "iq":
            recordings = recordings if index is None else recordings.take(index)
            recordings = replace(recordings, data=[without_clutter(z) for z in recordings.data])
            index = None
        on_map = self.noise == "map" and recordings.kind == "iq"  # other kinds are maps already
        early_db = None if on_map else snr_db
        transform = self.transform(size)
        maps = doppler_time(recordings, transform, index=index, snr_db=early_db, seed=seed)
        if on_map and snr_db is not None:
            maps = _with_noise(maps, snr_db, np.random.default_rng(seed))
        if self.scale == "peak":
            peak = np.abs(maps.values).max(axis=(1, 2), keepdims=True)
            maps = Maps(maps.values / np.where(peak > 0, peak, 1), maps.unwrapped)
        return maps


def without_clutter(values: np.ndarray) -> np.ndarray:
    """Blank the three middle rows of a finished map, (Doppler, time), where still echoes lie.

    Examples
    --------
    >>> without_clutter(np.ones((8, 1))).ravel().tolist()
    [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0]
    """
    from_zero = np.abs(np.arange(len(values)) - len(values) // 2)
    return np.where(from_zero[:, None] > 1, values, 0)


def _with_noise(maps: Maps, snr_db: float, rng: np.random.Generator) -> Maps:
    """Noise in each cell, which turns its unwrapped phase by less than half a turn."""
    noisy = np.array([add_noise(z, snr_db=snr_db, rng=rng) for z in maps.values], np.complex64)
    return Maps(noisy, maps.unwrapped + np.angle(noisy * maps.values.conj()))
