"""The bright line that crosses every range of many crops, which we take for ground clutter."""

import numpy as np

from radarxai.rangedoppler.echo import over_floor


def find_line(maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Look for a line in the two nearest and the two farthest rows, which few targets reach.

    Parameters
    ----------
    maps : (N, 11, 61)
        Crops in dB.

    Returns
    -------
    has_line : (N,) bool
        Whether those rows average over 15 dB above the floor in some column that lies more than
        three cells from the target's.
    column : (N,) int
        The brightest such column. It means nothing where `has_line` is false.

    Examples
    --------
    >>> maps = np.full((2, 11, 61), -113.0)
    >>> maps[0, :, 12] += 30
    >>> has_line, column = find_line(maps)
    >>> has_line.tolist(), int(column[0])
    ([True, False], 12)
    """
    margins = over_floor(maps)[:, [0, 1, 9, 10]].mean(axis=1)  # (N, 61)
    margins[:, 27:34] = 0
    return margins.max(axis=1) > 15, margins.argmax(axis=1)
