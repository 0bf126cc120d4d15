"""The range-angle sequences of a run, simulated or found on disk, and their four parts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from radarxai import InputError
from radarxai.rangeangle.io.concept_file import read_concepts
from radarxai.rangeangle.io.rod2021 import Download
from radarxai.rangeangle.sequence import CLASSES, RadarSequence
from radarxai.rangeangle.simulation.scenes import Scene, circling_scene, random_scene
from radarxai.rangeangle.splits import PAPER_CONCEPTS, SHARES, WINDOW, Parts, split_sequences

RECORDINGS = 40  # labelled ones in ROD2021


@dataclass(frozen=True)
class SequenceData:
    """A data set's sequences in their four parts, and where they came from."""

    parts: Parts
    origin: str  # for the stamp
    notes: list[str]
    scenes: dict[str, Scene]  # empty unless simulated here
    protocol: tuple[str, ...]  # the names of the paper's three concept sequences, or of our own
    examples: pd.DataFrame | None  # the reader's concept sets
    recordings: list[RadarSequence]  # what the autoencoder learns from, the protocol's included

    @property
    def sequences(self) -> dict[str, RadarSequence]:
        return {sequence.name: sequence for part in self.parts.values() for sequence in part}


def simulated_data(counts: tuple[int, ...], concepts: Path | None, seed: int) -> SequenceData:
    """`counts` are the sizes of the four parts. A concept sequence holds a single object."""
    plan: dict[str, dict[str, Scene]] = {part: {} for part in SHARES}

    def own_seed(*place: int) -> int:
        return int(np.random.default_rng([seed, *place]).integers(2**62))

    for p, (part, count) in enumerate(zip(SHARES, counts, strict=True)):
        for i in range(count):
            labels = [CLASSES[i % 3]] if part == "concepts" else None
            plan[part][f"SIM{seed}_{part.upper()}_{i:04d}"] = random_scene(
                labels, seed=own_seed(p, i)
            )
    long = {
        f"SIM{seed}_LONG_{k}": circling_scene(label, seed=own_seed(4, k))
        for k, label in enumerate(CLASSES)
    }
    plan["concepts"] |= long
    scenes = {name: scene for part in plan.values() for name, scene in part.items()}
    sequences = {name: scene.sequence(name) for name, scene in scenes.items()}

    examples = read_concepts(concepts, sequences) if concepts else None
    named = set() if examples is None else set(examples["sequence"])
    parts = {p: [sequences[name] for name in plan[p] if name not in named] for p in plan}
    for_concepts = plan["concepts"].keys() | named
    parts["concepts"] = [s for s in sequences.values() if s.name in for_concepts]
    if empty := [part for part in parts if not parts[part]]:
        raise InputError(f"{concepts}: its examples take every {empty[0]} sequence")
    recordings = [sequences[name] for name in long]
    for k in range(len(long), RECORDINGS):
        radius_m = np.random.default_rng(own_seed(5, k)).uniform(3, 10)
        scene = circling_scene(CLASSES[k % 3], radius_m=radius_m, seed=own_seed(4, k))
        recordings.append(scene.sequence(f"SIM{seed}_LONG_{k}"))
    return SequenceData(parts, "simulated", [], scenes, tuple(long), examples, recordings)


def measured_data(
    download: Download, path: Path, concepts: Path | None, seed: int, unseen: str | None = None
) -> SequenceData:
    """The sequences of the download in the folder `path`, split by `seed`.

    If the detector is trained already, `unseen` lists the sequences to keep, parted by commas.
    """
    usable = {s.name: s for s in download.sequences if len(s.frames) >= WINDOW}
    short = [s.name for s in download.sequences if s.name not in usable]
    notes = download.notes + [f"{name} has fewer than {WINDOW} frames" for name in short]
    examples = read_concepts(concepts, usable) if concepts and usable else None
    named = set() if examples is None else set(examples["sequence"])
    if unseen is not None:
        kept = _listed(unseen, usable, path)
        notes.append(f"{len(usable) - len(kept)} sequences may have trained the detector")
        usable = kept
        if seen := sorted(named - set(kept)):
            raise InputError(f"{concepts}: it has examples from {seen[0]}, which --unseen lacks")
    sequences = list(usable.values())
    try:
        parts = split_sequences(sequences, concepts=named, trained=unseen is not None, seed=seed)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    origin = f"{'simulated' if download.simulated else 'measured'}: {path.resolve().name}"
    protocol = PAPER_CONCEPTS if set(PAPER_CONCEPTS) <= set(usable) else ()
    return SequenceData(parts, origin, notes, {}, protocol, examples, sequences)


def _listed(names: str, usable: dict[str, RadarSequence], path: Path) -> dict[str, RadarSequence]:
    wanted = set(names.upper().replace(",", " ").split())
    if missing := sorted(wanted - {name.upper() for name in usable}):
        raise InputError(f"{path}: --unseen names {missing[0]}, which is no usable sequence here")
    return {name: sequence for name, sequence in usable.items() if name.upper() in wanted}
