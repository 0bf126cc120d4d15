"""Ways to show an object to a clustering method.

Each takes examples (a table of sequence, frame, range_m, angle_rad and perhaps chirp) and gives
pictures, (examples, channels, rows, columns).
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from torch.utils.data import Dataset

from radarxai.rangeangle.basic import own_echo, patch
from radarxai.rangeangle.sensor import ANGLES_RAD, CHIRPS, RANGES_M, SIZE, to_bin
from radarxai.rangeangle.sequence import RadarSequence

Sequences = Mapping[str, RadarSequence]
GROUND_M = RANGES_M[:, None] * np.exp(1j * ANGLES_RAD)  # each cell's place, as ahead + 1j * aside
LAGS = range(0, 12, 2)  # frames back, within the detector's window
DISTANCES_M = 0.3 * np.arange(16)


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


def moving_points(chirps: np.ndarray, near: complex) -> np.ndarray:
    """Where something moves in one frame: a point for each row of the map that has an echo.

    A row has one if its `own_echo` reaches 8 times the map's median power. The point lies at the
    row's peak, which can be placed far more exactly than two peaks can be told apart.

    Parameters
    ----------
    chirps : complex array of shape (chirps, 128 ranges, 128 angles)
        One frame's maps.
    near : complex
        Only the cells within 5 m of this place count. A place is metres ahead + 1j * metres aside.

    Returns
    -------
    complex array of shape (points,)
        Their places.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle import random_scene, views
    >>> scene = random_scene(["pedestrian"])
    >>> person = scene.labels().iloc[0]
    >>> place = person["range_m"] * np.exp(1j * person["angle_rad"])
    >>> print(abs(views.moving_points(scene.maps(0), place) - place).max() < 0.8)
    True
    """
    power = own_echo(chirps) ** 2
    threshold = 8 * np.median(power)
    power[abs(GROUND_M - near) > 5] = 0
    rows = np.flatnonzero(power.max(axis=1) > threshold)
    return GROUND_M[rows, power[rows].argmax(axis=1)]


def footprints(examples: pd.DataFrame, sequences: Sequences) -> np.ndarray:
    """How far an object reaches and how far it travels, whatever its place, heading and strength.

    Each row of a picture is a smooth histogram of the distances of one frame's `moving_points`,
    from 0 to 4.5 m. The first channel takes them from that frame's centre, which shows the size.
    The second takes them from the latest frame's centre, which shows the speed.

    Parameters
    ----------
    examples : DataFrame
        The columns `sequence`, `frame`, `range_m` and `angle_rad`.
    sequences : mapping
        The sequences, by name.

    Returns
    -------
    array of shape (examples, 2, 6 frames, 16 distances)
        For the example's frame and every second one before it. The squares of a row add up to 1,
        or to 0 where nothing moves.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene, views
    >>> sequence = random_scene(["car"]).sequence("street")
    >>> examples = sequence.objects(20).assign(sequence="street")
    >>> views.footprints(examples, {"street": sequence}).shape
    (1, 2, 6, 16)
    """
    counts = np.zeros((len(examples), 2, len(LAGS), len(DISTANCES_M)), np.float32)
    for picture, example in zip(counts, examples.itertuples(), strict=True):
        sequence = sequences[example.sequence]
        place = example.range_m * np.exp(1j * example.angle_rad)
        frames = [max(example.frame - lag, sequence.frames[0]) for lag in LAGS]
        clouds = [moving_points(sequence.read(frame), place) for frame in frames]
        centres = [points.mean() if len(points) else place for points in clouds]
        for row, (points, centre) in enumerate(zip(clouds, centres, strict=True)):
            distances = abs(points - np.array([[centre], [centres[0]]]))  # (2, points)
            off = (distances[..., None] - DISTANCES_M) / 0.2
            picture[:, row] = np.exp(-(off**2) / 2).sum(axis=1)
    return np.sqrt(counts / counts.sum(axis=3, keepdims=True).clip(1e-9))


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
