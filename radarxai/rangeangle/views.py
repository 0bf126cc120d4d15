"""Ways to show an object to a clustering method.

Each takes examples (a table of sequence, frame, range_m, angle_rad and perhaps chirp) and gives
pictures, (examples, channels, rows, columns).
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from torch.utils.data import Dataset

from radarxai.rangeangle.basic import ROWS, patch
from radarxai.rangeangle.sensor import CHIRPS, SIZE, to_bin
from radarxai.rangeangle.sequence import RadarSequence

Sequences = Mapping[str, RadarSequence]


def maps(examples: pd.DataFrame, sequences: Sequences, thin: int = 1) -> np.ndarray:
    """The magnitude of each example's whole map, as the paper takes it (Eq. 9).

    Parameters
    ----------
    examples : DataFrame
        The columns `sequence`, `frame` and, optionally, `chirp` (0 to 3; by default 0).
    sequences : mapping
        The sequences, by name.
    thin : int
        So many neighbouring columns are averaged into one. It must divide 128.

    Returns
    -------
    array of shape (examples, 1, 128, 128 / thin)
        The pictures.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene, views
    >>> sequence = random_scene(["car"], frames=5).sequence("street")
    >>> examples = sequence.labels.assign(sequence="street")
    >>> views.maps(examples, {"street": sequence}, thin=4).shape
    (5, 1, 128, 32)
    """
    pictures = np.empty((len(examples), 1, SIZE, SIZE // thin), np.float32)
    for picture, magnitude in zip(pictures, _magnitudes(examples, sequences), strict=True):
        picture[:] = _thinned(magnitude, thin)
    return pictures


class EveryMap(Dataset):
    """Each chirp of each frame, as `maps` gives it. They are too many to hold at once.

    Parameters
    ----------
    sequences : mapping
        The sequences, by name.
    thin : int
        So many neighbouring columns are averaged into one.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene, views
    >>> every = views.EveryMap({"street": random_scene(frames=5).sequence("street")}, thin=4)
    >>> len(every), every[0].shape
    (20, (1, 128, 32))
    """

    def __init__(self, sequences: Sequences, thin: int = 1) -> None:
        self.moments = [(s, frame) for s in sequences.values() for frame in s.frames]
        self.thin = thin

    def __len__(self) -> int:
        return len(self.moments) * len(CHIRPS)

    def __getitem__(self, i: int) -> np.ndarray:
        moment, chirp = divmod(i, len(CHIRPS))
        sequence, frame = self.moments[moment]
        return _thinned(np.abs(sequence.read(frame)[chirp]), self.thin)


def without_objects(
    pictures: np.ndarray, examples: pd.DataFrame, sequences: Sequences
) -> np.ndarray:
    """Erase the labelled objects from whole maps, and leave the background.

    The rows within 3 m of an object are replaced by the median of that sequence's pictures.

    Parameters
    ----------
    pictures : array of shape (examples, 1, 128, columns)
        From `maps`.
    examples : DataFrame
        The `sequence` and `frame` of each picture.
    sequences : mapping
        The sequences, by name.

    Returns
    -------
    array of shape (examples, 1, 128, columns)
        A copy, with those rows replaced.

    Examples
    --------
    Only the 29 rows around the car change.

    >>> import numpy as np
    >>> from radarxai.rangeangle import random_scene, views
    >>> sequence = random_scene(["car"], frames=3).sequence("street")
    >>> examples = sequence.labels.assign(sequence="street")
    >>> pictures = np.zeros((3, 1, 128, 16))
    >>> pictures[0] = 1
    >>> erased = views.without_objects(pictures, examples, {"street": sequence})
    >>> print((erased != pictures).any(axis=3).sum())
    29
    """
    near = np.zeros((len(examples), 1, SIZE, 1), bool)
    for (name, frame), at in examples.groupby(["sequence", "frame"]).indices.items():
        objects = sequences[name].objects(frame)
        row, _ = to_bin(objects["range_m"], objects["angle_rad"])
        near[at, 0, :, 0] = (abs(np.arange(SIZE) - row[:, None]) <= ROWS).any(axis=0)
    blanked = pictures.copy()
    for rows in examples.groupby("sequence").indices.values():
        blanked[rows] = np.where(near[rows], np.median(pictures[rows], axis=0), pictures[rows])
    return blanked


def patches(examples: pd.DataFrame, sequences: Sequences) -> np.ndarray:
    """The magnitude around each object, times its range, which undoes the loss with distance.

    Parameters
    ----------
    examples : DataFrame
        The columns `sequence`, `frame`, `range_m`, `angle_rad` and, optionally, `chirp`.
    sequences : mapping
        The sequences, by name.

    Returns
    -------
    array of shape (examples, 1, 29, 13)
        Each object's `patch`, with every fourth column kept.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene, views
    >>> sequence = random_scene(["car"], frames=5).sequence("street")
    >>> examples = sequence.labels.assign(sequence="street")
    >>> views.patches(examples, {"street": sequence}).shape
    (5, 1, 29, 13)
    """
    pictures = []
    magnitudes = _magnitudes(examples, sequences)
    for magnitude, example in zip(magnitudes, examples.itertuples(), strict=True):
        row, column = to_bin(example.range_m, example.angle_rad)
        pictures.append(patch(magnitude, row, column)[:, ::4] * example.range_m)
    return np.array(pictures, np.float32)[:, None]


def motion(examples: pd.DataFrame, sequences: Sequences) -> np.ndarray:
    """What moves at each object's place, 8, 4 and 0 frames back.

    What moves is the standard deviation over the four chirps. A picture is mirrored in range if
    need be, so that coming and going look alike.

    Parameters
    ----------
    examples : DataFrame
        The columns `sequence`, `frame`, `range_m` and `angle_rad`.
    sequences : mapping
        The sequences, by name.

    Returns
    -------
    array of shape (examples, 3 frames, 29, 13)
        The square root of each frame's patch, scaled to a peak of 1.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene, views
    >>> sequence = random_scene(["car"]).sequence("street")
    >>> examples = sequence.objects(20).assign(sequence="street")
    >>> pictures = views.motion(examples, {"street": sequence})
    >>> pictures.shape, pictures.max(axis=(2, 3)).tolist()
    ((1, 3, 29, 13), [[1.0, 1.0, 1.0]])
    """
    pictures = []
    for example in examples.itertuples():
        window = sequences[example.sequence].window(example.frame, length=3, step=4)
        window = window.reshape(4, 2, 3, SIZE, SIZE)  # chirp, real or imaginary, frame
        moving = np.sqrt(window.var(axis=0).sum(axis=0))  # (frames, range, angle)
        row, column = to_bin(example.range_m, example.angle_rad)
        cells = np.array([patch(plane, row, column)[:, ::4] for plane in moving])
        power = (cells**2).sum(axis=2)
        middle = power @ np.arange(power.shape[1]) / power.sum(axis=1).clip(1e-12)
        cells /= cells.max(axis=(1, 2), keepdims=True).clip(1e-12)
        pictures.append(np.sqrt(cells if middle[0] <= middle[-1] else cells[:, ::-1]))
    return np.array(pictures, np.float32)


def _thinned(magnitude: np.ndarray, thin: int) -> np.ndarray:
    return magnitude.reshape(1, SIZE, -1, thin).mean(axis=3)


def _magnitudes(examples: pd.DataFrame, sequences: Sequences) -> Iterator[np.ndarray]:
    last = None
    chirps = np.empty(0)
    for row in examples.to_dict("records"):
        moment = (row["sequence"], row["frame"])
        if moment != last:  # neighbours from one frame share one reading
            chirps = sequences[row["sequence"]].read(row["frame"])
            last = moment
        yield np.abs(chirps[row.get("chirp", 0)])
