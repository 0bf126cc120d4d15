"""Doppler-time maps and the bodies that make them."""

from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from radarxai.doppler.recordings import Recordings
from radarxai.doppler.simulation.body import SEGMENTS

Scale = Literal["dB", "linear", "signed", "phase"]


class MapAxes(NamedTuple):
    """The extent and the axis labels of a map, which spans 0 to `duration` and ± `band`."""

    duration: float
    band: float
    time_label: str = "time (s)"
    doppler_label: str = "Doppler (Hz)"


def map_axes(recordings: Recordings) -> MapAxes:
    """Seconds and hertz, or the archive's own bins if it gives no sample rate."""
    if recordings.clip_s and recordings.band_hz:
        return MapAxes(recordings.clip_s, recordings.band_hz)
    rows, columns = recordings.data[0].shape
    return MapAxes(columns, rows / 2, "time (bin)", "Doppler (bin)")


def draw_map(
    ax: Axes,
    values: np.ndarray,
    axes: MapAxes,
    scale: Scale = "dB",
    *,
    title: str = "",
    **options: Any,
) -> AxesImage:
    """Draw a map, (Doppler, time), over the extent of `axes`. Only outer panels get labels.

    With the scale "dB", `values` are linear and may be complex, and decibels count from their peak.
    The other scales draw real values as they are. `options` are style keywords for matplotlib's
    `Axes.imshow`, such as `cmap` and `vmin`.
    """
    peak = float(np.abs(values).max()) or 1.0
    if scale == "dB":
        values = 20 * np.log10(np.abs(values) / peak + 1e-9)
    strong = float(np.nanpercentile(np.abs(values), 99.5)) or 1.0
    looks: dict[str, dict[str, Any]] = {
        "dB": {"cmap": "viridis", "vmin": -50, "vmax": 0},
        "linear": {"cmap": "viridis", "vmin": 0, "vmax": strong},
        "signed": {"cmap": "RdBu_r", "vmin": -strong, "vmax": strong},
        "phase": {"cmap": "twilight", "vmin": -np.pi, "vmax": np.pi},
    }
    half_row = axes.band / len(values)
    extent = (0, axes.duration, -axes.band - half_row, axes.band - half_row)
    look = looks[scale] | options
    image = ax.imshow(
        values, origin="lower", aspect="auto", extent=extent, interpolation="nearest", **look
    )
    ax.set(title=title, xlabel=axes.time_label, ylabel=axes.doppler_label)
    ax.label_outer()
    return image


def colourbar(
    image: AxesImage, axes: Any, label: str = "dB below the peak", **options: Any
) -> None:
    """Put the colour bar of `image` beside one panel or an array of panels, `axes`.

    `options` are style keywords for matplotlib's `Figure.colorbar`, such as `shrink`.
    """
    image.figure.colorbar(image, ax=axes, label=label, pad=0.015, aspect=25, **options)


def skeleton(ax: Axes, joints: dict[str, np.ndarray], frame: int, **line: Any) -> None:
    """Draw one frame of a body from the side. Each of `joints` is (frames, 3), in metres.

    `line` holds style keywords for matplotlib's `Axes.plot`, such as `color`.
    """
    for first, last, *_ in SEGMENTS:
        x0, _, z0 = joints[first][frame]
        x1, _, z1 = joints[last][frame]
        width = {"crown": 6.0, "neck": 3.5}.get(last, 1.8)
        start = 0.55 if last == "crown" else 0  # leave a neck
        x = [x0 + start * (x1 - x0), x1]
        z = [z0 + start * (z1 - z0), z1]
        ax.plot(x, z, linewidth=width, solid_capstyle="round", **line)
