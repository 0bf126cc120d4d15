"""`check`: instant feedback on an exercise, offline."""

from typing import Any

from radarxai.coursework import concept_checks, measured_checks, signal_checks
from radarxai.coursework.parts import BLANK, RIGHT

CHECKS = signal_checks.CHECKS | concept_checks.CHECKS | measured_checks.CHECKS


def check(label: str, *answers: Any) -> None:
    """Say whether each answer to an exercise is right, and hint at a likely mistake.

    A wrong, failing or blank answer raises nothing, so the notebook runs on.
    """
    if label not in CHECKS:
        raise KeyError(
            f"no exercise with a check is called {label!r}; there are {', '.join(CHECKS)}"
        )
    parts = CHECKS[label]
    if len(answers) != len(parts):
        raise TypeError(f"{label!r} takes {', '.join(part.name for part in parts)}")
    for part, answer in zip(parts, answers, strict=True):
        said = part.judge(answer)
        if said == RIGHT:
            sign = "✓"
        elif said.startswith(BLANK):
            sign = "○"
        else:
            sign = "✗"
        print(f"{sign} {part.name}: {said}")
