"""TCAV scores, and clusters."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from radarxai.plots.rangeangle import CLASS_COLOURS
from radarxai.plots.style import GREY, WIDTH_IN, figure
from radarxai.rangeangle.sequence import CLASSES


def tcav_grid(table: pd.DataFrame, owner: Mapping[str, object] | None = None) -> Figure:
    """Draw TCAV scores, with a panel for each target, a row for each concept and a column a layer.

    A score is marked ★ if it passes the corrected permutation test, † if it passes the t-test, and
    ? if it has no permutation test. A score of NaN leaves its cell blank.

    Parameters
    ----------
    table : DataFrame
        As `tcav` returns it. The columns used are `concept`, `target`, `layer`, `score`, `p_value`,
        `significant`, `p_ttest` and `constant_gradient`. Without `p_value` or `p_ttest`, that test
        is not marked. A cell is grey where an optional column `learned` is false.
    owner : mapping, optional
        From a concept to the target that it is expected to matter for. The concept's row is framed
        in that target's panel.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. Its `savefig` writes it to a file.

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     {
    ...         "concept": ["fast", "slow"],
    ...         "target": "car",
    ...         "layer": "block2",
    ...         "score": [0.95, 0.5],
    ...         "p_value": [0.001, 0.6],
    ...         "significant": [True, False],
    ...         "p_ttest": [0.001, 0.4],
    ...         "constant_gradient": False,
    ...     }
    ... )
    >>> panel = tcav_grid(table, owner={"fast": "car"}).axes[0]
    >>> panel.get_title(), [text.get_text() for text in panel.texts]
    ('car', ['0.95†★', '0.50'])
    """
    owner = owner or {}
    concepts = list(table["concept"].unique())
    layers = list(table["layer"].unique())
    targets = list(table["target"].unique())
    height = 1.7 + 0.24 * len(concepts)
    fig, axes = figure(1, len(targets), height=height, sharey=True, squeeze=False)
    for ax, target in zip(axes[0], targets, strict=True):
        part = table[table["target"] == target]
        scores = part.pivot(index="concept", columns="layer", values="score").loc[concepts, layers]
        image = ax.imshow(scores, cmap="PuOr_r", vmin=-0.15, vmax=1.15, aspect="auto")
        for row in part.to_dict("records"):
            at = layers.index(row["layer"]), concepts.index(row["concept"])
            _draw_score(ax, at, row)
        for i, name in enumerate(concepts):
            if owner.get(name) == target:
                corner = (-0.5, i - 0.5)
                ax.add_patch(Rectangle(corner, len(layers), 1, fill=False, lw=1.1, clip_on=False))
        linear = part.groupby("layer")["constant_gradient"].all()
        names = [f"{layer}\n(linear head)" if linear[layer] else layer for layer in layers]
        ax.set_xticks(
            range(len(layers)), names, rotation=40, ha="right", rotation_mode="anchor", size=8
        )
        ax.set_yticks(range(len(concepts)), [name[:40] for name in map(str, concepts)])
        ax.set_title(str(target))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    bar = fig.colorbar(image, ax=axes, label="TCAV score", pad=0.015, aspect=30, ticks=[0, 0.5, 1])
    bar.ax.set_ylim(0, 1)
    key = []
    if "learned" in table and not table["learned"].all():
        key.append("grey: not learned")
    if "p_ttest" in table and table["p_ttest"].notna().any():
        key.append("† passes the t-test")
    if "p_value" in table:
        key.append("★ passes the permutation test, corrected")
        if table["p_value"].isna().any():
            key.append("? too few groups for it")
    fig.suptitle("     ".join(key), size=8.5)
    return fig


def _draw_score(ax: Axes, at: tuple[int, int], row: dict) -> None:
    if not row.get("learned", True):
        ax.add_patch(Rectangle((at[0] - 0.5, at[1] - 0.5), 1, 1, color="#dddddd", lw=0))
    if pd.isna(row["score"]):
        return
    starred = "p_value" in row and row["significant"]
    text = f"{row['score']:.2f}"
    if row.get("p_ttest", 1) <= 0.05:
        text += "†"
    if starred:
        text += "★"
    if pd.isna(row.get("p_value", 1)):
        text += "?"
    shade = "white" if abs(row["score"] - 0.5) > 0.37 else "black"
    weight = "bold" if starred else "normal"
    ax.text(*at, text, ha="center", va="center", size=7.5, color=shade, weight=weight)


def pictures(x: Any, *, over: Any = None, titles: Sequence[str] = ()) -> Figure:
    """Draw a gallery of up to 48 pictures, eight to a row, perhaps with a map over each.

    Parameters
    ----------
    x : array of shape (N, height, width) or (N, channels, height, width)
        Three channels are colours. Of any other number, the first is shown.
    over : array of shape (N, rows, columns), optional
        Such as `Experiment.where` gives. Red is positive and blue negative, on one scale for all.
    titles : list of str, optional
        One for each picture.

    Examples
    --------
    >>> len(pictures(np.zeros((3, 8, 8)), over=np.ones((3, 2, 2))).axes[0].images)
    2
    """
    x = np.asarray(x, float)
    x = x[:, None] if x.ndim == 3 else x
    if x.ndim != 4 or not 1 <= len(x) <= 48:
        raise ValueError(f"a gallery takes 1 to 48 pictures, not an array of {x.shape}")
    columns = min(max(len(x), 4), 8)
    rows = math.ceil(len(x) / columns)
    fig, axes = figure(rows, columns, height=rows * (WIDTH_IN / columns + 0.2), squeeze=False)
    for ax in axes.flat:
        ax.set_axis_off()
    shown: dict[str, Any] = {"extent": (0, 1, 0, 1), "interpolation": "nearest"}
    for i, (ax, picture) in enumerate(zip(axes.flat, x, strict=False)):
        picture = (picture - picture.min()) / (np.ptp(picture) or 1)
        picture = picture.transpose(1, 2, 0) if len(picture) == 3 else picture[0]
        faded = (
            picture if over is None else 1 - 0.3 * (1 - picture if picture.ndim == 3 else picture)
        )
        ax.imshow(faded, cmap="viridis" if over is None else "gray", vmin=0, vmax=1, **shown)
        ax.set_title(titles[i] if len(titles) else "")
        if over is not None:
            signed = np.asarray(over[i]) / (np.abs(np.asarray(over)).max() or 1)
            ax.imshow(signed, cmap="bwr", vmin=-1, vmax=1, alpha=abs(signed) ** 0.5, **shown)
    return fig


def by_class(ax: Axes, points: np.ndarray, labels: np.ndarray, *, title: str = "") -> None:
    """Scatter `points`, (N, 2), without axes, coloured by the class names in `labels`, (N,)."""
    order = np.random.default_rng(0).permutation(len(points))  # so that no class covers another
    shades = [CLASS_COLOURS[label] for label in np.asarray(labels)[order]]
    ax.scatter(points[order, 0], points[order, 1], c=shades, s=5, linewidths=0)
    ax.set(title=title, xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color="#cccccc")


def cai_timeline(ax: Axes, cai: pd.DataFrame) -> None:
    """Colour each cluster by its class in each epoch.

    `cai` is (clusters, epochs) of class names, with NaN for an empty cluster.
    """
    numbers = cai.map(CLASSES.index, na_action="ignore").to_numpy(float)
    x_edges = np.arange(cai.shape[1] + 1) - 0.5
    y_edges = np.arange(len(cai) + 1) + 0.5
    shades = ListedColormap(list(CLASS_COLOURS.values()))
    ax.pcolormesh(
        x_edges, y_edges, numbers, cmap=shades, vmin=0, vmax=2, edgecolors="white", lw=0.6
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="epoch", ylabel="cluster", yticks=range(1, len(cai) + 1), ylim=y_edges[[-1, 0]])
    ax.spines[:].set_visible(False)


def cluster_bars(ax: Axes, counts: pd.DataFrame, cut_off: int, *, title: str = "") -> None:
    """Draw each cluster's size, stacked by class, from `counts`, (clusters, classes).

    The dotted line is `cut_off`, the size below which a cluster counts as small.
    """
    bottom = np.zeros(len(counts))
    for label in CLASSES:
        if label in counts:
            ax.bar(counts.index + 1, counts[label], bottom=bottom, color=CLASS_COLOURS[label])
            bottom += counts[label].to_numpy()
    ax.axhline(cut_off, color=GREY, linestyle=":", linewidth=1)
    ax.set(title=title, xlabel="cluster", xticks=counts.index[::2] + 1)
