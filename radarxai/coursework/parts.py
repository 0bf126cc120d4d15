"""One part of an exercise: its right answer, its likely mistakes, and what to say to each."""

import copy
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

RIGHT = "right"
BLANK = "not filled in yet"


@dataclass(frozen=True)
class Part:
    """`right` and the `mistakes` (by hint) are values or, with `arguments`, functions."""

    name: str
    right: Any
    mistakes: Mapping[str, Any] = field(default_factory=dict)
    arguments: tuple = ()
    tolerance: float = 0.01  # as a share; for a function, a hundredth of that

    def judge(self, answer: Any) -> str:
        if self.arguments and answer is not ... and not callable(answer):
            return "pass the function itself, without calling it"
        try:
            given = self._value(answer)
        except Exception as error:  # the notebook should run on, whatever the answer does
            return f"it fails with {type(error).__name__}: {error}"
        if given is None:
            return f"{BLANK}, or it returns nothing" if self.arguments else BLANK
        right = np.asarray(self._value(self.right))
        if self._same(given, right):
            return RIGHT
        for hint, mistake in self.mistakes.items():
            if self._same(given, np.asarray(self._value(mistake))):
                return f"not yet. {hint}"
        if given.shape != right.shape:
            return f"not yet. Its shape is {given.shape}, and should be {right.shape}."
        if not np.isfinite(given).all():
            return "not yet. It holds NaN or infinity: is there a 0 / 0, or a logarithm of 0?"
        return (
            "not yet, and it is none of the usual mistakes. Try a case that you can work by hand."
        )

    def _value(self, answer: Any) -> np.ndarray | None:
        with warnings.catch_warnings(action="ignore"):
            if self.arguments and answer is not ...:
                answer = answer(*copy.deepcopy(self.arguments))
            return None if answer is None or answer is ... else np.asarray(answer, complex)

    def _same(self, given: np.ndarray, known: np.ndarray) -> bool:
        share = self.tolerance / 100 if self.arguments else self.tolerance
        near_zero = share * np.abs(known).max() if self.arguments else 0
        return given.shape == known.shape and np.allclose(given, known, share, near_zero)
