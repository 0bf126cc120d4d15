"""From a slow-time signal to the square Doppler-time map that a network sees (Section 4.1)."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, get_window, sosfiltfilt
from threadpoolctl import ThreadpoolController

from radarxai.doppler.recordings import Recordings

WINDOW_S = 0.2
HOPS_PER_WINDOW = 20  # 0.19 s of overlap
CLUTTER_HZ = 3.75

Reference = Literal["recording", "window"]


@dataclass(frozen=True)
class Transform:
    """The settings of `doppler_time`: a map's size, and our choices where the paper is silent.

    Parameters
    ----------
    size : int
        The number of rows, and of columns, of a map.
    length : "cut" or "squeeze"
        "cut" shortens a signal to the recordings' `clip_s`, keeping the stretch with the most
        energy, and adds silence to a shorter one. "squeeze" fits each whole signal into the map.
    reference : "recording" or "window"
        Whether phase is measured from the start of the recording or from the centre of each window.
    unwrap : "before" or "after"
        Whether the phase is unwrapped before the map's columns are picked from the STFT, or after.

    Examples
    --------
    >>> Transform(size=64, length="squeeze")
    Transform(size=64, length='squeeze', reference='recording', unwrap='before')
    """

    size: int = 128
    length: Literal["cut", "squeeze"] = "cut"
    reference: Reference = "recording"
    unwrap: Literal["before", "after"] = "before"


@dataclass(frozen=True)
class Maps:
    """Doppler-time maps, with zero Doppler in the middle row, as `doppler_time` gives them.

    Attributes
    ----------
    values : (N, Doppler, time)
        Complex, or linear magnitudes where the data have no phase.
    unwrapped : (N, Doppler, time) or None
        The phase of `values` in radians, unwrapped along time. None where the data have no phase.
    """

    values: np.ndarray
    unwrapped: np.ndarray | None


def complex_noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Draw complex white Gaussian noise of power 1.

    Parameters
    ----------
    shape : tuple of int
        The shape of the result.
    rng : numpy.random.Generator
        The source of the noise.

    Returns
    -------
    complex array
        The real and the imaginary part have half of the power each.

    Examples
    --------
    >>> noise = complex_noise((10_000,), np.random.default_rng(0))
    >>> print(f"{noise.real.var():.1f} {noise.imag.var():.1f}")
    0.5 0.5
    """
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def add_noise(signal: np.ndarray, *, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """Add complex white noise at a given signal-to-noise ratio.

    Parameters
    ----------
    signal : array
        Of any shape.
    snr_db : float
        How far the noise's power lies below the signal's mean power.
    rng : numpy.random.Generator
        The source of the noise.

    Returns
    -------
    complex array
        The noisy signal, of the same shape.

    Examples
    --------
    >>> signal = np.ones(10_000)
    >>> noisy = add_noise(signal, snr_db=10, rng=np.random.default_rng(0))
    >>> print(f"{np.mean(np.abs(noisy - signal) ** 2):.2f}")
    0.10
    """
    power = np.mean(np.abs(signal).astype(float) ** 2) / 10 ** (snr_db / 10)
    return signal + np.sqrt(power) * complex_noise(signal.shape, rng)


def remove_clutter(signal: np.ndarray, *, sample_rate_hz: float) -> np.ndarray:
    """Remove the echoes of whatever stands still, with a high-pass filter over slow time.

    The filter is a fourth-order Butterworth, run forwards and backwards so that it shifts no phase.
    It cuts at 3.75 Hz, or at a fiftieth of the sample rate if that is lower.

    Parameters
    ----------
    signal : (samples,) complex
        A slow-time signal.
    sample_rate_hz : float
        Its sample rate.

    Returns
    -------
    (samples,) complex
        The echoes of what moves.

    Examples
    --------
    A wall is 100 times as strong as a target at 50 Hz. Only the target is left.

    >>> time = np.arange(2000) / 1000
    >>> signal = 100 + np.exp(2j * np.pi * 50 * time)
    >>> print(f"{np.abs(remove_clutter(signal, sample_rate_hz=1000)).mean():.1f}")
    1.0
    """
    sections = _high_pass(sample_rate_hz)
    return sosfiltfilt(sections, signal - signal.mean(), padtype="even", padlen=len(signal) // 4)


@cache
def _high_pass(sample_rate_hz: float) -> np.ndarray:
    cutoff_hz = min(CLUTTER_HZ, sample_rate_hz / 50)
    return butter(4, cutoff_hz, "highpass", fs=sample_rate_hz, output="sos")


def busiest(signal: np.ndarray, length: int) -> np.ndarray:
    """The stretch of `length` samples that holds the most energy, with zeros after the signal."""
    signal = np.pad(signal, (0, max(length - len(signal), 0)))
    energy = np.concatenate([[0], np.cumsum(np.abs(signal) ** 2)])
    start = np.argmax(energy[length:] - energy[:-length])
    return signal[start : start + length]


def doppler_axis(band_hz: float, size: int) -> np.ndarray:
    """Give the Doppler frequency of each row of a map.

    Parameters
    ----------
    band_hz : float
        The map spans ± this frequency.
    size : int
        The number of rows.

    Returns
    -------
    (size,) float
        Ascending frequencies in Hz, with zero in row `size // 2`.

    Examples
    --------
    >>> doppler_axis(200, 4).tolist()
    [-200.0, -100.0, 0.0, 100.0]
    """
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
    """Compute the short-time Fourier transform at the given Doppler frequencies.

    It is X(f, t) = sum_n s[n] w[n - t] exp(-2 pi j f n / rate), where w is a Blackman window whose
    sum is 1.

    Parameters
    ----------
    signal : (samples,) complex
        A slow-time signal. It is padded with zeros at both ends.
    sample_rate_hz : float
        Its sample rate.
    doppler_hz : (Doppler,)
        The frequency of each row, such as `doppler_axis` gives.
    window : int
        The length of the window, in samples.
    hop : int
        The step between frames, in samples. Frame i is centred on sample `i * hop`.
    reference : "recording" or "window"
        With "recording", n counts from the start of the signal. With "window" it counts from each
        window's centre, and the phase of a steady tone then turns from frame to frame.

    Returns
    -------
    (Doppler, frames) complex64
        The spectrum of each frame.

    Examples
    --------
    A tone of 50 Hz lands in the row of 50 Hz, with its own amplitude.

    >>> tone = 3 * np.exp(2j * np.pi * 50 * np.arange(1000) / 1000)
    >>> doppler_hz = doppler_axis(200, 16)
    >>> z = stft(tone, sample_rate_hz=1000, doppler_hz=doppler_hz, window=200, hop=10)
    >>> z.shape
    (16, 100)
    >>> spectrum = np.abs(z[:, 50])
    >>> print(f"{doppler_hz[spectrum.argmax()]:g} Hz, amplitude {spectrum.max():.2f}")
    50 Hz, amplitude 3.00
    """
    padded = np.pad(signal.astype(np.complex64), (window // 2, (window - 1) // 2))
    frames = sliding_window_view(padded, window)[::hop]  # (frames, window)
    cycles = doppler_hz[:, None] / sample_rate_hz  # a sample, for each row
    taper = get_window("blackman", window).astype(np.float32)
    basis = taper / taper.sum() * _phasor(-cycles * (np.arange(window) - window // 2))
    with one_thread():
        spectra = basis @ np.ascontiguousarray(frames).T
    if reference == "recording":
        spectra *= _phasor(-cycles * hop * np.arange(len(frames)))
    return spectra


def one_thread() -> AbstractContextManager:
    """For a matrix product that a network learns from. More threads would round differently."""
    return _threads().limit(limits=1)


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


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
    assert recordings.sample_rate_hz and recordings.band_hz and recordings.clip_s
    seconds = min(WINDOW_S, 100 / recordings.band_hz)  # else tones would fall between the rows
    clip = round(recordings.clip_s * recordings.sample_rate_hz)
    window = max(8, min(round(seconds * recordings.sample_rate_hz), clip // 4))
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
    """Turn recordings into the square Doppler-time maps that a network sees.

    A signal loses its clutter, is cut to length and goes through the STFT, of which evenly spread
    columns are kept. Recordings that are maps already are only resized.

    Parameters
    ----------
    recordings : Recordings
        The data set. Its `clip_s` is the length of every map that is cut.
    transform : Transform
        The size of a map, and how length and phase are treated.
    index : (N,) int, optional
        The positions of the recordings to map. By default all.
    snr_db : float, optional
        If given, white noise is added at this signal-to-noise ratio. A signal gets it just before
        the STFT.
    seed : int
        Decides the noise, together with each recording's position.

    Returns
    -------
    Maps
        `values` holds the complex maps, (N, size, size), by Doppler and time, and `unwrapped` their
        phase in radians, unwrapped along time. Zero Doppler is in row `size // 2`, and the rows of
        a signal's map span ± `recordings.band_hz`. For data without phase, `values` holds
        magnitudes and `unwrapped` is None.

    Examples
    --------
    With 16 rows over ±200 Hz, a tone of 50 Hz lands two rows above the middle.

    >>> tone = np.exp(2j * np.pi * 50 * np.arange(1000) / 1000)
    >>> label = np.array(["tone"])
    >>> recordings = Recordings([tone], "iq", label, None, label, sample_rate_hz=1000, band_hz=200)
    >>> maps = doppler_time(recordings, Transform(size=16))
    >>> maps.values.shape
    (1, 16, 16)
    >>> int(np.abs(maps.values[0]).sum(axis=1).argmax())
    10
    """
    index = np.arange(len(recordings)) if index is None else index
    size = transform.size
    rate = recordings.sample_rate_hz
    clip = round(recordings.clip_s * rate) if rate and recordings.clip_s else 0
    window, hop = window_and_hop(recordings) if rate else (0, 0)
    dtype = np.complex64 if recordings.has_phase else np.float32
    values = np.empty((len(index), size, size), dtype)
    unwrapped = np.empty(values.shape, np.float32) if recordings.has_phase else None

    for slot, i in enumerate(index):
        x = recordings.data[i]
        if rate:
            x = remove_clutter(x, sample_rate_hz=rate)
            if transform.length == "cut":
                x = busiest(x, clip)
        if snr_db is not None:
            x = add_noise(x, snr_db=snr_db, rng=np.random.default_rng([seed, int(i)]))
        if unwrapped is None:  # magnitudes, which are resized by averaging
            down = averager(np.linspace(0, x.shape[0], size + 1))
            across = averager(np.linspace(0, x.shape[1], size + 1))
            with one_thread():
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
    """Build the matrix that resizes an axis by averaging the cells between each two edges.

    It is not for complex values, which would cancel.

    Parameters
    ----------
    edges : (new + 1,)
        Ascending edges, counted in old cells. They may cut through a cell. The last one is the
        number of old cells.

    Returns
    -------
    (new, old)
        The weights. Each row adds up to 1.

    Examples
    --------
    >>> (averager(np.array([0, 2, 4])) @ [1, 3, 10, 20]).tolist()
    [2.0, 15.0]
    """
    cell = np.arange(round(edges[-1]))
    low = edges[:-1, None]
    high = edges[1:, None]
    return (np.minimum(high, cell + 1) - np.maximum(low, cell)).clip(0) / (high - low)
