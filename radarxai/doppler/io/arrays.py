"""From a reader's arrays to signals or maps that can be trusted, whatever file they came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from radarxai.doppler.recordings import Kind

MIN_SAMPLES = 32
AUDIO_HZ = 8000  # from here on, the motion fills so little of the band that a map would miss it


@dataclass(frozen=True, kw_only=True)
class Told:
    """What a file cannot say. `load_recordings` explains each field."""

    sample_rate_hz: float | None = None
    band_hz: float | None = None
    clip_s: float | None = None
    variable: str | None = None
    decibels: bool | None = None
    shifted: bool | None = None

    def __post_init__(self) -> None:
        for name in ("sample_rate_hz", "band_hz", "clip_s"):
            value = getattr(self, name)
            if value is not None and not 0 < value < np.inf:
                raise ValueError(f"`{name}` must be a positive number, not {value}")

    def timing(self, kind: Kind) -> dict[str, Any]:
        """The sample rate, band and clip, as `Recordings` takes them. Maps have none."""
        rate = self.sample_rate_hz
        if kind != "iq":
            return {}
        if rate is None:
            raise ValueError(f"signals need their sample rate; give {option('sample_rate_hz')}")
        if self.band_hz and self.band_hz > rate / 2:
            raise ValueError(
                f"'band_hz' is {self.band_hz:g}, more than half the sample rate of {rate:g}"
            )
        return {"sample_rate_hz": rate, "band_hz": self.band_hz, "clip_s": self.clip_s}


def option(name: str, value: object = "...") -> str:
    """How to say something to `load_recordings`, and to the command."""
    flag = name.replace("_", "-")
    flag = {True: flag, False: f"no-{flag}"}[value] if isinstance(value, bool) else flag
    return f"{name}={value} (--{flag})"


def one_recording(values: np.ndarray) -> tuple[Kind, np.ndarray]:
    """Tell a signal from a map by its shape. A signal is complex, or two rows or columns."""
    values = np.squeeze(values)
    if values.dtype.kind not in "fiuc":
        raise ValueError(f"it holds {values.dtype}, and not numbers")
    is_complex = values.dtype.kind == "c"
    if values.ndim == 2 and 2 in values.shape and not is_complex:
        i, q = values.T if values.shape[1] == 2 else values
        return "iq", (i + 1j * q).astype(np.complex64)
    if values.ndim == 1 and is_complex:
        return "iq", values.astype(np.complex64)
    if values.ndim == 2 and min(values.shape) >= 8:
        return ("stft", values.astype("c8")) if is_complex else ("magnitude", values.astype("f4"))
    raise ValueError(
        f"it holds {values.dtype} of shape {values.shape}. A signal is complex, or has two columns "
        "for I and Q. A map is (Doppler, time), with at least 8 of each"
    )


def unpadded(values: np.ndarray, kind: Kind, name: str) -> np.ndarray:
    """One recording, without zeros at its ends. The step down to them would outshine any echo."""
    if not np.isfinite(values).all():
        raise ValueError(f"'{kind}' has NaN or infinite values, first in {name}")
    if not values.size or (values == values.flat[0]).all():
        raise ValueError(f"'{kind}' is {values.ravel()[:1].sum()} throughout {name}; leave it out")
    if kind != "iq":  # an empty column of a map may be silence, and makes no step
        return values
    filled = np.flatnonzero(values)
    if filled[-1] - filled[0] + 1 < MIN_SAMPLES:
        raise ValueError(f"{name} has fewer than {MIN_SAMPLES} samples, but for zeros at its ends")
    return values[filled[0] : filled[-1] + 1]


def cleaned(data: list[np.ndarray], kind: Kind, names: np.ndarray, told: Told) -> list[np.ndarray]:
    """Signals without padding, or linear maps with zero Doppler in their middle row."""
    data = [unpadded(values, kind, name) for values, name in zip(data, names, strict=True)]
    if kind == "iq":
        return data
    for values, name in zip(data, names, strict=True):
        if len(values) != len(data[0]):
            raise ValueError(
                f"{name} has {len(values)} rows and {names[0]} has {len(data[0])}; a map must be "
                "(Doppler, time), so transpose them if time runs down the rows"
            )
    if kind == "magnitude":
        data = _linear(data, names, told.decibels)
    if told.shifted is None and _bright_at_the_edges(data):
        raise ValueError(
            "the maps are brightest in their outer rows, and not round the middle one. If zero "
            f"Doppler is in the first row, as an FFT leaves it, give {option('shifted', False)}; "
            f"if it is in the middle, give {option('shifted', True)}"
        )
    return [np.fft.fftshift(values, axes=0) for values in data] if told.shifted is False else data


def _linear(data: list[np.ndarray], names: np.ndarray, decibels: bool | None) -> list[np.ndarray]:
    if decibels:
        if max(np.abs(values).max() for values in data) > 700:
            raise ValueError("the maps hold values beyond ±700, so they are not in decibels")
        return [10 ** (values / 20) for values in data]
    for values, name in zip(data, names, strict=True):
        if values.min() < 0:
            raise ValueError(
                f"'magnitude' is negative in {name}; it must be linear. To convert decibels, give "
                f"{option('decibels', True)}"
            )
    if decibels is None and np.mean([_compressed(values) for values in _some(data)]) > 0.5:
        raise ValueError(
            f"the maps look like decibels: no echo stands out, and no cell is near 0. If they are, "
            f"give {option('decibels', True)}; if they are linear, give {option('decibels', False)}"
        )
    return data


def _compressed(values: np.ndarray) -> bool:
    """Linear noise has cells near 0, and a linear echo is many times as large as the noise."""
    low, middle = np.quantile(values, [0.01, 0.5])
    return bool(low > 0.3 * middle and values.max() < 5 * middle)


def _bright_at_the_edges(data: list[np.ndarray]) -> bool:
    """Whether most maps are over twice as bright in their outer rows as in their middle ones."""
    rows = len(data[0])
    from_middle = np.abs(np.arange(rows) - rows // 2) / rows
    profiles = np.array([np.abs(values).mean(axis=1) for values in _some(data)])
    outer = profiles[:, from_middle >= 3 / 8].mean(axis=1)
    inner = profiles[:, from_middle <= 1 / 8].mean(axis=1)
    return rows >= 8 and bool(np.mean(outer > 2 * inner) > 0.5)


def _some(data: list[np.ndarray]) -> list[np.ndarray]:
    return data[:: len(data) // 200 + 1]
