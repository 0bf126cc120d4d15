"""A paper's claim, and the rule that decides it."""

from dataclasses import dataclass
from typing import Literal

from radarxai.study.statistics import Estimate


@dataclass(frozen=True)
class Claim:
    """A `value` is a published number. An `effect` says that some difference is above zero."""

    name: str
    paper: str
    source: str
    chapter: str  # the notebook that measures it
    rule: Literal["value", "effect"]
    published: float | None  # None where the paper shows an effect without a number
    needs_phase: bool = True
    cell: tuple[str, str] | None = None  # its row and column, if it stands in a table


def verdict(claim: Claim, ours: Estimate) -> str:
    """Decide a claim from our 95% interval."""
    if claim.rule == "value":
        assert claim.published is not None
        return "seen" if ours.low <= claim.published <= ours.high else "not seen"
    if ours.low > 0:
        return "seen"
    too_small = claim.published is not None and ours.high < claim.published / 2
    return "not seen" if ours.high < 0 or too_small else "inconclusive"
