"""Range-angle maps, the objects in them, and the scenes behind them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from PIL import Image

from radarxai.plots.style import COLOURS, GREY
from radarxai.rangeangle.basic import COLUMNS, ROWS, own_echo, patch
from radarxai.rangeangle.sensor import FRAME_S, RANGE_BIN_M, RANGES_M, SIZE, to_bin
from radarxai.rangeangle.sequence import CLASSES, RadarSequence
from radarxai.rangeangle.simulation.scenes import Scene

CLASS_COLOURS = dict(zip(CLASSES, COLOURS, strict=False))
MARKERS = dict(zip(CLASSES, "o^s", strict=True))
_EDGE = 1 + 1 / (SIZE - 1)
_EXTENT = (-_EDGE, _EDGE, RANGES_M[0] - RANGE_BIN_M / 2, RANGES_M[-1] + RANGE_BIN_M / 2)


def range_angle(ax: Axes, values: np.ndarray, *, title: str = "", **options: Any) -> AxesImage:
    """Draw a map, (range, angle), or a colour picture, (range, angle, 3).

    Columns are even in the sine of the angle, so the ticks are not. `options` are style keywords
    for matplotlib's `Axes.imshow`, such as `vmax`.
    """
    look: dict[str, Any] = {"cmap": "viridis", "vmin": 0, "vmax": 0.5} if values.ndim == 2 else {}
    image = ax.imshow(values, origin="lower", aspect="auto", extent=_EXTENT, **look | options)
    degrees = np.array([-60, -30, 0, 30, 60])
    ax.set_xticks(np.sin(np.radians(degrees)), [f"{d}".replace("-", "−") for d in degrees])
    ax.set(title=title, xlabel="angle (°)", ylabel="range (m)")
    ax.label_outer()
    return image


def confidence_image(confidence: np.ndarray) -> np.ndarray:
    """Turn (classes, range, angle) into (range, angle, 3), each class in its colour on white."""
    ink = 1 - np.array([to_rgb(CLASS_COLOURS[label]) for label in CLASSES])
    return np.clip(1 - np.einsum("kij,kc->ijc", confidence, ink), 0, 1)


def mark(ax: Axes, objects: pd.DataFrame, *, found: bool = False) -> None:
    """Mark labels with large open markers or, if `found`, detections with small filled ones.

    `objects` has the columns `range_m`, `angle_rad` and `label`.
    """
    for row in objects.to_dict("records"):
        x = np.sin(row["angle_rad"])
        label = row["label"]
        shape = MARKERS[label]
        shade = CLASS_COLOURS[label]
        if found:
            ax.plot(x, row["range_m"], shape, ms=5, mfc=shade, mec="black", mew=0.7)
        else:
            for width, edge in ((2.0, "white"), (1.0, shade)):
                ax.plot(x, row["range_m"], shape, ms=17, mfc="none", mec=edge, mew=width)
    ax.set(xlim=_EXTENT[:2], ylim=_EXTENT[2:])


def class_legend(fig: Figure, loc: Any = "outside upper center") -> None:
    """Add a legend of each class's marker and colour, at matplotlib's location `loc`."""
    handles = [
        Line2D([], [], ls="", marker=MARKERS[label], color=CLASS_COLOURS[label], label=label)
        for label in CLASSES
    ]
    fig.legend(handles=handles, loc=loc, ncols=3)


def close_up(
    ax: Axes, magnitude: np.ndarray, range_m: float, angle_rad: float, **options: Any
) -> AxesImage:
    """Draw the patch of `magnitude`, (range, angle), that the basic concepts are measured on.

    `options` are style keywords for matplotlib's `Axes.imshow`, such as `vmax`.
    """
    cells = patch(magnitude, *to_bin(range_m, angle_rad))
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    extent = (-COLUMNS - 0.5, COLUMNS + 0.5, -ROWS - 0.5, ROWS + 0.5)
    look: dict[str, Any] = {"cmap": "viridis", "vmin": 0, "vmax": 0.6, "aspect": "auto"}
    return ax.imshow(cells, origin="lower", extent=extent, **look | options)


def gallery(
    ax: Axes,
    examples: pd.DataFrame,
    sequences: Mapping[str, RadarSequence],
    *,
    title: str,
    own_scale: bool = False,
    moving: bool = True,
) -> AxesImage:
    """Draw the patches of the first six examples in one panel.

    `examples` has the columns `sequence`, `frame`, `range_m` and `angle_rad`. With `own_scale`,
    each patch is scaled to its own peak. It shows what is `moving`, or else the first chirp's
    magnitude.
    """
    height = 2 * ROWS + 2  # of a patch and the gap beside it
    width = 2 * COLUMNS + 3
    top_level = 0.6
    sheet = np.full((2 * height, 3 * width), np.nan)
    for k, row in enumerate(examples[:6].to_dict("records")):
        top = k // 3 * height
        left = k % 3 * width
        chirps = sequences[row["sequence"]].read(row["frame"])
        magnitude = own_echo(chirps) if moving else np.abs(chirps[0])
        cells = patch(magnitude, *to_bin(row["range_m"], row["angle_rad"]))[::-1]
        scale = top_level / max(cells.max(), 1e-9) if own_scale else 1
        sheet[top : top + height - 1, left : left + width - 2] = scale * cells
    ax.set_title(title, pad=3)
    ax.set_axis_off()
    return ax.imshow(sheet, vmin=0, vmax=top_level, aspect="auto", interpolation="nearest")


def from_above(ax: Axes, scene: Scene, frame: int, *, near: float | None = None) -> None:
    """Movers' outlines, scatterers and headings. `near` zooms to so many metres round the first."""
    time_s = frame * FRAME_S
    _field_of_view(ax)
    r, angle, _ = scene.landmarks
    ax.plot(r * np.sin(angle), r * np.cos(angle), "x", color=GREY, ms=4)
    for mover in scene.movers:
        x, y, heading = (float(value) for value in mover.track(time_s))
        ahead = np.array([np.sin(heading), np.cos(heading)])
        shade = CLASS_COLOURS[mover.label]
        axes = np.array([ahead * mover.length_m, ahead[::-1] * [1, -1] * mover.width_m]) / 2
        corners = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ axes + [x, y]
        ax.fill(*corners.T, color=shade, alpha=0.3 if near else 0.9)
        tip = axes[0] + ahead * mover.speed_m_s * (0.25 if near else 0.6) + [x, y]
        arrow = {"arrowstyle": "->", "color": shade, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(tip), tuple(axes[0] + [x, y]), arrowprops=arrow)
        if near:
            u, v, strength = mover.scatterers(time_s)
            ax.scatter(u, v, s=2 + 6 * strength**2, color="black", linewidths=0, zorder=3)
    if near:
        x, y, _ = (float(value) for value in scene.movers[0].track(time_s))
        ax.set(xlim=(x - near, x + near), ylim=(y - near, y + near))


def what_was_there(
    ax: Axes, sequence: RadarSequence, frame: int, scene: Scene | None, *, near: float, label: str
) -> None:
    """The camera's image if there is one, else the scene from above, else the labels alone.

    The scene is shown `near` so many metres round a mover of the class `label`.
    """
    if frame in sequence.camera:
        with Image.open(sequence.camera[frame]) as image:
            image.thumbnail((720, 720))
            ax.imshow(np.asarray(image.convert("RGB")))
        ax.set_axis_off()
    elif scene:
        movers = sorted(scene.movers, key=lambda mover: mover.label != label)
        from_above(ax, replace(scene, movers=tuple(movers)), frame, near=near)
    else:
        _field_of_view(ax)
        for row in sequence.objects(frame).to_dict("records"):
            x = row["range_m"] * np.sin(row["angle_rad"])
            y = row["range_m"] * np.cos(row["angle_rad"])
            ax.plot(x, y, MARKERS[row["label"]], color=CLASS_COLOURS[row["label"]])


def _field_of_view(ax: Axes) -> None:
    ax.plot([-24, 0, 24], np.array([24, 0, 24]) / 3**0.5, ":", color=GREY, linewidth=0.8)
    ax.plot(0, 0, "v", color="black")
    ax.set(xlim=(-22, 22), ylim=(-1, 28), xlabel="x (m)", ylabel="y (m)", aspect="equal")
