"""An FMCW radar: from scatterers to chirps, and from chirps to one slow-time signal."""

from dataclasses import dataclass

import numpy as np
from scipy.constants import speed_of_light
from scipy.signal import get_window

GATE_M = (0.75, 12.0)  # holds the people in every room of the Glasgow data set


@dataclass(frozen=True)
class Radar:
    """The four numbers at the top of a Glasgow file. The defaults are that radar's."""

    carrier_hz: float = 5.8e9
    chirp_s: float = 1e-3
    samples_per_chirp: int = 128
    bandwidth_hz: float = 400e6

    @property
    def wavelength_m(self) -> float:
        return speed_of_light / self.carrier_hz

    @property
    def range_bin_m(self) -> float:
        return speed_of_light / (2 * self.bandwidth_hz)

    @property
    def chirp_rate_hz(self) -> float:
        return 1 / self.chirp_s

    @property
    def fast_time(self) -> np.ndarray:
        """When each sample is taken, in chirp lengths from the middle of the chirp."""
        return np.arange(self.samples_per_chirp) / self.samples_per_chirp - 0.5


def chirps(range_m: np.ndarray, amplitude: np.ndarray | float, *, radar: Radar) -> np.ndarray:
    """Add up the beat tones of point scatterers: (chirps, scatterers) -> (chirps, samples)."""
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
    """Reduce each chirp to one complex number: (chirps, samples) -> (chirps,).

    The beat's phase grows with range, so we conjugate it: approaching is positive Doppler.
    """
    return np.conj(samples @ gate_weights(radar, gate_m)).astype(np.complex64)
