"""Four disjoint sets of sequences: to train, to validate, to test, and to take concepts from."""

from collections.abc import Collection

import numpy as np

from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.sequence import CLASSES, RadarSequence

SHARES = {"train": 0.5, "validation": 0.1, "test": 0.15, "concepts": 0.25}
ALREADY_TRAINED = {"test": 0.5, "concepts": 0.5}
PAPER_CONCEPTS = ("2019_04_09_PMS1000", "2019_04_09_BMS1000", "2019_04_09_CMS1002")  # by class
WINDOW = 12  # the published network's; nothing is scored before a sequence's first full one

Parts = dict[str, list[RadarSequence]]


def split_sequences(
    sequences: list[RadarSequence],
    *,
    concepts: Collection[str] = (),
    trained: bool = False,
    seed: int = 0,
) -> Parts:
    """Split whole sequences at random into four parts, of about the sizes in `SHARES`.

    The training, test and concept parts each hold every class.

    Parameters
    ----------
    sequences : list of RadarSequence
        The recordings.
    concepts : collection of str
        Names of sequences that must go to the concept part, as the paper's three always do.
    trained : bool
        The detector is trained already, so the test and the concept part get half each.
    seed : int
        Decides the split.

    Returns
    -------
    dict of lists of RadarSequence
        The parts "train", "validation", "test" and "concepts", each sorted by name.

    Examples
    --------
    >>> from radarxai.rangeangle import CLASSES, random_scene
    >>> from radarxai.rangeangle.splits import split_sequences
    >>> sequences = [random_scene(CLASSES, seed=i).sequence(f"MIX{i}") for i in range(20)]
    >>> {name: len(part) for name, part in split_sequences(sequences).items()}
    {'train': 10, 'validation': 2, 'test': 3, 'concepts': 5}
    """
    if trained:
        parts = _deal(sequences, {*PAPER_CONCEPTS, *concepts}, ALREADY_TRAINED, seed)
        return {name: parts.get(name, []) for name in SHARES}
    usual = _deal(sequences, set(PAPER_CONCEPTS), SHARES, seed)
    if set(concepts) <= {s.name for s in usual["concepts"]}:  # then the detector stays the same
        return usual
    return _deal(sequences, {*PAPER_CONCEPTS, *concepts}, SHARES, seed)


def _deal(sequences: list[RadarSequence], concepts: set[str], shares: dict, seed: int) -> Parts:
    """Shuffle until each part can get its classes, then fill the parts up to their shares."""
    holds = {s: _classes(s) for s in sequences}
    fixed = [s for s in sequences if s.name in concepts]
    free = [s for s in sequences if s not in fixed]
    needed = {name: 1 if name == "validation" else 3 for name in shares}  # classes in each part
    rng = np.random.default_rng(seed)
    for _ in range(200):
        parts: Parts = {name: [] for name in shares} | {"concepts": list(fixed)}
        left = [free[i] for i in rng.permutation(len(free))]
        if all(_cover(parts[name], left, holds, needed[name]) for name in parts):
            for sequence in left:
                neediest = min(parts, key=lambda name: (len(parts[name]) + 1) / shares[name])
                parts[neediest].append(sequence)
            return {name: sorted(part, key=lambda s: s.name) for name, part in parts.items()}
    counts = ", ".join(f"{label} in {sum(label in holds[s] for s in free)}" for label in CLASSES)
    wanted = ", ".join(f"{count} in {name!r}" for name, count in needed.items())
    raise ValueError(
        f"too little data: {len(sequences)} labelled sequences have {WINDOW} frames or more, "
        f"{len(fixed)} of them kept for concepts; the others show a {counts}. The parts share no "
        f"sequence, and must hold so many of the three classes: {wanted}"
    )


def _classes(sequence: RadarSequence) -> set[str]:
    labels = sequence.labels
    return set(in_view(labels[labels["frame"] >= sequence.frames[0] + WINDOW - 1])["label"])


def _cover(part: list[RadarSequence], left: list[RadarSequence], holds: dict, classes: int) -> bool:
    """Move sequences from `left` until the part holds so many classes. Says if that worked."""
    held = {label for sequence in part for label in holds[sequence]}
    while len(held) < classes:
        new = next((s for s in left if holds[s] - held), None)
        if new is None:
            return False
        left.remove(new)
        part.append(new)
        held |= holds[new]
    return True
