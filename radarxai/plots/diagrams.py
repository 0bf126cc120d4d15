"""The networks as block diagrams, drawn from their real sizes."""

import itertools
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from radarxai.doppler.networks import EMBEDDING
from radarxai.plots.style import GREY, OURS, figure


def single_domain_diagram(*, size: int, widths: tuple[int, ...], classes: int) -> Figure:
    """The paper's Fig. 2. A box is taller for a larger map and wider for more channels."""
    fig, ax = figure(height=2.5)
    sides = [math.ceil(size / 2**i) for i in range(len(widths) + 1)]
    boxes = [(0.12, 2.0, "#bbbbbb", f"input\nC×{size}×{size}")]
    for i, (width, side) in enumerate(zip(widths, sides[1:], strict=True), 1):
        boxes.append(
            (
                0.1 + 0.5 * (width / widths[-1]) ** 0.6,
                2.0 * 0.7**i,
                "#9ecae1",
                f"block {i}\n{width}×{side}×{side}",
            )
        )
    boxes += [
        (0.1, 1.1, "#E69F00", f"embedding\n{EMBEDDING}"),
        (0.1, 0.35, "#009E73", f"scores\n{classes}"),
    ]
    for x, (depth, height, shade, text) in enumerate(boxes):
        ax.add_patch(Rectangle((x - depth / 2, -height / 2), depth, height, fc=shade, ec="#333333"))
        ax.text(x, -1.15, text, ha="center", va="top")
        if x:
            _arrow(ax, (x - 1 + boxes[x - 1][0] / 2, 0), (x - depth / 2, 0))
    ax.text(
        3,
        1.0,
        "each block: 3×3 convolution with stride 2,\nbatch normalisation, LeakyReLU",
        ha="center",
        va="center",
        color=OURS,
    )
    ax.text(
        len(boxes) - 1.8,
        1.0,
        f"{widths[-1] * sides[-1] ** 2:,} values, then\ntwo linear layers",
        ha="center",
        va="center",
        color=GREY,
    )
    ax.set(xlim=(-0.5, len(boxes) - 0.5), ylim=(-1.7, 1.35))
    ax.set_axis_off()
    return fig


def multi_domain_diagram(names: tuple[str, ...], *, active: tuple[int, int]) -> Figure:
    """The paper's Fig. 3: one training step, in which only the `active` encoders take part."""
    fig, ax = figure(height=2.7)

    def box(x: float, y: float, text: str, shade: str, on: bool = True) -> None:
        edge = (
            {"ec": "#333333", "fc": shade} if on else {"ec": "#bbbbbb", "fc": "white", "ls": "--"}
        )
        ax.add_patch(Rectangle((x - 0.55, y - 0.36), 1.1, 0.72, **edge))  # type: ignore[arg-type]
        ax.text(x, y, text, ha="center", va="center", color="black" if on else "#999999")

    for i, (y, name) in enumerate(zip(np.linspace(2, -2, len(names)), names, strict=True)):
        on = i in active
        for x, text, shade in [
            (0, name, "#dddddd"),
            (1.5, f"encoder {i + 1}", "#9ecae1"),
            (3, f"{EMBEDDING} values", "#f5d38a"),
        ]:
            box(x, y, text, shade, on)
        if on:
            _arrow(ax, (0.55, y), (0.95, y))
            _arrow(ax, (2.05, y), (2.45, y))
            _arrow(ax, (3.55, y), (4.3, 0.1 * y))
    ax.text(
        4.5,
        0,
        "+",
        ha="center",
        va="center",
        size=16,
        bbox={"boxstyle": "circle,pad=0.15", "fc": "white"},
    )
    box(5.6, 0, "linear head", "#9ecae1")
    box(7.1, 0, "class scores", "#8fd6c0")
    _arrow(ax, (4.7, 0), (5.05, 0))
    _arrow(ax, (6.15, 0), (6.55, 0))
    ax.set(xlim=(-0.65, 7.75), ylim=(-2.5, 2.5))
    ax.set_axis_off()
    return fig


def record_diagram(shapes: dict[str, tuple[int, ...]], probed: list[str]) -> Figure:
    """The concept paper's Fig. 1. `shapes` has RECORD's fifteen layers in order, with outputs."""
    fig, ax = figure(height=4.9)
    names = list(shapes)
    at = {name: (0.0, -float(i)) for i, name in enumerate(names[:7])}
    at |= {name: (3.4, i - 6.0) for i, name in enumerate(names[7:])}
    for name, (x, y) in at.items():
        shade = "#f5d38a" if "lstm" in name else "#9ecae1" if x == 0 else "#c7e9dd"
        edge = {"ec": "#D55E00", "lw": 2.2} if name in probed else {"ec": "#333333", "lw": 0.8}
        ax.add_patch(Rectangle((x - 1.2, y - 0.3), 2.4, 0.6, fc=shade, **edge))  # type: ignore[arg-type]
        ax.text(x - 1.13, y, name, va="center", size=8.5)
        ax.text(x + 1.13, y, "×".join(map(str, shapes[name])), ha="right", va="center", size=8.5)
    for first, second in itertools.pairwise(names):
        x0, y0 = at[first]
        x1, y1 = at[second]
        across = x0 != x1
        dx = 1.2 if across else 0
        dy = 0 if across else math.copysign(0.3, y1 - y0)
        _arrow(ax, (x0 + dx, y0 + dy), (x1 - dx, y1 - dy))
    for lstm in (name for name in names if "lstm" in name):
        y = at[lstm][1]
        _arrow(ax, (1.2, y), (2.2, y))
        ax.text(1.7, y + 0.1, "skip", ha="center", color=GREY)
        loop = {"arrowstyle": "->", "color": "#333333", "connectionstyle": "arc3,rad=1.6"}
        ax.annotate("", (-1.2, y - 0.22), (-1.2, y + 0.22), arrowprops=loop)
        ax.text(-1.45, y, "to the\nnext frame", ha="right", va="center", color=GREY)
    ax.text(0, 1, "each frame in turn: 8×128×128", ha="center", va="center")
    _arrow(ax, (0, 0.8), (0, 0.3))
    ax.text(3.4, 1.95, "sigmoid: a confidence map for each class", ha="center", va="center")
    _arrow(ax, (3.4, 1.3), (3.4, 1.75))
    ax.set(xlim=(-2.3, 4.8), ylim=(-6.45, 2.2))
    ax.set_axis_off()
    return fig


def bcgdec_diagram() -> Figure:
    """The concept paper's Fig. 2: the four stages."""
    fig, ax = figure(height=2.3)
    stages = {
        "1. Autoencoder": "learn a latent space\nfrom many maps",
        "2. Concepts": "collect maps of\neach basic concept",
        "3. Guidance": "k-means, pull towards\nthe concepts (Eq. 3, 4),\ntrain (Eq. 5, 6)",
        "4. Evaluation": "entropy (Eq. 7),\nCAI (Eq. 8),\ndrop small clusters",
    }
    for x, (title, text) in enumerate(stages.items()):
        ax.add_patch(Rectangle((x - 0.42, -0.5), 0.84, 1, fc="#dcebf5", ec="#333333", lw=0.8))
        ax.text(x, 0.32, title, ha="center", va="center", weight="bold")
        ax.text(x, -0.12, text, ha="center", va="center", size=8.5)
        _arrow(ax, (x + 0.42, 0), (x + 0.58, 0))
    ax.text(3.62, 0, "composite\nconcepts", va="center")
    back = {"arrowstyle": "->", "color": "#D55E00", "connectionstyle": "arc3,rad=-0.35"}
    ax.annotate("", (2, -0.5), (3, -0.5), arrowprops=back)
    ax.text(2.5, -0.92, "entropy above 0.3: try again", ha="center", va="center", color="#D55E00")
    ax.set(xlim=(-0.45, 4.05), ylim=(-1.05, 0.55))
    ax.set_axis_off()
    return fig


def _arrow(ax: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": "#333333"})
