"""Sentences, tables and figures that come from the run, each marked with the data that it shows.

They are plain HTML and image outputs, so they read the same in the site and in JupyterLab.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from IPython.display import display

from radarxai import plots
from radarxai.results.claims import Claim
from radarxai.results.folder import results_folder, write_csv
from radarxai.results.statistics import Estimate

_VERDICT = re.compile(r"<td>(seen|not seen|inconclusive|not testable|not run)</td>")
AS_TEXT = "tex2jax_ignore mathjax_ignore"  # a $ in a class name is not the start of a formula
_ENLARGE = "this.classList.toggle('large')"  # for a phone
_SLIDE = (
    "const all = this.closest('.slider').querySelectorAll('img');"
    "all.forEach((image, i) => image.style.display = i == this.value ? 'block' : 'none');"
    "this.nextElementSibling.textContent = all[this.value].dataset.label"
)


class Stamp(NamedTuple):
    """What a result rests on."""

    data: str  # "simulated", or "measured: " and the name of the file or folder
    profile: str
    seed: int


class Page:
    """Shows a chapter's results, each with the data that it rests on.

    Pass `data` to a method when its item shows something other than the run's own data.

    Parameters
    ----------
    stamp : Stamp
        The run's data, profile and seed.

    Examples
    --------
    >>> page = Page(Stamp("simulated", "laptop", seed=0))
    >>> page.judge([Claim("log-helps", "A logarithm helps", Estimate(0.05, 0.01, 0.09))])
                   claim  published  ours   low  high verdict
    0  A logarithm helps        NaN  0.05  0.01  0.09    seen
    """

    def __init__(self, stamp: Stamp) -> None:
        self.stamp = stamp

    def say(self, text: str) -> None:
        """Show a sentence that holds a number of this run."""
        show(f'<p class="finding {AS_TEXT}">{escape(text)}</p>', text)

    def guard(
        self, text: str, value: float | Estimate, *, above: float = -inf, below: float = inf
    ) -> None:
        """Hold a finding that the prose states against this run.

        If `value` lies between `above` and `below`, nothing is shown. If not, the page says how
        this run differs from the text. That stops `refresh` and `build --strict`, and nothing else.

        Examples
        --------
        >>> page = Page(Stamp("simulated", "laptop", seed=0))
        >>> page.guard("the network beats the baseline", 0.11, above=0.02)
        """
        if above == -inf and below == inf:
            raise ValueError(f"the guard of {text!r} cannot fail; give it `above` or `below`")
        number = float(value.value if isinstance(value, Estimate) else value)
        if above < number < below:
            return
        sides = {"above": above, "below": below}
        limits = [f"{side} {limit:g}" for side, limit in sides.items() if abs(limit) < inf]
        how = (
            f"The text says that {text}. That takes a value {' and '.join(limits)}, "
            f"and here it is {number:.3g}."
        )
        lead = "This run differs from the text."
        html = f'<p class="differs {AS_TEXT}"><b>{lead}</b> {escape(how)}</p>'
        show(html, f"{lead} {how}", differs=how)

    def figure(self, figure: Any, caption: str, *, alt: str, data: str | None = None) -> None:
        """Show a matplotlib figure. `alt` describes it to a reader who cannot see it."""
        self._image(figure, "image/png", *plots.to_png(figure, footnote=self._origin(data)), alt)
        show(self._caption(caption, data), caption)

    def animation(
        self,
        figure: Any,
        draw: Callable[[Any], None],
        steps: Iterable,
        caption: str,
        *,
        alt: str,
        seconds: float = 0.2,
    ) -> None:
        """A looping picture of the figure after each `draw(step)`."""
        gif = plots.to_gif(figure, draw, steps, footnote=self._origin(None), seconds=seconds)
        self._image(figure, "image/gif", *gif, alt)
        show(self._caption(caption, None), caption)

    def slider(
        self,
        figure: Any,
        draw: Callable[[Any], None],
        steps: Mapping[str, Any],
        caption: str,
        *,
        alt: str,
        start: int = 0,
        data: str | None = None,
    ) -> None:
        """A slider over the figure after each `draw(step)`. `steps` maps a label to each step.

        It needs no kernel. A viewer that runs no script shows the picture at `start`.
        """
        pictures, width = plots.to_pngs(figure, draw, steps.values(), footnote=self._origin(data))
        labels = [escape(label) for label in steps]
        images = "".join(
            f'<img src="data:image/png;base64,{png}" alt="{escape(alt)}" data-label="{label}" '
            f'width="{width}" style="display:{"block" if i == start else "none"};max-width:100%">'
            for i, (png, label) in enumerate(zip(pictures, labels, strict=True))
        )
        control = f'min="0" max="{len(labels) - 1}" value="{start}" autocomplete="off"'
        html = (
            f'<div class="slider"><div class="pictures" onclick="{_ENLARGE}">{images}</div>'
            f'<label><input type="range" {control} oninput="{_SLIDE}"> '
            f"<output>{labels[start]}</output></label></div>"
        )
        self._image(figure, "image/png", pictures[start], width, alt, {"text/html": html})
        show(self._caption(caption, data), caption)

    def table(
        self,
        table: pd.DataFrame,
        caption: str,
        *,
        save: str | None = None,
        data: str | None = None,
        fold: bool = False,
        claims: Sequence[Claim] = (),
    ) -> None:
        """Show a table and, if `save` names it, write it to the results folder.

        The columns `ours`, `low` and `high` show as one. A long table with `row` and `column`
        columns shows wide. Any `claims` go on the scorecard, with a link to this table.
        """
        if save:
            self.save(table, save, data=data)
        shown = readable(table)
        html = shown.to_html(index=False, border=0, justify="left", classes="result")
        html = _VERDICT.sub(lambda m: f'<td class="{m[1].replace(" ", "-")}">{m[1]}</td>', html)
        if "verdict" in shown:
            html = html.replace("dataframe result", "dataframe result verdicts", 1)
        for claim in claims:  # for the scorecard to link to: the claim's row, or else the table
            anchor = f'<span id="claim-{claim.id}"></span>'
            cell = f"<td>{escape(claim.text, quote=False)}</td>"
            anchored = cell.replace("<td>", f"<td>{anchor}")
            html = html.replace(cell, anchored, 1) if cell in html else anchor + html
        block = f'<div class="result-table {AS_TEXT}">{html}</div>'
        block += self._caption(caption, data)
        if fold:
            block = f"<details><summary>Show all {len(shown)} rows</summary>{block}</details>"
        text = f"{shown.to_string(index=False)}\n{caption}"
        show(block, text, claims=[self._entry(claim) for claim in claims])

    def save(self, table: pd.DataFrame, name: str, *, data: str | None = None) -> None:
        """Write a table to the results folder, with what it rests on, and do not show it."""
        stamp = self.stamp._replace(data=data or self.stamp.data)
        write_csv(table.assign(**stamp._asdict()), results_folder() / f"{name}.csv")

    def claims(self, claims: Sequence[Claim], caption: str, *, save: str | None = None) -> None:
        """Show claims with their verdicts. A build puts them on the scorecard."""
        table = self.judge(claims)
        if table["published"].isna().all():
            table = table.drop(columns="published")
        self.table(table, caption, save=save, claims=claims)

    def judge(self, claims: Sequence[Claim]) -> pd.DataFrame:
        """Claims as a table: their text, values and verdicts."""
        entries = pd.DataFrame(map(self._entry, claims))
        values = entries[["published", "ours", "low", "high"]].apply(pd.to_numeric)
        table = pd.concat([entries["claim"], values, entries["verdict"]], axis=1)
        reasons = entries["untestable"]
        return table.assign(because=reasons) if reasons.any() else table

    def _entry(self, claim: Claim) -> dict[str, Any]:
        """A claim's row in the ledger. A smoke run is too small to give a verdict."""
        entry = vars(claim) | self.stamp._asdict() | {"claim": claim.text, "verdict": claim.verdict}
        if claim.ours is None or not np.isfinite(claim.ours).all():
            return entry | dict.fromkeys(["ours", "low", "high"])
        if self.stamp.profile == "smoke" and not claim.untestable:
            entry["verdict"] = "not run"
        return entry | dict(zip(["ours", "low", "high"], map(float, claim.ours), strict=True))

    def _image(
        self, figure: Any, kind: str, encoded: str, width: int, alt: str, also: dict | None = None
    ) -> None:
        metadata: dict[str, dict] = {kind: {"alt": alt, "width": width}}
        if plots.shows_single(figure):
            metadata["radarxai"] = {"single": True}
        display({kind: encoded, "text/plain": alt} | (also or {}), metadata=metadata, raw=True)

    def _origin(self, data: str | None) -> str:
        return data or f"{self.stamp.data}, {self.stamp.profile} profile"

    def _caption(self, caption: str, data: str | None) -> str:
        origin = f'<span class="origin">Data: {escape(self._origin(data))}.</span>'
        return f'<p class="result-caption {AS_TEXT}">{escape(caption)} {origin}</p>'


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """A table as text: three decimals, intervals in brackets, and dashes for what is missing."""

    def text(value: object) -> str:
        if pd.isna(value):
            return "–"
        return f"{value:z.3f}".replace("-", "−") if isinstance(value, float) else str(value)

    shown = table.astype(object).map(text)
    if {"ours", "low", "high"} <= set(table):
        missing = "–" if "verdict" in table else "not testable"
        ours = shown["ours"] + " [" + shown.pop("low") + ", " + shown.pop("high") + "]"
        ours = ours.str.removesuffix(" [–, –]").str.replace(" ", "\N{NO-BREAK SPACE}")
        shown["ours"] = ours.where(table["ours"].notna(), missing)
    if not {"row", "column"} <= set(table):
        return shown
    parts = {
        name: part.set_index("row").drop(columns="column")
        for name, part in shown.groupby("column", sort=False)
    }
    if set(shown) == {"row", "column", "ours"}:  # a second heading would only say "ours"
        parts = {name: part["ours"] for name, part in parts.items()}
    return pd.concat(parts, axis=1).fillna("").rename_axis("").reset_index()


def show(html: str, text: str, *, differs: str | None = None, claims: Sequence[dict] = ()) -> None:
    """Display HTML. A build reads broken guards and claims from the output's metadata."""
    marks = {name: mark for name, mark in [("differs", differs), ("claims", claims)] if mark}
    metadata = {"radarxai": marks} if marks else {}
    display({"text/html": html, "text/plain": text}, metadata=metadata, raw=True)
