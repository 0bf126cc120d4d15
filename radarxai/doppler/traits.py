"""Five physical traits of a signature, each measured by a rule on the map's magnitude."""

import numpy as np
import pandas as pd

TRAITS = ("peak speed", "direction", "periodic limbs", "duration", "SNR")


def lit(magnitude: np.ndarray) -> np.ndarray:
    """The cells of (Doppler, time) that stand out of the noise, and of their row's steady hum."""
    steady = np.quantile(magnitude, 0.25, axis=1, keepdims=True)
    return magnitude > np.maximum(4 * np.median(magnitude), 3 * steady)


def envelope(on: np.ndarray) -> np.ndarray:
    """Each column's fastest lit cell, towards or away, as a share of the band."""
    return (on * np.abs(_rows(on))).max(axis=0)


def direction(magnitude: np.ndarray, on: np.ndarray) -> float:
    """1 if all the lit power approaches, and -1 if it all recedes."""
    power = on * magnitude.astype(float) ** 2
    return float((np.sign(_rows(on)) * power).sum() / power.sum()) if power.any() else 0.0


def periodicity(trace: np.ndarray) -> float:
    """How far the autocorrelation climbs back out of a dip, within a quarter of the recording."""
    x = trace - trace.mean()
    products = np.correlate(x, x, "full")[len(x) - 1 :][: len(x) // 4 + 1]
    return float((products - np.minimum.accumulate(products)).max() / max(products[0], 1e-12))


def measure(magnitudes: np.ndarray) -> pd.DataFrame:
    """Measure the five `TRAITS` of each map, on the cells that stand out of the noise.

    Parameters
    ----------
    magnitudes : (N, Doppler, time)
        Linear magnitudes, with zero Doppler in the middle row.

    Returns
    -------
    DataFrame
        With N rows and these columns:

        - `peak speed`: the 95th percentile of the Doppler envelope, as a share of the band.
        - `direction`: from -1 if all the power recedes to 1 if it all approaches.
        - `periodic limbs`: how far the envelope's autocorrelation recovers after a dip. It is near
          0 if nothing repeats.
        - `duration`: the share of the columns in which something moves.
        - `SNR`: the peak over the median, in dB.

    Examples
    --------
    An echo 40 dB over the floor approaches at half the top speed, for a quarter of the time.

    >>> magnitudes = np.ones((1, 16, 16))
    >>> magnitudes[0, 12, 4:8] = 100
    >>> measure(magnitudes).round(2)
       peak speed  direction  periodic limbs  duration   SNR
    0         0.5        1.0             0.0      0.25  40.0
    """
    rows = []
    for magnitude in magnitudes:
        on = lit(magnitude)
        trace = envelope(on)
        floor = max(np.median(magnitude), 1e-6 * magnitude.max(), 1e-30)
        snr_db = 20 * np.log10(max(magnitude.max(), floor) / floor)
        moving = on.any(axis=0).mean()
        peak_speed = np.quantile(trace, 0.95)
        rows.append((peak_speed, direction(magnitude, on), periodicity(trace), moving, snr_db))
    return pd.DataFrame(rows, columns=TRAITS, dtype=float)


def _rows(on: np.ndarray) -> np.ndarray:
    return (np.arange(len(on))[:, None] - len(on) // 2) / (len(on) / 2)
