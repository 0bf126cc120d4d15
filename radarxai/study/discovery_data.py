"""Which maps BCG-DEC gets: the paper's three recordings, or many, or ones that it never saw."""

import numpy as np
import pandas as pd

from radarxai.rangeangle.basic import in_turns
from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.sensor import CHIRPS
from radarxai.rangeangle.sequence import CLASSES
from radarxai.rangeangle.splits import WINDOW
from radarxai.study.concept_data import SequenceData


def example_tables(data: SequenceData, frames: int, seed: int) -> dict[str, pd.DataFrame]:
    """Up to `frames` frames a class for "one recording", for "many", and half as many "unseen".

    They are frames with a single object or, where those are too few, with the fewest. `crowd`
    counts their objects. No "unseen" sequence is in the other two tables.
    """
    tables = [s.labels.assign(sequence=s.name, start=s.frames[0]) for s in data.sequences.values()]
    every = pd.concat(tables, ignore_index=True)
    every["crowd"] = every.groupby(["sequence", "frame"])["frame"].transform("size")
    every = in_view(every).sample(frac=1, random_state=seed)
    for_concepts = every[every["sequence"].isin([s.name for s in data.parts["concepts"]])]

    chosen: dict[str, list[pd.DataFrame]] = {"one recording": [], "many": [], "unseen": []}
    for k, label in enumerate(CLASSES):
        rows = for_concepts[for_concepts["label"] == label]
        named = rows[rows["sequence"].isin(data.protocol[k : k + 1])]
        rows = _loneliest(named if len(named) else rows, frames)
        name = rows["sequence"].value_counts().sort_index().idxmax()
        chosen["one recording"].append(rows[rows["sequence"] == name][:frames])
    three = [rows["sequence"].iloc[0] for rows in chosen["one recording"]]

    every = every[every["frame"] >= every["start"] + WINDOW - 1]
    held_out = every["sequence"].isin(_every_third(every[~every["sequence"].isin(three)]))
    for label, name in zip(CLASSES, three, strict=True):
        others = (every["label"] == label) & (every["sequence"] != name)
        for source, side, count in [("many", ~held_out, frames), ("unseen", held_out, frames // 2)]:
            rows = _loneliest(every[others & side], count)
            chosen[source].append(in_turns(rows, "sequence")[:count])
    return {
        source: pd.concat(parts)
        .drop(columns="start")
        .sort_values(["sequence", "frame"], ignore_index=True)
        for source, parts in chosen.items()
    }


def each_chirp(examples: pd.DataFrame) -> pd.DataFrame:
    """Four rows for each: the paper counts a frame's chirps as maps of their own."""
    rows = examples.loc[examples.index.repeat(len(CHIRPS))].reset_index(drop=True)
    return rows.assign(chirp=np.arange(len(rows)) % len(CHIRPS))


def _every_third(rows: pd.DataFrame) -> list[str]:
    """A third of the sequences, such that the rest still show every class."""
    shows = pd.crosstab(rows["sequence"], rows["label"]).loc[rows["sequence"].unique()] > 0
    left, taken = shows.sum().to_numpy(), []
    for name, classes in zip(shows.index[1::3], shows.to_numpy()[1::3], strict=True):
        if (left - classes).all():
            left = left - classes
            taken.append(name)
    return taken


def _loneliest(rows: pd.DataFrame, wanted: int) -> pd.DataFrame:
    """The rows up to the smallest crowd that gives half as many as are wanted."""
    return rows[rows["crowd"] <= rows["crowd"].nsmallest(wanted // 2 + 1).max()]
