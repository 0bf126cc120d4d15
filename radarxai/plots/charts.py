"""Charts of results: intervals beside published values, matrices, curves and verdicts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radarxai.plots.style import GREY, OURS, figure


def intervals(
    table: pd.DataFrame,
    *,
    label: str,
    line: float | None = None,
    line_label: str = "",
    share: bool = True,
) -> Figure:
    """Our values with their intervals, and the published ones if given: a panel for each `column`.

    `table` has the columns `row`, `column`, `ours`, `low`, `high` and optionally `published`.
    Without `share`, each panel has its own scale.
    """
    rows = list(dict.fromkeys(table["row"]))
    columns = list(dict.fromkeys(table["column"]))
    fig, axes = figure(
        1, len(columns), height=1.25 + 0.25 * len(rows), sharex=share, sharey=True, squeeze=False
    )
    for ax, column in zip(axes[0], columns, strict=True):
        part = table[table["column"] == column].set_index("row").reindex(rows)
        y = np.arange(len(rows))
        if line is not None:
            ax.axvline(line, color=GREY, linestyle=":", linewidth=1, label=line_label)
        if "published" in part:
            ax.plot(part["published"], y, "D", color="black", fillstyle="none", label="published")
        spread = [part["ours"] - part["low"], part["high"] - part["ours"]]
        ax.errorbar(
            part["ours"],
            y,
            xerr=spread,
            fmt="o",
            ms=4.5,
            color=OURS,
            label="ours, with 95% interval",
        )
        for missing in y[part["ours"].isna() & part["column"].notna()]:
            ax.text(
                0.02,
                missing - 0.3,
                "not testable",
                va="center",
                size=7.5,
                color=GREY,
                transform=ax.get_yaxis_transform(),
            )
        ax.set(title=column if share else "", xlabel=label or column, ylim=(len(rows) - 0.4, -0.6))
        ax.set_yticks(y, rows)
        ax.grid()
    fig.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return fig


def matrix(
    ax: Axes,
    values: np.ndarray,
    names: Sequence[str],
    *,
    columns: Sequence[str] | None = None,
    signed: bool = False,
    **labels: Any,
) -> None:
    """Draw (rows, columns) as a shaded table of values from 0 (or, if `signed`, from -1) to 1.

    `names` are those of the rows, and of the columns too unless `columns` is given. `labels`, such
    as `title` and `xlabel`, go to matplotlib's `Axes.set`.
    """
    columns = names if columns is None else columns
    ax.imshow(values, cmap="RdBu" if signed else "Blues", vmin=-1 if signed else 0, vmax=1)
    if len(names) <= 12:
        for (i, j), value in np.ndenumerate(values):
            text = "–" if np.isnan(value) else f"{value:z.2f}".replace("-", "−")
            shade = "white" if abs(value) > 0.6 else "black"
            ax.text(j, i, text, ha="center", va="center", size=8, color=shade)
        ax.set_xticks(range(len(columns)), columns, rotation=35, ha="right", rotation_mode="anchor")
        ax.set_yticks(range(len(names)), names)
    ax.set(**labels)
    ax.spines[:].set_visible(False)


def seed_curves(ax: Axes, curves: np.ndarray, *, label: str, **line: Any) -> None:
    """Draw learning curves, (seeds, epochs): the mean as a line and the range as a band.

    `line` holds style keywords for matplotlib's `Axes.plot`, such as `color`.
    """
    epochs = np.arange(1, curves.shape[1] + 1)
    (mean,) = ax.plot(epochs, curves.mean(axis=0), label=label, **line)
    ax.fill_between(
        epochs, curves.min(axis=0), curves.max(axis=0), color=mean.get_color(), alpha=0.15, lw=0
    )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("epoch")
