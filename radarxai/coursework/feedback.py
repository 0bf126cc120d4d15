"""`check`: instant feedback on an exercise, offline."""

from typing import Any

from radarxai.coursework import concept_checks, measured_checks, signal_checks
from radarxai.coursework.parts import BLANK, RIGHT

CHECKS = signal_checks.CHECKS | concept_checks.CHECKS | measured_checks.CHECKS


def check(label: str, *answers: Any) -> None:
    """Say whether each answer to an exercise is right, and hint at a likely mistake.

    It prints a line for each answer. A wrong, failing or blank answer raises nothing, so the
    notebook runs on.

    Parameters
    ----------
    label : str
        The exercise's label, such as "multi-pairs".
    *answers : number, array or function
        One for each part of the exercise, in order. Pass a function itself, without calling it.
        `...` stands for a blank.

    Raises
    ------
    KeyError
        If no exercise with a check has this label.
    TypeError
        If the number of answers is wrong.

    Examples
    --------
    >>> check("multi-pairs", ...)
    ○ together: not filled in yet
    >>> check("multi-pairs", (2 / 5) ** 2)
    ✗ together: not yet. The two draws are not independent.
    >>> check("multi-pairs", 1 / 10)
    ✓ together: right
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
