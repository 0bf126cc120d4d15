"""CFAR detection, and three numbers that describe the echo at a crop's centre."""

import numpy as np
import pandas as pd


def over_floor(maps: np.ndarray) -> np.ndarray:
    """Subtract from each crop its own noise floor, which is its median.

    Parameters
    ----------
    maps : (N, 11, 61)
        Crops in dB.

    Returns
    -------
    (N, 11, 61)
        The crops in dB above the floor.

    Examples
    --------
    >>> maps = np.full((1, 11, 61), -113.0)
    >>> maps[0, 5, 30] = -73
    >>> over_floor(maps)[0, 5, 29:32].tolist()
    [0.0, 40.0, 0.0]
    """
    return maps - np.median(maps, axis=(1, 2), keepdims=True)


def cfar_threshold(false_alarms: float) -> float:
    """The level, in dB above the median, that this share of all cells of pure noise exceeds."""
    return float(10 * np.log10(-np.log2(false_alarms)))


def run_length(detected: np.ndarray) -> np.ndarray:
    """For each row of (N, cells), how many detections in a row there are round the middle."""
    middle = detected.shape[1] // 2
    after = np.cumprod(detected[:, middle:], axis=1)
    before = np.cumprod(detected[:, middle - 1 :: -1], axis=1)
    return before.sum(axis=1) + after.sum(axis=1)


def describe_echo(maps: np.ndarray) -> pd.DataFrame:
    """Measure the target in each crop.

    Parameters
    ----------
    maps : (N, 11, 61)
        Crops in dB.

    Returns
    -------
    DataFrame
        With N rows. `strength` is the brightest of the nine central cells, in dB above the floor.
        `extent` and `spread` are the numbers of range and of Doppler cells that the echo fills,
        at a threshold that noise passes once in 10,000 cells.

    Examples
    --------
    >>> maps = np.full((1, 11, 61), -113.0)
    >>> maps[0, 4:7, 28:33] += 30  # 3 range cells by 5 Doppler cells
    >>> describe_echo(maps)
       strength  extent  spread
    0      30.0       3       5
    """
    level = over_floor(maps)
    detected = level > cfar_threshold(1e-4)
    return pd.DataFrame(
        {
            "strength": level[:, 4:7, 29:32].max(axis=(1, 2)),
            "extent": run_length(detected[:, :, 29:32].max(axis=2)),
            "spread": run_length(detected[:, 4:7, :].max(axis=1)),
        }
    )
