"""Scenes for the ROD2021 radar: road users, a car park that stands still, and receiver noise."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import fft

from radarxai.rangeangle import sensor
from radarxai.rangeangle.sequence import CLASSES, RadarSequence
from radarxai.rangeangle.simulation.movers import Mover, random_mover

PROPERTIES = ("cross_section", "reflectors", "length_m", "width_m", "speed_m_s")
NOISE_COUNTS = 5.4  # in each of I and Q: 0.0165 rms in the map, as measured
_BEAT_M = np.arange(sensor.SAMPLES)[:, None] * sensor.MAX_RANGE_M / sensor.SAMPLES
_RECEIVER = np.interp(_BEAT_M, [0, 3, 25.5, 27.2], [0.45, 1, 1, 0.4]).astype(np.float32)


@dataclass(frozen=True)
class Scene:
    """Road users in front of the simulated radar. `random_scene` makes one.

    Attributes
    ----------
    movers : tuple of Mover
        The road users.
    frames : int
        The length of the recording, at 30 frames a second.
    seed : int
        Decides the background and the noise, whatever the movers are.
    site : int, optional
        Decides the background in the seed's place, so that recordings can share one.

    Examples
    --------
    The same place and the same noise, with the car and without it:

    >>> from radarxai.rangeangle import Scene, random_scene
    >>> scene = random_scene(["car"], seed=3)
    >>> empty = Scene(movers=(), frames=scene.frames, seed=scene.seed)
    >>> len(scene.labels()), len(empty.labels())
    (36, 0)
    """

    movers: tuple[Mover, ...]
    frames: int
    seed: int
    site: int | None = None

    def vary(self, name: str, factor: float) -> "Scene":
        """The same scene, with one property of every mover multiplied by a factor.

        Parameters
        ----------
        name : str
            "cross_section", "reflectors", "length_m", "width_m" or "speed_m_s".
        factor : float
            Above 0. The number of reflectors is rounded, and stays at least 1.

        Returns
        -------
        Scene
            A new one, with the same background and noise.

        Examples
        --------
        >>> from radarxai.rangeangle import random_scene
        >>> scene = random_scene(["car"])
        >>> longer = scene.vary("length_m", 2)
        >>> longer.movers[0].length_m / scene.movers[0].length_m
        2.0
        """
        if name not in PROPERTIES:
            raise ValueError(f"unknown property {name!r}; choose from {', '.join(PROPERTIES)}")
        if not factor > 0:
            raise ValueError(f"the factor must be above 0, not {factor}")

        def varied(mover: Mover) -> Mover:
            value = getattr(mover, name) * factor
            if name == "reflectors":
                value = max(round(value), 1)
            return replace(mover, **{name: value})

        return replace(self, movers=tuple(map(varied, self.movers)))

    def adc(self, frame: int, chirps: Iterable[int] = sensor.CHIRPS) -> np.ndarray:
        """What the radar records in one frame: the movers' echoes, the background and noise.

        Parameters
        ----------
        frame : int
            The frame's number, from 0.
        chirps : sequence of int
            Which of the frame's 255 chirps, 120 microseconds apart. By default the four that
            ROD2021 keeps: 0, 64, 128 and 192.

        Returns
        -------
        complex array of shape (chirps, 128 samples, 8 antennas)
            In ADC counts.

        Examples
        --------
        >>> from radarxai.rangeangle import random_scene
        >>> scene = random_scene(["cyclist"])
        >>> scene.adc(0).shape
        (4, 128, 8)
        >>> scene.adc(0, chirps=range(16)).shape
        (16, 128, 8)
        """
        time_s = frame * sensor.FRAME_S + np.array(chirps) * sensor.CHIRP_S
        rng = np.random.default_rng([self.seed, 1, frame])
        shape = (len(time_s), sensor.SAMPLES, sensor.ANTENNAS, 2)
        adc = NOISE_COUNTS * rng.standard_normal(shape, np.float32).view(np.complex64)[..., 0]
        adc += self._background
        for mover in self.movers:
            x, y, strength = mover.scatterers([time_s, time_s + 1e-5])
            r, r_later = np.hypot(x, y)  # each (chirps, scatterers)
            speed = (r_later - r) / 1e-5
            angle = np.arctan2(x[0], y[0])
            in_view = np.maximum(np.cos(angle), 0) * (r < sensor.MAX_RANGE_M)
            # A point's echo would fall with the square of its range. Measured road users' do not.
            adc += sensor.echo(r, angle, strength[0] * in_view / r, speed)
        filtered = fft.ifft(fft.fft(adc, axis=-2) * _RECEIVER, axis=-2)  # the receiver's band-pass
        return filtered * self._antenna_errors

    def maps(self, frame: int) -> np.ndarray:
        """One frame's range-angle maps, as ROD2021 stores them: `adc_to_map` of `adc`.

        Parameters
        ----------
        frame : int
            The frame's number, from 0.

        Returns
        -------
        complex array of shape (4 chirps, 128 ranges, 128 angles)
            The same at every call, noise included.

        Examples
        --------
        >>> import numpy as np
        >>> from radarxai.rangeangle import adc_to_map, random_scene
        >>> scene = random_scene(["cyclist"])
        >>> scene.maps(0).shape
        (4, 128, 128)
        >>> np.allclose(scene.maps(0), adc_to_map(scene.adc(0)))
        True
        """
        return sensor.adc_to_map(self.adc(frame))

    def labels(self) -> pd.DataFrame:
        """The centre of each mover in each frame.

        Returns
        -------
        DataFrame of shape (frames * movers, 4)
            The columns `frame`, `range_m` in metres, `angle_rad` in radians, and `label`.

        Examples
        --------
        >>> from radarxai.rangeangle import random_scene
        >>> random_scene(["car", "cyclist"], frames=2).labels()[["frame", "label"]]
           frame    label
        0      0      car
        1      0  cyclist
        2      1      car
        3      1  cyclist
        """
        frame = np.arange(self.frames)
        x = np.empty((self.frames, len(self.movers)))
        y = np.empty_like(x)
        for i, mover in enumerate(self.movers):
            x[:, i], y[:, i], _ = mover.track(frame * sensor.FRAME_S)
        columns = {
            "frame": frame.repeat(len(self.movers)),
            "range_m": np.hypot(x, y).ravel(),
            "angle_rad": np.arctan2(x, y).ravel(),
            "label": [mover.label for mover in self.movers] * self.frames,
        }
        return pd.DataFrame(columns)

    def sequence(self, name: str) -> RadarSequence:
        """The scene as a recording, which is used just as a measured one is.

        Parameters
        ----------
        name : str
            What to call it.

        Returns
        -------
        RadarSequence
            It has the scene's labels, and simulates a frame's maps when they are read.

        Examples
        --------
        >>> from radarxai.rangeangle import random_scene
        >>> random_scene(frames=10).sequence("street")
        RadarSequence(name='street', frames=range(0, 10))
        """
        return RadarSequence(name, range(self.frames), self.labels(), self.maps)

    @cached_property
    def landmarks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Range, angle and peak of the posts, kerbs and parked things, which have no label."""
        rng = self._site_rng(2)
        n = rng.integers(0, 7)
        range_m = rng.uniform(4, 27, n)
        angle_rad = rng.uniform(-1.1, 1.1, n)
        peak = 0.08 * rng.lognormal(0, 0.5, n)
        return range_m, angle_rad, peak

    @cached_property
    def _background(self) -> np.ndarray:
        rng = self._site_rng(3)
        r = rng.uniform(0.5, 28, 400)
        angle = np.arcsin(rng.uniform(-1, 1, 400))
        level = rng.uniform(0.8, 1.2) * np.interp(r, [2, 10, 28], [0.05, 0.033, 0.028])
        ground = sensor.echo(r, angle, level * rng.rayleigh(0.5**0.5, 400))
        mount = sensor.echo(rng.uniform(1.3, 2.1, 4), rng.uniform(-0.9, 0.9, 4), 0.15)
        return ground + mount + sensor.echo(*self.landmarks)

    @cached_property
    def _antenna_errors(self) -> np.ndarray:
        """No two channels are quite alike, which lifts the side lobes."""
        gain, phase = self._site_rng(4).normal(0, 0.1, (2, sensor.ANTENNAS))
        return np.exp(gain + 1j * phase).astype(np.complex64)

    def _site_rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed if self.site is None else self.site, stream])


def random_scene(labels: Iterable[str] | None = None, *, frames: int = 36, seed: int = 0) -> Scene:
    """Draw a scene whose road users stay in view and keep apart.

    In view is 2 to 25 m from the radar, and within 60 degrees of its axis.

    Parameters
    ----------
    labels : iterable of str or None
        The class of each road user: "pedestrian", "cyclist" or "car". By default there are one to
        four, of any class.
    frames : int
        The length of the recording, at 30 frames a second.
    seed : int
        Decides the road users, the background and the noise.

    Returns
    -------
    Scene
        Nothing is simulated until its maps are asked for.

    Raises
    ------
    ValueError
        If there is no room for so many road users for so long.

    Examples
    --------
    >>> from radarxai.rangeangle import random_scene
    >>> scene = random_scene(["pedestrian", "car"], seed=1)
    >>> [mover.label for mover in scene.movers]
    ['pedestrian', 'car']
    >>> print(scene.labels()["range_m"].between(2, 25).all())
    True
    """
    rng = np.random.default_rng(seed)
    if labels is None:
        count = rng.integers(1, 5)
        labels = [CLASSES[i] for i in rng.integers(len(CLASSES), size=count)]
    time_s = np.arange(frames) * sensor.FRAME_S
    movers: list[Mover] = []
    for label in labels:
        for _ in range(10_000):
            mover = random_mover(label, rng)
            if _fits(mover, movers, time_s):
                movers.append(mover)
                break
        else:
            raise ValueError(f"no room for a further {label} that stays in view {frames} frames")
    return Scene(tuple(movers), frames, seed)


def circling_scene(label: str, *, frames: int = 532, radius_m: float = 6, seed: int = 0) -> Scene:
    """A long recording of one road user that goes round and round.

    Parameters
    ----------
    label : str
        Its class.
    frames : int
        The length of the recording, at 30 frames a second.
    radius_m : float
        That of its circle, which passes the radar at 5 m.
    seed : int
        Decides its size and speed, the background and the noise.

    Returns
    -------
    Scene
        The circle's centre lies straight ahead of the radar.

    Examples
    --------
    >>> from radarxai.rangeangle.simulation.scenes import circling_scene
    >>> range_m = circling_scene("car").labels()["range_m"]
    >>> print(f"{range_m.min():.0f} to {range_m.max():.0f} m")
    5 to 17 m
    """
    mover = random_mover(label, np.random.default_rng(seed))
    turn_rad_s = mover.speed_m_s / radius_m
    mover = replace(mover, x_m=-radius_m, y_m=5 + radius_m, heading_rad=0, turn_rad_s=turn_rad_s)
    return Scene((mover,), frames, seed)


def _fits(mover: Mover, others: list[Mover], time_s: np.ndarray) -> bool:
    """Whether a mover stays in view and keeps clear of the others."""
    x, y, _ = mover.track(time_s)
    r = np.hypot(x, y)
    if r.min() < 2 + mover.length_m / 2 or r.max() > 25 or (y < r / 2).any():  # 60 degrees
        return False
    for other in others:
        u, v, _ = other.track(time_s)
        if np.hypot(x - u, y - v).min() <= 1 + (mover.length_m + other.length_m) / 2:
            return False
    return True
