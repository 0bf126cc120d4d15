"""A claim, what we measured for it, and the rule that decides it."""

import re
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from radarxai.results.statistics import Estimate, wilson


@dataclass(frozen=True)
class Claim:
    """A statement that a chapter tests. `Page.claims` shows it and puts it on the scorecard.

    Parameters
    ----------
    id : str
        A short name of lower-case letters, digits and hyphens, which no other claim has.
    text : str
        The claim in words.
    ours : Estimate or None
        Our value with its 95% interval, or None if the data cannot test the claim.
    paper, source : str
        Who makes the claim, and in which table or section.
    published : float, optional
        Their number, if they give one.
    rule : "effect", "below" or "value"
        `ours` should lie above the `bar`, or below it, or be equal to `published`.
    out_of : int, optional
        For a published share, the number of recordings that it was counted on.
    bar : float
        By default zero, for a difference.
    untestable : str
        Why our value cannot bear on the claim, such as a failed control. The value is still shown.

    Examples
    --------
    >>> Claim("log-helps", "A logarithm helps", Estimate(0.05, 0.01, 0.09)).verdict
    'seen'
    >>> Claim("log-helps", "A logarithm helps", Estimate(0.05, -0.01, 0.11)).verdict
    'inconclusive'
    """

    id: str
    text: str
    ours: Estimate | None
    _: KW_ONLY
    paper: str = ""
    source: str = ""
    published: float | None = None
    rule: Literal["effect", "below", "value"] = "effect"
    out_of: int | None = None
    bar: float = 0.0
    untestable: str = ""

    def __post_init__(self) -> None:
        if not self.id or self.id != slug(self.id):
            raise ValueError(f"an id is lower-case words joined by hyphens, unlike {self.id!r}")
        if self.rule not in ("effect", "below") and (
            self.rule != "value" or self.published is None
        ):
            raise ValueError(
                f'{self.id}: the rule is "effect", "below", or "value" with `published`'
            )
        if not isinstance(self.ours, Estimate | None):
            raise TypeError(f"{self.id}: `ours` must be an Estimate or None, not {self.ours!r}")

    @property
    def verdict(self) -> str:
        """What our interval says: seen, not seen, inconclusive or not testable."""
        ours = self.ours
        if ours is None or not np.isfinite(ours).all() or self.untestable:
            return "not testable"
        if ours.low == ours.high:  # a few runs that happen to agree say nothing of the next
            return "inconclusive"
        if self.rule == "value" and self.published is not None:
            if ours.low <= self.published <= ours.high:
                return "seen"
            theirs = wilson(self.published, self.out_of) if self.out_of else None  # one run's luck
            overlap = theirs and theirs.low <= ours.high and ours.low <= theirs.high
            return "inconclusive" if overlap else "not seen"
        sign = -1 if self.rule == "below" else 1
        least, most = sorted([sign * (ours.low - self.bar), sign * (ours.high - self.bar)])
        if least > 0:
            return "seen"
        half = 0 if self.published is None else sign * (self.published - self.bar) / 2
        return "not seen" if most < max(half, 0) else "inconclusive"


def slug(text: str) -> str:
    """The text's words in lower case, joined by hyphens."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))
