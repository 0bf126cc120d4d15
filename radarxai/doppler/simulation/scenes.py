"""One person moving in a room, as the Glasgow radar would record it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from radarxai.doppler.radar import Radar, chirps, gate_gain, gate_weights
from radarxai.doppler.recordings import ACTIVITIES
from radarxai.doppler.simulation.activities import FRAME_RATE_HZ, Person, move
from radarxai.doppler.simulation.body import joints, scatterers
from radarxai.doppler.transform import complex_noise

ANTENNA_M = np.array([0.0, 0.0, 1.0])

# Levels are in ADC counts. book/data.md compares what they give with the measured spectrograms.
ADC_MIDDLE = 2048 + 2048j
BODY_AT_3_M = 85.0
FLUTTER_M = 0.003
NOISE = 6.0  # rms, in one sample
HUM_BIN = 6  # the range bin from which the hum seems to come


@dataclass(frozen=True)
class Scene:
    """Everything that one recording holds, before the radar samples it. `simulate_scene` makes it.

    The body is animated at 200 frames a second, and interpolated to the chirps.

    Attributes
    ----------
    radar : Radar
        The radar's settings.
    joints : dict of str to (frames, 3)
        Each joint's position in metres. The radar looks along x, and z is up.
    range_m : (frames, paths)
        Half the length of each echo's path, out and back.
    amplitude : (frames, paths)
        Each echo's amplitude, in ADC counts.
    hum : (chirps,) complex
        The steady tones of the lamps and the receiver.
    noise : (2, chirps) complex
        The noise that passes the range gate, and that of each chirp's first sample.

    Examples
    --------
    >>> scene = simulate_scene("falling")
    >>> scene.joints["pelvis"].shape, scene.slow_time().shape
    ((1001, 3), (5000,))
    """

    radar: Radar
    joints: dict[str, np.ndarray]
    range_m: np.ndarray
    amplitude: np.ndarray
    hum: np.ndarray
    noise: np.ndarray

    def slow_time(self, *, all_bins: bool = False) -> np.ndarray:
        """Compute the slow-time signal directly, without the 128 times as many raw samples.

        Parameters
        ----------
        all_bins : bool
            Sum all range bins, and not only those of the gate.

        Returns
        -------
        (chirps,) complex64
            What `slow_time` or `sum_all_bins` makes of `samples()`. It still holds the clutter.

        Examples
        --------
        >>> simulate_scene("falling").slow_time().shape  # 5 s of 1,000 chirps a second
        (5000,)
        """
        radar = self.radar
        radians_per_m = -4 * np.pi / radar.wavelength_m
        if all_bins:  # the first sample, half a chirp before the middle
            passed = self.amplitude
            radians_per_m += np.pi / radar.range_bin_m
            rest = np.conj(ADC_MIDDLE) + self.hum + self.noise[1]
        else:
            passed = self.amplitude * gate_gain(self.range_m, radar=radar).astype(np.float32)
            hum = self.hum * gate_gain(np.array(HUM_BIN * radar.range_bin_m), radar=radar)
            rest = np.conj(ADC_MIDDLE * gate_weights(radar).sum()) + hum + self.noise[0]
        amplitude = self._each_chirp(passed)
        phase = self._each_chirp(self.range_m * np.float32(radians_per_m))
        real = np.einsum("cp,cp->c", amplitude, np.cos(phase))  # the sum over the paths
        imag = np.einsum("cp,cp->c", amplitude, np.sin(phase))
        return (real + 1j * imag + rest).astype(np.complex64)

    def samples(self, seed: int = 0) -> np.ndarray:
        """Compute the raw samples, as the radar would record them.

        Parameters
        ----------
        seed : int
            Decides the part of the noise that neither slow-time signal holds.

        Returns
        -------
        (chirps, samples) complex
            In ADC counts, not yet rounded.

        Examples
        --------
        One still reflector at 3 m, for one step of the animation, peaks in range bin 8.

        >>> range_m = np.full((2, 1), 3.0)
        >>> amplitude = np.full((2, 1), 100.0)
        >>> scene = Scene(Radar(), {}, range_m, amplitude, np.zeros(5), np.zeros((2, 5)))
        >>> samples = scene.samples() - ADC_MIDDLE
        >>> np.abs(np.fft.fft(samples)).argmax(axis=1).tolist()
        [8, 8, 8, 8, 8]
        """
        range_m = self._each_chirp(self.range_m)
        amplitude = self._each_chirp(self.amplitude)
        echoes = chirps(range_m.astype(float), amplitude, radar=self.radar)
        noise = NOISE * complex_noise(echoes.shape, np.random.default_rng(seed))
        noise[:, 0] = np.conj(self.noise[1])  # the gate's window is zero there
        gate = gate_weights(self.radar)  # swap the noise that would pass it for the scene's own
        swap = np.outer(np.conj(self.noise[0]) - noise @ gate, gate.conj() / np.vdot(gate, gate))
        hum = np.outer(np.conj(self.hum), np.exp(2j * np.pi * HUM_BIN * self.radar.fast_time))
        return ADC_MIDDLE + echoes + hum + noise + swap

    def _each_chirp(self, values: np.ndarray) -> np.ndarray:
        """Interpolate from animation frames to chirps."""
        steps = round(self.radar.chirp_rate_hz / FRAME_RATE_HZ)
        part = np.arange(steps, dtype=np.float32)[:, None] / steps
        between = values[:-1, None] + part * np.diff(values, axis=0)[:, None]
        return between.reshape(-1, values.shape[1])


def simulate_scene(
    activity: str,
    person: Person | None = None,
    *,
    room: int = 0,
    bandwidth_hz: float = 400e6,
    seed: int | list[int] = 0,
) -> Scene:
    """Simulate one person who does one activity in front of the Glasgow radar.

    Parameters
    ----------
    activity : str
        "walking", "sitting down", "standing up", "picking up", "drinking" or "falling". A walk
        lasts 10 or 20 s, and all else 5 s.
    person : Person, optional
        Their height, pace and habits. By default an average person.
    room : int
        The seed of the room: where the person stands, the furniture, the back wall and the hum.
    bandwidth_hz : float
        The radar's bandwidth.
    seed : int or list of int
        Decides the movement and the noise.

    Returns
    -------
    Scene
        Its `slow_time()` is the signal, (chirps,), at 1,000 chirps a second, and its `samples()`
        are the raw samples, (chirps, 128). Its `joints` give each joint's position in metres,
        (frames, 3), at 200 frames a second.

    Examples
    --------
    A fall takes the head from standing height to near the floor.

    >>> scene = simulate_scene("falling")
    >>> height_m = scene.joints["crown"][:, 2]
    >>> bool(height_m[0] > 1.6), bool(height_m[-1] < 0.5)
    (True, True)
    >>> scene.slow_time().shape
    (5000,)
    """
    if activity not in ACTIVITIES:
        raise ValueError(f"unknown activity {activity!r}; choose from {ACTIVITIES}")
    person = person or Person()
    radar = Radar(bandwidth_hz=bandwidth_hz)
    rng = np.random.default_rng(seed)
    fittings = np.random.default_rng([room, 1])
    spot_m = fittings.uniform(2.8, 4.0)
    wall_m = fittings.uniform(7.0, 8.0)

    motion = move(activity, person, range_m=spot_m + rng.normal(0, 0.25), rng=rng)
    at = joints(motion, height_m=person.height_m)
    points, strength = scatterers(at, height_m=person.height_m, antenna_m=ANTENNA_M, rng=rng)

    ranges, amplitudes = _paths(points, strength, wall_m, rng)
    amplitudes = [BODY_AT_3_M * person.build * a for a in amplitudes]

    furniture_m = np.append(fittings.uniform(1.5, wall_m, 5), wall_m) + rng.normal(0, 0.01, 6)
    ranges.append(np.tile(furniture_m, (len(strength), 1)))
    amplitudes.append(np.tile(fittings.uniform(30, 120, 6), (len(strength), 1)))

    # Lamps flicker at twice the mains frequency, and the receiver has a faint tone of its own.
    chirp_count = (len(strength) - 1) * round(radar.chirp_rate_hz / FRAME_RATE_HZ)
    time = np.arange(chirp_count) * radar.chirp_s
    floor = NOISE * np.linalg.norm(gate_weights(radar))
    tones = np.exp(2j * np.pi * (np.outer(time, [-100, 100, -158]) + rng.random(3)))
    levels = floor * fittings.lognormal([-2, -2, -1], 0.6) * rng.lognormal(0, 0.3)
    noise = np.stack([level * complex_noise(time.shape, rng) for level in (floor, NOISE)])
    range_m = np.hstack(ranges, dtype=np.float32)
    amplitude = np.hstack(amplitudes, dtype=np.float32)
    return Scene(radar, at, range_m, amplitude, tones @ levels, noise)


def _paths(
    points: np.ndarray, strength: np.ndarray, wall_m: float, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The ranges and amplitudes of three echoes from each scatterer.

    One comes straight back. One travels off a wall, one way or both, as if to a mirror image of
    the antenna. One crosses the room twice and meets the body again.
    """
    bearing = rng.uniform(0, 2 * np.pi, points.shape[2])
    images = np.stack(
        [wall_m / 2 + wall_m * np.cos(bearing), wall_m * np.sin(bearing), 0 * bearing]
    )
    direct = _distance(points, ANTENNA_M[:, None])
    off_wall = _distance(points, images)
    # Clothes flutter, the more so the faster a part moves. That smears its echo over Doppler.
    speed = np.abs(np.gradient(direct, axis=0)) * FRAME_RATE_HZ
    jitter = gaussian_filter1d(rng.standard_normal(direct.shape, np.float32), 1, axis=0)
    direct += FLUTTER_M * np.tanh(speed) * jitter
    again = direct[:, rng.permutation(direct.shape[1])]

    straight = strength * rng.lognormal(0, 0.25) * (3 / direct) ** 2  # the radar equation
    outward = np.where(rng.random(direct.shape[1]) < 0.5, direct, off_wall)
    ranges = [direct, (outward + off_wall) / 2, direct + again]
    return ranges, [straight, straight * direct / off_wall, straight * rng.uniform(0.05, 0.3)]


def _distance(points: np.ndarray, antenna: np.ndarray) -> np.ndarray:
    """From (3, frames, points) to one antenna, (3, 1), or to one for each point, (3, points)."""
    return np.sqrt(((points - antenna[:, None].astype(np.float32)) ** 2).sum(axis=0))
