"""Which maps BCG-DEC gets: the paper's three recordings, or many, or ones that it never saw."""

import numpy as np
import pandas as pd

from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.sensor import CHIRPS
from radarxai.rangeangle.sequence import CLASSES
from radarxai.rangeangle.splits import WINDOW
from radarxai.study.concept_data import SequenceData


def example_tables(data: SequenceData, frames: int, seed: int) -> dict[str, pd.DataFrame]:
    """Up to `frames` frames a class for "one recording", for "many", and half as many "unseen".

    They are frames with a single object or, if a class is never alone, with the fewest. `crowd`
    counts their objects. No "unseen" sequence is in the other two tables.
    """
    tables = [s.labels.assign(sequence=s.name, start=s.frames[0]) for s in data.sequences.values()]
    every = pd.concat(tables, ignore_index=True)
    every["crowd"] = every.groupby(["sequence", "frame"])["frame"].transform("size")
    every = in_view(every).sample(frac=1, random_state=seed)
    for_concepts = every["sequence"].isin([s.name for s in data.parts["concepts"]])

    chosen: dict[str, list[pd.DataFrame]] = {"one recording": [], "many": [], "unseen": []}
    for k, label in enumerate(CLASSES):
        own = every["label"] == label
        one = every[own & every["sequence"].isin(data.protocol[k : k + 1])]
        one = _loneliest(one if len(one) else every[own & for_concepts])
        name = one["sequence"].value_counts().sort_index().idxmax()
        chosen["one recording"].append(one[one["sequence"] == name][:frames])

        others = every[own & (every["sequence"] != name)]
        others = _loneliest(others[others["frame"] >= others["start"] + WINDOW - 1])
        others = others.iloc[others.groupby("sequence").cumcount().argsort(kind="stable")]
        held_out = others["sequence"].isin(others["sequence"].unique()[1::3])
        chosen["many"].append(others[~held_out][:frames])
        chosen["unseen"].append(others[held_out][: frames // 2])
    joined = {name: pd.concat(parts).drop(columns="start") for name, parts in chosen.items()}
    seen = pd.concat([joined["one recording"], joined["many"]])["sequence"]
    joined["unseen"] = joined["unseen"][~joined["unseen"]["sequence"].isin(seen)]
    return {
        name: t.sort_values(["sequence", "frame"], ignore_index=True) for name, t in joined.items()
    }


def each_chirp(examples: pd.DataFrame) -> pd.DataFrame:
    """Four rows for each: the paper counts a frame's chirps as maps of their own."""
    rows = examples.loc[examples.index.repeat(len(CHIRPS))].reset_index(drop=True)
    return rows.assign(chirp=np.arange(len(rows)) % len(CHIRPS))


def _loneliest(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["crowd"] == rows["crowd"].min()]
