"""The ROD2021 radar: from point scatterers to ADC samples, and from those to a range-angle map."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from scipy.constants import speed_of_light
from scipy.signal import windows

WAVELENGTH_M = speed_of_light / 77e9
SLOPE_HZ_S = 21.0017e12
SAMPLE_RATE_HZ = 4e6
SAMPLES = 128  # in a chirp
ANTENNAS = 8  # the four receivers with the first transmitter, then with the second
FRAME_S = 1 / 30
CHIRP_S = 120e-6  # within one "chirp" the two transmitters take turns
CHIRPS = (0, 64, 128, 192)  # the four of a frame's 255 that the data set keeps

SIZE = 128  # a map's side
TRIM = 3  # the range bins dropped at each end
MAX_RANGE_M = speed_of_light * SAMPLE_RATE_HZ / (2 * SLOPE_HZ_S)
RANGE_BIN_M = MAX_RANGE_M / (SIZE + 2 * TRIM)
RANGES_M = (np.arange(SIZE) + TRIM) * RANGE_BIN_M
ANGLES_RAD = np.arcsin(np.linspace(-1, 1, SIZE))

_HANN = windows.hann(SAMPLES + 2)[1:-1, None].astype(np.float32)  # without its two zeros
_TAYLOR = windows.taylor(ANTENNAS, nbar=4, sll=30, norm=False).astype(np.float32)
_GAIN = _HANN.sum() * _TAYLOR.sum() / 10_000  # from a tone's amplitude to its peak in the map


def adc_to_map(adc: ArrayLike) -> np.ndarray:
    """Turn a chirp's ADC samples into a range-angle map, with one FFT along each axis.

    A Hann window precedes the FFT over the samples, which gives range. A Taylor window precedes
    the zero-padded FFT over the antennas, which gives angle.

    Parameters
    ----------
    adc : array of shape (..., 128 samples, 8 antennas)
        Complex samples in ADC counts. Leading axes, such as chirps, are kept.

    Returns
    -------
    complex array of shape (..., 128 ranges, 128 angles)
        Row 0 is the nearest, at 0.64 m, and rows are 0.213 m apart. Column 0 is -90 degrees, and
        columns are evenly spaced in the sine of the angle. `sensor.RANGES_M` and
        `sensor.ANGLES_RAD` hold the two axes.

    Examples
    --------
    One point scatterer gives one peak, at its range and angle.

    >>> import numpy as np
    >>> from radarxai.rangeangle import adc_to_map, sensor
    >>> adc = sensor.echo(range_m=10.0, angle_rad=np.radians(-30), amplitude=1.0)
    >>> magnitude = np.abs(adc_to_map(adc))
    >>> row, column = np.unravel_index(magnitude.argmax(), magnitude.shape)
    >>> print(f"{sensor.RANGES_M[row]:.1f} m, {np.degrees(sensor.ANGLES_RAD[column]):.0f} degrees")
    10.0 m, -30 degrees
    """
    adc = np.asarray(adc)
    if adc.shape[-2:] != (SAMPLES, ANTENNAS):
        raise ValueError(f"adc must be (..., {SAMPLES} samples, {ANTENNAS} antennas): {adc.shape}")
    by_range = fft.fft(adc * _HANN, SIZE + 2 * TRIM, axis=-2)[..., TRIM:-TRIM, :]
    by_angle = fft.fft(by_range * (_TAYLOR / 10_000), SIZE, axis=-1)
    return fft.fftshift(by_angle, axes=-1)


def echo(
    range_m: ArrayLike, angle_rad: ArrayLike, amplitude: ArrayLike, speed_m_s: ArrayLike = 0.0
) -> np.ndarray:
    """The ADC samples that point scatterers give in one chirp, without noise.

    The four arguments are numbers, or arrays that broadcast to (..., scatterers).

    Parameters
    ----------
    range_m : array_like
        The distance from the radar, in metres.
    angle_rad : array_like
        The angle from the radar's axis, in radians.
    amplitude : array_like
        The height of a scatterer's peak in the map.
    speed_m_s : array_like
        The rate at which its range grows, in metres a second. It has moved on by the time the
        second transmitter sends.

    Returns
    -------
    complex array of shape (..., 128 samples, 8 antennas)
        The sum of the scatterers' echoes, in ADC counts.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle import sensor
    >>> adc = sensor.echo(sensor.RANGES_M[[20, 60]], angle_rad=0.0, amplitude=[0.5, 0.2])
    >>> adc.shape
    (128, 8)
    >>> magnitude = np.abs(sensor.adc_to_map(adc))
    >>> print(f"{magnitude[20].max():.2f} {magnitude[60].max():.2f}")
    0.50 0.20
    """
    scatterers = np.broadcast_arrays(range_m, angle_rad, amplitude, speed_m_s)
    r, angle, a, speed = (np.atleast_1d(value)[..., None] for value in scatterers)
    antenna = np.arange(ANTENNAS)
    path = 2 * (r + speed * (antenna >= 4) * CHIRP_S / 2) / WAVELENGTH_M  # there and back, in waves
    across = a * _turns((path + antenna * np.sin(angle) / 2) % 1)  # (..., scatterers, antennas)
    along = _turns(r / MAX_RANGE_M * np.arange(SAMPLES))  # (..., scatterers, samples)
    return along.swapaxes(-1, -2) @ (across / _GAIN).astype(np.complex64)


def to_bin(range_m: ArrayLike, angle_rad: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of the map that lie nearest to a position.

    Parameters
    ----------
    range_m : array_like
        In metres. A position off the map gets the cell at the edge.
    angle_rad : array_like
        In radians.

    Returns
    -------
    row, column : integer arrays
        From 0 to 127, with the shapes of `range_m` and `angle_rad`.

    Examples
    --------
    >>> import numpy as np
    >>> from radarxai.rangeangle.sensor import to_bin
    >>> row, column = to_bin([10.0, 100.0], np.radians([-30, 90]))
    >>> row.tolist(), column.tolist()
    ([44, 127], [32, 127])
    """
    row = np.abs(np.asarray(range_m)[..., None] - RANGES_M).argmin(axis=-1)
    column = np.abs(np.asarray(angle_rad)[..., None] - ANGLES_RAD).argmin(axis=-1)
    return row, column


def _turns(turns: np.ndarray) -> np.ndarray:
    """exp(2 pi i turns), ten times faster than `np.exp` through single-precision sines."""
    phase = (2 * np.pi * turns).astype(np.float32)
    phasor = np.empty(phase.shape, np.complex64)
    phasor.real = np.cos(phase)
    phasor.imag = np.sin(phase)
    return phasor
