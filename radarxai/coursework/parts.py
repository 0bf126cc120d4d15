"""One part of an exercise: its right answer, its likely mistakes, and what to say to each."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

RIGHT = "right"
BLANK = "not filled in yet"

Values = list[np.ndarray]  # one for each case


@dataclass(frozen=True)
class Part:
    """`right` and the `mistakes` (by hint) are values or, with `cases`, functions.

    Each case holds the arguments of one call, of the types that the chapter passes. `also` has the
    answers to other fair readings of the question.
    """

    name: str
    right: Any
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    cases: Sequence[tuple] = ()
    tolerance: float = 0.01  # as a share; for a function, a hundredth of that
    also: Sequence[Any] = ()

    def judge(self, answer: Any) -> str:
        if self.cases and answer is not ... and not callable(answer):
            return "pass the function itself, without calling it"
        try:
            given = self._values(answer)
        except Exception as error:  # the notebook should run on, whatever the answer does
            return f"it fails with {type(error).__name__}: {error}"
        if not given:
            return f"{BLANK}, or it returns nothing" if self.cases else BLANK
        if any(all(self._same(given, right)) for right in [self.right, *self.also]):
            return RIGHT
        for hint, mistake in self.mistakes.items():
            if all(self._same(given, mistake)):
                return f"not yet. {hint}"
        for values, right in zip(given, self._values(self.right), strict=True):
            if values.shape != right.shape:
                return f"not yet. Its shape is {values.shape}, and should be {right.shape}."
            if not np.isfinite(values).all():
                return "not yet. It holds NaN or infinity: is there a 0 / 0, or a logarithm of 0?"
        if any(self._same(given, self.right)):
            return "not yet. It is right in some cases only. Does it use all of its arguments?"
        return (
            "not yet, and it is none of the usual mistakes. Try a case that you can work by hand."
        )

    def _values(self, answer: Any) -> Values:
        """What an answer comes to in each case. It is empty for a blank."""
        with warnings.catch_warnings(action="ignore"):
            results = [answer]
            if self.cases and answer is not ...:
                results = [_called(answer, case) for case in self.cases]
            if any(_blank(result) for result in results):
                return []
            return [np.asarray(result, complex) for result in results]

    def _same(self, given: Values, answer: Any) -> list[bool]:
        share = self.tolerance / 100 if self.cases else self.tolerance
        same = []
        for values, known in zip(given, self._values(answer), strict=True):
            near_zero = share * np.abs(known).max() if self.cases else 0
            same.append(
                values.shape == known.shape and np.allclose(values, known, share, near_zero)
            )
        return same


def _called(function: Any, case: tuple) -> Any:
    """The function's result. If it is given a gradient to pass on, it must do so."""
    with torch.enable_grad():
        result = function(*copy.deepcopy(case))
    if _blank(result) or not any(getattr(given, "requires_grad", False) for given in case):
        return result
    if not getattr(result, "requires_grad", False):
        raise TypeError("the result has no gradient; use torch throughout, and do not detach it")
    return result.detach()


def _blank(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(_blank(part) for part in value)
    return value is None or value is ...
