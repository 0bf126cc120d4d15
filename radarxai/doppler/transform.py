"""From a slow-time signal to the square Doppler-time map that a network sees (Section 4.1)."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, get_window, sosfiltfilt

from radarxai.doppler.recordings import Recordings

WINDOW_S = 0.2
HOPS_PER_WINDOW = 20  # 0.19 s of overlap
CLUTTER_HZ = 3.75

Reference = Literal["recording", "window"]


@dataclass(frozen=True)
class Transform:
    """The size of a map, and our choices where the paper is silent."""

    size: int = 128
    length: Literal["cut", "squeeze"] = "cut"  # all to the shortest, or each whole into the map
    reference: Reference = "recording"  # whose start (or centre) the phase is measured from
    unwrap: Literal["before", "after"] = "before"  # the columns are picked


@dataclass(frozen=True)
class Maps:
    """Doppler-time maps, (..., Doppler, time), with zero Doppler in the middle row."""

    values: np.ndarray  # complex, or real where the data have no phase
    unwrapped: np.ndarray | None  # the phase of `values` plus whole turns


def complex_noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """White Gaussian noise of unit power, shared between the real and the imaginary part."""
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def add_noise(signal: np.ndarray, *, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """Add complex white noise whose power lies `snr_db` below the signal's mean power."""
    power = np.mean(np.abs(signal).astype(float) ** 2) / 10 ** (snr_db / 10)
    return signal + np.sqrt(power) * complex_noise(signal.shape, rng)


def remove_clutter(signal: np.ndarray, *, sample_rate_hz: float) -> np.ndarray:
    """High-pass over slow time, which takes away whatever stands still."""
    sections = _high_pass(sample_rate_hz)
    return sosfiltfilt(sections, signal - signal.mean(), padtype="even", padlen=len(signal) // 4)


@cache
def _high_pass(sample_rate_hz: float) -> np.ndarray:
    cutoff_hz = min(CLUTTER_HZ, sample_rate_hz / 50)
    return butter(4, cutoff_hz, "highpass", fs=sample_rate_hz, output="sos")


def busiest(signal: np.ndarray, length: int) -> np.ndarray:
    """The stretch of `length` samples that holds the most energy."""
    energy = np.concatenate([[0], np.cumsum(np.abs(signal) ** 2)])
    start = np.argmax(energy[length:] - energy[:-length])
    return signal[start : start + length]


def doppler_axis(band_hz: float, size: int) -> np.ndarray:
    """The frequency of each row."""
    return (np.arange(size) - size // 2) * 2 * band_hz / size


def stft(
    signal: np.ndarray,
    *,
    sample_rate_hz: float,
    doppler_hz: np.ndarray,
    window: int,
    hop: int,
    reference: Reference = "recording",
) -> np.ndarray:
    """X(f, t) = sum_n s[n] w[n - t] exp(-2 pi j f n / rate), with a Blackman w: (Doppler, frames).

    Frame i is centred on sample i * hop. With `reference="window"` the exponent counts n from that
    centre, as most libraries do, and the phase of a steady tone then turns from frame to frame.
    """
    padded = np.pad(signal.astype(np.complex64), (window // 2, (window - 1) // 2))
    frames = sliding_window_view(padded, window)[::hop]  # (frames, window)
    cycles = doppler_hz[:, None] / sample_rate_hz  # a sample, for each row
    taper = get_window("blackman", window).astype(np.float32)
    basis = taper / taper.sum() * _phasor(-cycles * (np.arange(window) - window // 2))
    spectra = basis @ np.ascontiguousarray(frames).T
    if reference == "recording":
        spectra *= _phasor(-cycles * hop * np.arange(len(frames)))
    return spectra


def _phasor(cycles: np.ndarray) -> np.ndarray:
    """exp(2 pi j cycles), in single precision, which is many times faster."""
    angle = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.cos(angle) + 1j * np.sin(angle)


def unwrap(phase: np.ndarray) -> np.ndarray:
    """Add whole turns along time, the last axis, so that no step is larger than half a turn."""
    turns = np.rint(np.diff(phase, prepend=phase[..., :1]) / (2 * np.pi))
    return phase - 2 * np.pi * np.cumsum(turns, axis=-1)


def window_and_hop(recordings: Recordings) -> tuple[int, int]:
    """The paper's 0.2 s and 10 ms in samples, unless the signals are too short, fast or slow."""
    assert recordings.sample_rate_hz and recordings.band_hz
    seconds = min(WINDOW_S, 100 / recordings.band_hz)  # else tones would fall between the rows
    shortest = min(len(signal) for signal in recordings.data)
    window = max(8, min(round(seconds * recordings.sample_rate_hz), shortest // 4))
    return window, max(1, window // HOPS_PER_WINDOW)


def pick(n: int, size: int) -> np.ndarray:
    """`size` evenly spread indices below `n`. Averaging values that rotate would cancel them."""
    return np.arange(size) * n // size


def doppler_time(
    recordings: Recordings,
    transform: Transform,
    *,
    index: np.ndarray | list[int] | None = None,
    snr_db: float | None = None,
    seed: int = 0,
) -> Maps:
    """Map the recordings at `index` (default: all), with noise if `snr_db` is given."""
    index = np.arange(len(recordings)) if index is None else index
    size = transform.size
    rate = recordings.sample_rate_hz
    shortest = min(len(values) for values in recordings.data)
    window, hop = window_and_hop(recordings) if rate else (0, 0)
    dtype = np.complex64 if recordings.has_phase else np.float32
    values = np.empty((len(index), size, size), dtype)
    unwrapped = np.empty(values.shape, np.float32) if recordings.has_phase else None

    for slot, i in enumerate(index):
        x = recordings.data[i]
        if rate:
            x = remove_clutter(x, sample_rate_hz=rate)
            if transform.length == "cut":
                x = busiest(x, shortest)
        if snr_db is not None:
            x = add_noise(x, snr_db=snr_db, rng=np.random.default_rng([seed, int(i)]))
        if unwrapped is None:  # magnitudes, which are resized by averaging
            down = averager(np.linspace(0, x.shape[0], size + 1))
            across = averager(np.linspace(0, x.shape[1], size + 1))
            values[slot] = down @ np.abs(x) @ across.T
            continue
        if rate and recordings.band_hz:
            rows = doppler_axis(recordings.band_hz, size)
            x = stft(
                x,
                sample_rate_hz=rate,
                doppler_hz=rows,
                window=window,
                hop=hop,
                reference=transform.reference,
            )
        else:
            x = x[pick(len(x), size)]
        columns = pick(x.shape[1], size)
        values[slot] = x[:, columns]
        if transform.unwrap == "before":
            unwrapped[slot] = unwrap(np.angle(x))[:, columns]
        else:
            unwrapped[slot] = unwrap(np.angle(values[slot]))
    return Maps(values, unwrapped)


def averager(edges: np.ndarray) -> np.ndarray:
    """A (new, old) matrix that takes the mean of the cells between each two edges.

    The last edge is the number of old cells. It is not for complex values, which would cancel.
    """
    cell = np.arange(round(edges[-1]))
    low = edges[:-1, None]
    high = edges[1:, None]
    return (np.minimum(high, cell + 1) - np.maximum(low, cell)).clip(0) / (high - low)
