"""A paper's claim, and the rule that decides it."""

import re
from dataclasses import dataclass
from typing import Literal

from radarxai.study.statistics import Estimate, wilson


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
    out_of: int | None = None  # for a published share: how many recordings it was counted on

    @property
    def anchor(self) -> str:
        """The id of its row or table in its chapter's page."""
        return (
            f"{self.paper}_{self.source.lower().replace(' ', '')}" if self.cell else slug(self.name)
        )


def slug(name: str) -> str:
    return "-".join(["claim", *re.findall(r"[a-z0-9]+", name.lower())])


def verdict(claim: Claim, ours: Estimate) -> str:
    """Decide a claim from our 95% interval."""
    if claim.rule == "value":
        assert claim.published is not None
        if ours.low <= claim.published <= ours.high:
            return "seen"
        theirs = wilson(claim.published, claim.out_of) if claim.out_of else None  # one run's luck
        overlap = theirs and theirs.low <= ours.high and ours.low <= theirs.high
        return "inconclusive" if overlap else "not seen"
    if ours.low > 0:
        return "seen"
    too_small = claim.published is not None and ours.high < claim.published / 2
    return "not seen" if ours.high < 0 or too_small else "inconclusive"
