"""An FMCW radar: from scatterers to chirps, and from chirps to one slow-time signal."""

from dataclasses import dataclass

import numpy as np
from scipy.constants import speed_of_light
from scipy.signal import get_window

GATE_M = (0.75, 12.0)  # holds the people in every room of the Glasgow data set


@dataclass(frozen=True)
class Radar:
    """An FMCW radar's settings: the four numbers at the top of a Glasgow file.

    The defaults are those of the Glasgow radar.

    Parameters
    ----------
    carrier_hz : float
        The carrier frequency.
    chirp_s : float
        The duration of a chirp. The next one follows at once.
    samples_per_chirp : int
        The number of complex samples in a chirp.
    bandwidth_hz : float
        How far a chirp sweeps in frequency.

    Examples
    --------
    >>> radar = Radar()
    >>> print(f"{radar.wavelength_m:.4f} m, {radar.range_bin_m:.3f} m, {radar.chirp_rate_hz:g} Hz")
    0.0517 m, 0.375 m, 1000 Hz
    """

    carrier_hz: float = 5.8e9
    chirp_s: float = 1e-3
    samples_per_chirp: int = 128
    bandwidth_hz: float = 400e6

    @property
    def wavelength_m(self) -> float:
        """The wavelength of the carrier."""
        return speed_of_light / self.carrier_hz

    @property
    def range_bin_m(self) -> float:
        """The range resolution, c / 2B, which is the width of a bin of the range FFT."""
        return speed_of_light / (2 * self.bandwidth_hz)

    @property
    def chirp_rate_hz(self) -> float:
        """Chirps a second, which is the sample rate of slow time."""
        return 1 / self.chirp_s

    @property
    def fast_time(self) -> np.ndarray:
        """When each sample is taken, in chirp lengths from the middle of the chirp."""
        return np.arange(self.samples_per_chirp) / self.samples_per_chirp - 0.5


def chirps(range_m: np.ndarray, amplitude: np.ndarray | float, *, radar: Radar) -> np.ndarray:
    """Simulate the samples of each chirp, as the sum of the beat tones of point scatterers.

    Parameters
    ----------
    range_m : (chirps, scatterers)
        Each scatterer's range during each chirp.
    amplitude : float or (chirps, scatterers)
        The amplitude of each echo. Any shape that broadcasts to that of `range_m` will do.
    radar : Radar
        The radar's settings.

    Returns
    -------
    (chirps, samples) complex
        The beat signal, without noise.

    Examples
    --------
    A range bin is 0.375 m wide, so the echo from 3 m peaks in bin 8 of the FFT.

    >>> samples = chirps(np.array([[3.0]]), 1.0, radar=Radar())
    >>> samples.shape
    (1, 128)
    >>> int(np.abs(np.fft.fft(samples[0])).argmax())
    8
    """
    amplitude = np.broadcast_to(amplitude, range_m.shape)
    samples = np.zeros((len(range_m), radar.samples_per_chirp), complex)
    for r, a in zip(range_m.T[..., None], amplitude.T[..., None], strict=True):
        cycles = r / radar.range_bin_m * radar.fast_time + 2 * r / radar.wavelength_m
        samples += a * np.exp(2j * np.pi * cycles)
    return samples


def gate_weights(radar: Radar, gate_m: tuple[float, float] = GATE_M) -> np.ndarray:
    """Fold a Hann window, the range FFT and the sum over a gate into one weight a sample.

    The FFT's phase is taken at the middle of the chirp. Taken at its start, as `numpy.fft` does,
    the neighbouring bins of one echo have opposite signs and cancel in the sum.
    """
    n = radar.samples_per_chirp
    bins = np.arange(n // 2)
    bins = bins[(bins * radar.range_bin_m >= gate_m[0]) & (bins * radar.range_bin_m <= gate_m[1])]
    if not len(bins):
        raise ValueError(
            f"no range bin lies between {gate_m[0]} and {gate_m[1]} m when the bandwidth is "
            f"{radar.bandwidth_hz:g} Hz"
        )
    fourier = np.exp(-2j * np.pi * np.outer(bins, radar.fast_time))  # (bins, samples)
    return get_window("hann", n) * fourier.sum(axis=0) / n


def gate_gain(range_m: np.ndarray, *, radar: Radar) -> np.ndarray:
    """How much of an echo passes the gate: about 1 inside it and 0 outside."""
    points = 8 * radar.samples_per_chirp  # the weights' response to a tone, at 8 points a bin
    bins = np.arange(points) / 8
    gain = points * np.fft.ifft(gate_weights(radar), points) * np.exp(-1j * np.pi * bins)
    return np.interp(range_m / radar.range_bin_m, bins, gain.real)


def slow_time(
    samples: np.ndarray, *, radar: Radar, gate_m: tuple[float, float] = GATE_M
) -> np.ndarray:
    """Reduce each chirp to one complex number: the sum of its range bins within a gate.

    The beat's phase grows with range, so we conjugate it: approaching is positive Doppler.

    Parameters
    ----------
    samples : (chirps, samples) complex
        The beat signal.
    radar : Radar
        The radar's settings.
    gate_m : (float, float)
        The nearest and the farthest range to keep.

    Returns
    -------
    (chirps,) complex64
        The slow-time signal, sampled at `radar.chirp_rate_hz`.

    Examples
    --------
    A target that approaches at 1 m/s has a Doppler shift of 2 v / wavelength, or 38.7 Hz.

    >>> radar = Radar()
    >>> time = np.arange(100) * radar.chirp_s
    >>> signal = slow_time(chirps(3 - time[:, None], 1.0, radar=radar), radar=radar)
    >>> turn = np.angle(signal[1:] / signal[:-1]).mean()  # radians a chirp
    >>> print(f"{turn / (2 * np.pi) * radar.chirp_rate_hz:.1f} Hz")
    38.7 Hz
    """
    return np.conj(samples @ gate_weights(radar, gate_m)).astype(np.complex64)


def sum_all_bins(samples: np.ndarray) -> np.ndarray:
    """Reduce each chirp to the sum of all bins of a plain range FFT, as the paper's text has it.

    That sum is the chirp's first sample times the number of bins, and we leave out the factor. It
    holds every echo, but also the noise of every range. It is conjugated as in `slow_time`.

    Parameters
    ----------
    samples : (chirps, samples) complex
        The beat signal.

    Returns
    -------
    (chirps,) complex64
        The slow-time signal.

    Examples
    --------
    >>> samples = np.random.default_rng(0).normal(size=(3, 128))
    >>> np.allclose(128 * sum_all_bins(samples), np.fft.fft(samples).sum(axis=1))
    True
    """
    return np.conj(samples[:, 0]).astype(np.complex64)
