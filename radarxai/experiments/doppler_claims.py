"""What the Doppler paper published, and how a claim on it is judged."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from radarxai.experiments.doppler_runs import Runs
from radarxai.experiments.doppler_tables import accuracies
from radarxai.results.claims import Claim
from radarxai.results.statistics import gain, rank_agreement, tabulate, wilson

Published = Mapping[str, tuple[float, ...]]
CONDITIONS = ("clean", "0 dB")
TABLE_1 = {  # one network for each format
    "Magnitude": (0.856, 0.683),
    "Phase (W)": (0.237, 0.224),
    "Phase (U)": (0.769, 0.374),
    "Polar (W)": (0.349, 0.269),
    "Polar (U)": (0.797, 0.532),
    "Real": (0.820, 0.744),
    "Imaginary": (0.833, 0.756),
    "Rectangular": (0.815, 0.749),
    "Pol-Rect (W)": (0.311, 0.265),
    "Pol-Rect (U)": (0.795, 0.441),
}
TABLE_2 = {  # the multi-domain network
    "Magnitude": (0.920, 0.863),
    "Phase (W)": (0.616, 0.461),
    "Phase (U)": (0.877, 0.760),
    "Polar (W)": (0.911, 0.861),
    "Polar (U)": (0.938, 0.916),
    "Real": (0.893, 0.856),
    "Imaginary": (0.895, 0.858),
    "Rectangular": (0.904, 0.893),
    "Pol-Rect (W)": (0.920, 0.909),
    "Pol-Rect (U)": (0.925, 0.918),
    "Pol-Rect (U&W)": (0.927, 0.906),
}
SAME_PATTERN = 0.6  # ten rows in a random order correlate so well less than once in twenty times


def beside(runs: dict[str, Runs], published: Published) -> pd.DataFrame:
    """Our accuracies beside a published table, a line for each cell. What we lack is empty."""
    conditions = CONDITIONS[: len(next(iter(published.values())))]
    ours = accuracies(runs, conditions)
    cells = {(name, c): ours.get((name, c)) for name in published for c in conditions}
    return tabulate(cells).assign(published=np.concatenate(list(published.values())))


def pattern_claims(runs: dict[str, Runs], published: Published, source: str) -> list[Claim]:
    """For each column of a table, the claim that our formats rank as the published ones do."""
    claims = []
    for k, (condition, name) in enumerate(zip(CONDITIONS, ("clean", "noisy"), strict=True)):
        ours = None
        if set(published) <= set(runs):
            hits = np.stack([runs[row].correct(condition) for row in published])
            ours = rank_agreement(hits, [values[k] for values in published.values()])
        text = f"The formats rank as in {source}, {condition} (rank correlation)"
        key = f"{source.lower().replace(' ', '-')}-{name}"
        claims.append(Claim(key, text, ours, paper="doppler", source=source, bar=SAME_PATTERN))
    return claims


def guesser(like: Runs) -> Runs:
    """An experiment that always names the largest class, on the test set and seeds of `like`."""
    scores = np.tile(np.bincount(like.target), (len(like.target), 1))
    return Runs([dict.fromkeys(CONDITIONS, scores)] * len(like.results), like.target)


def at_chance(hits: np.ndarray | float, like: Runs) -> bool:
    """Whether an accuracy lies within the luck of guessing on the test set of `like`."""
    return bool(np.mean(hits) <= wilson(guesser(like).correct().mean(), len(like.target)).high)


def ordering(
    key: str,
    text: str,
    better: Runs | None,
    worse: Runs | None,
    *,
    published: float,
    source: str,
    condition: str = "clean",
    untestable: str = "",
) -> Claim:
    """The claim that one experiment beats another, by their paired difference in accuracy.

    It is not testable if the data lack either, or if both only guess.
    """
    ours = None
    if better and worse:
        sides = better.correct(condition), worse.correct(condition)
        ours = gain(*sides)
        if all(at_chance(hits, better) for hits in sides):
            untestable = "both are at chance"
    return Claim(
        key, text, ours, paper="doppler", source=source, published=published, untestable=untestable
    )
