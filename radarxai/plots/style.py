"""One look for every figure, and the way from a figure to a small PNG."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.figure import Figure
from PIL import Image

from radarxai.doppler.recordings import ACTIVITIES

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
OURS = "#0072B2"
GREY = "#666666"
WIDTH_IN = 8.0
DPI = 150
SINGLE = "a single measured recording"  # the `gid` of any part of a figure that shows one

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # class names are a reader's text
}


def colour(name: str, classes: list[str]) -> str:
    """The colour of a class. An activity has the same one in every data set."""
    order = ACTIVITIES if set(classes) <= set(ACTIVITIES) else classes
    return COLOURS[order.index(name) % len(COLOURS)]


def line_of(name: str) -> dict[str, str]:
    """How to draw a representation or format, in colours that no class has."""
    if name == "Magnitude":
        shade = "black"
    elif name.startswith("Phase"):
        shade = "#882255"
    else:
        shade = "#44AA99"
    return {"color": shade, "linestyle": "--" if name in ("Imaginary", "Phase (W)") else "-"}


class Shown(Figure):
    """A figure that a notebook shows when it ends a cell, without the help of pyplot."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png", bbox_inches="tight")
        return file.getvalue()


def figure(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float = 2.8,
    sharex: bool = False,
    sharey: bool | Literal["row"] = False,
    squeeze: bool = True,
    width_ratios: Sequence[float] | None = None,
    height_ratios: Sequence[float] | None = None,
    subplot_kw: dict[str, Any] | None = None,
) -> tuple[Figure, Any]:
    """A figure as wide as the page and `height` inches high, and its axes.

    The other arguments are those of matplotlib's `Figure.subplots`.
    """
    mpl.rcParams.update(STYLE)
    fig = Shown(figsize=(WIDTH_IN, height), layout="constrained")
    axes = fig.subplots(
        rows,
        columns,
        sharex=sharex,
        sharey=sharey,
        squeeze=squeeze,
        width_ratios=width_ratios,
        height_ratios=height_ratios,
        subplot_kw=subplot_kw,
    )
    return fig, axes


def shows_single(fig: Figure) -> bool:
    """Whether a figure shows a single measured recording, and so may not be stored in the book."""
    return bool(fig.findobj(lambda part: part.get_gid() == SINGLE))


def to_png(fig: Figure, *, footnote: str) -> tuple[str, int]:
    """Render with a note on the data in the corner. Returns base64 and the width to show it at."""
    [png], width = to_pngs(fig, lambda _: None, [None], footnote=footnote)
    return png, width


def to_pngs(
    fig: Figure, draw: Callable[[Any], None], steps: Iterable, *, footnote: str
) -> tuple[list[str], int]:
    """As `to_png`, after each `draw(step)`. A palette makes a spectrogram a third of the size."""
    pictures = _pictures(fig, draw, steps, footnote, DPI)
    small = (p.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1) for p in pictures)
    return [_encoded(picture, "png") for picture in small], pictures[0].width * 100 // DPI


def to_gif(
    fig: Figure, draw: Callable[[Any], None], steps: Iterable, *, footnote: str, seconds: float
) -> tuple[str, int]:
    """As `to_pngs`, but as one animation that shows each picture for `seconds`."""
    pictures = _pictures(fig, draw, steps, footnote, 100)
    palette = pictures[len(pictures) // 2].quantize(200, Image.Quantize.MAXCOVERAGE, kmeans=1)
    first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
    options = {"save_all": True, "append_images": rest, "duration": 1000 * seconds, "loop": 0}
    return _encoded(first, "gif", **options), first.width


def _pictures(
    fig: Figure, draw: Callable[[Any], None], steps: Iterable, footnote: str, dpi: int
) -> list[Image.Image]:
    pictures: list[Image.Image] = []
    for step in steps:
        draw(step)
        pictures.append(_render(fig, footnote, dpi))
        fig.set_layout_engine("none")  # the first picture fixes the layout
    sheets = [Image.new("RGB", pictures[0].size, "white") for _ in pictures]
    for sheet, picture in zip(sheets, pictures, strict=True):
        sheet.paste(picture)
    return sheets


def _render(fig: Figure, footnote: str, dpi: int) -> Image.Image:
    note = fig.text(1, 0, footnote, ha="right", va="top", size=7, color=GREY)
    file = io.BytesIO()
    fig.savefig(file, format="png", dpi=dpi, bbox_inches="tight", pad_inches=0.04)
    note.remove()
    return Image.open(file).convert("RGB")


def _encoded(image: Image.Image, kind: str, **options: Any) -> str:
    file = io.BytesIO()
    image.save(file, kind, optimize=True, **options)
    return base64.b64encode(file.getvalue()).decode()
