"""Tables of example objects for TCAV and BCG-DEC, and the detector's windows at them.

Such a table has the columns sequence, frame, range_m and angle_rad, and a row for each object.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from torch import Tensor

from radarxai import InputError
from radarxai.rangeangle.basic import in_turns, measure_frame
from radarxai.rangeangle.dataset import SequenceData
from radarxai.rangeangle.detector import Design
from radarxai.rangeangle.scoring import in_view
from radarxai.rangeangle.sensor import CHIRPS, SIZE, to_bin
from radarxai.rangeangle.sequence import CLASSES, RadarSequence, spread
from radarxai.rangeangle.splits import WINDOW, Parts

BURST = 60  # frames: two seconds


class Windows:
    """A Dataset: for each row of a table, the detector's window that ends at that frame.

    If `centred`, the window is rolled round so that the row's object lies in the middle.
    `cells` says where the objects are: (windows, 2).
    """

    def __init__(
        self,
        sequences: Mapping[str, RadarSequence],
        design: Design,
        rows: pd.DataFrame,
        *,
        centred: bool = False,
    ) -> None:
        self.design = design
        self.moments = [(sequences[row.sequence], row.frame) for row in rows.itertuples()]
        cells = np.transpose(to_bin(rows["range_m"], rows["angle_rad"]))
        self.shifts = SIZE // 2 - cells if centred else np.zeros_like(cells)
        self.cells = cells + self.shifts

    def __len__(self) -> int:
        return len(self.moments)

    def __getitem__(self, i: int) -> Tensor:
        window = self.design.window(*self.moments[i])
        shift = self.shifts[i].tolist()
        return window.roll(shift, dims=(-2, -1)) if any(shift) else window


def logit_at_object(logits: Tensor, label: str, cells: np.ndarray) -> Tensor:
    """The number that stands for "this is a car": the class's logit in the object's cell.

    `logits` are (batch, classes, range, angle) and `cells` (batch, 2). The result is (batch,).
    """
    return logits[range(len(cells)), CLASSES.index(label), cells[:, 0], cells[:, 1]]


def bursts(rows: pd.DataFrame) -> list[str]:
    """For each row, a name for its two seconds of its sequence. A burst holds near copies."""
    return [f"{row.sequence}/{row.frame // BURST}" for row in rows.itertuples()]


def survey(parts: Parts, frames: int) -> pd.DataFrame:
    """The basic concepts' measures for the objects in about so many frames of these parts.

    The further columns are label, part, burst and alone (no other object is near). The measures
    are NaN where nothing stands out of the floor.
    """
    part = {sequence: name for name in parts for sequence in parts[name]}
    table = pd.DataFrame(
        row | {"part": part[sequence]}
        for sequence, frame in spread(list(part), frames, skip=WINDOW - 1)
        for row in measure_frame(sequence, frame)
    )
    return in_view(table.assign(burst=bursts(table)))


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
    left = shows.sum().to_numpy()
    taken = []
    for name, classes in zip(shows.index[1::3], shows.to_numpy()[1::3], strict=True):
        if (left - classes).all():
            left = left - classes
            taken.append(name)
    return taken


def _loneliest(rows: pd.DataFrame, wanted: int) -> pd.DataFrame:
    """The rows up to the smallest crowd that gives half as many as are wanted."""
    return rows[rows["crowd"] <= rows["crowd"].nsmallest(wanted // 2 + 1).max()]


def showcase(objects: pd.DataFrame, label: str, range_m: float = 9) -> pd.Series:
    """A row of a `survey` to draw: near `range_m`, alone, and of its class's usual size."""
    rows = objects[objects["label"] == label]
    if rows.empty:
        raise InputError(f"too little data: no sampled frame shows a {label}; add sequences")
    off = (rows["range_m"] - range_m).abs() + 3 * rows["angle_rad"].abs() + 9 * ~rows["alone"]
    off += 3 * (rows["part"] != "concepts")  # where more frames show a single object
    near = rows.loc[off.nsmallest(15).index]
    return near.sort_values("size").iloc[(len(near) - 1) // 2]
