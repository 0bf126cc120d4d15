"""Compare the simulator's signals with measured Glasgow spectrograms, class by class.

python benchmarks/calibration.py PATH/TO/magnitude.npz
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import stft

from radarxai.doppler import Recordings, load_recordings, simulate

DOPPLER_HZ = (np.arange(128) - 64) * 1000 / 128


def like_the_archive(recordings: Recordings) -> np.ndarray:
    """Process signals as the archive's were: the central 5 s, no filter, Hann 128, hop 32."""
    central = np.stack([s[(len(s) - 5000) // 2 :][:5000] for s in recordings.data])
    spectra = stft(
        central, nperseg=128, noverlap=96, return_onesided=False, boundary=None, padded=False
    )[2]
    return np.abs(np.fft.fftshift(spectra, axes=1))[..., np.arange(128) * spectra.shape[-1] // 128]


def signal_statistics(magnitude: np.ndarray, label: np.ndarray) -> pd.DataFrame:
    """Each class's medians. A moving cell lies 15 dB over the floor and 20 Hz from zero."""
    magnitude = magnitude[..., 2:-3]  # the archive's last columns hold an edge artefact
    db = 20 * np.log10(magnitude / np.median(magnitude, axis=(1, 2), keepdims=True) + 1e-9)
    speed = np.abs(DOPPLER_HZ)
    rows = (speed > 20) & (speed < 250)
    hum = (np.median(db, axis=2, keepdims=True) > 8) & (speed > 90)[:, None]
    moving = ((db > 15) & ~hum)[:, rows]
    each = {
        "clutter (dB)": np.median(db[:, 64], axis=1),
        "peak (dB)": db[:, rows].max(axis=(1, 2)),
        "fastest (Hz)": (speed[rows] * (moving.sum(axis=2) >= 3)).max(axis=1),
        "moving (s)": 5 * (moving.sum(axis=1) >= 2).mean(axis=1),
    }
    return pd.DataFrame(each, dtype=float).groupby(label).median()


def hum_levels(magnitude: np.ndarray, label: np.ndarray, *, sign: int) -> pd.Series:
    """The median level of each tone in dB over the floor. `sign` is that of approaching."""
    steady = np.median(magnitude[label != "walking", :, 2:-3], axis=2)  # (recordings, Doppler)
    db = 20 * np.log10(steady / np.median(steady, axis=1, keepdims=True))
    rows = {hz: np.abs(DOPPLER_HZ - sign * hz).argmin() for hz in (-158, -100, 100)}
    return pd.Series({f"{hz} Hz": np.median(db[:, row]) for hz, row in rows.items()})


if __name__ == "__main__":
    glasgow = load_recordings(sys.argv[1])
    ours = simulate()
    both = {
        "measured": signal_statistics(np.stack(glasgow.data), glasgow.label),
        "simulated": signal_statistics(like_the_archive(ours), ours.label),
    }
    print(pd.concat(both, axis=1).swaplevel(axis=1).sort_index(axis=1).round(1).to_string())
    hum = {
        "measured": hum_levels(np.stack(glasgow.data), glasgow.label, sign=-1),
        "simulated": hum_levels(like_the_archive(ours), ours.label, sign=1),
    }
    print(pd.DataFrame(hum).round(1).to_string())
