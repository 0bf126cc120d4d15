"""A reader's own concept sets: a table of sequence, frame, concept and, optionally, a position."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from radarxai import InputError
from radarxai.rangeangle.scoring import POSITION
from radarxai.rangeangle.sensor import RANGES_M
from radarxai.rangeangle.sequence import RadarSequence
from radarxai.textfiles import Line, read_lines

NEEDED = ["sequence", "frame", "concept"]
HEADER = r"(?i)^(?=.*\bsequence\b)(?=.*\bframe\b)(?=.*\bconcept\b)"
MIN_EXAMPLES = 5  # of each concept
MAX_EXAMPLES = 1000
MAX_CONCEPTS = 100


def read_concepts(path: str | Path, sequences: Mapping[str, RadarSequence]) -> pd.DataFrame:
    r"""Read a table of concept examples, and check it against the sequences.

    Parameters
    ----------
    path : str or Path
        A text table whose header names `sequence`, `frame`, `concept` and, optionally, `range_m`
        and `angle_rad`. A row without a position takes that of the frame's only object.
    sequences : mapping
        The sequences, by name.

    Returns
    -------
    DataFrame
        The columns `sequence`, `frame`, `range_m`, `angle_rad` and `concept`, without repeated
        rows. Concept names come in lower case.

    Raises
    ------
    InputError
        If a line is faulty, or a concept has fewer than 5 or more than 1,000 examples.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from radarxai.rangeangle import random_scene
    >>> from radarxai.rangeangle.io.concept_file import read_concepts
    >>> sequences = {"street": random_scene(["car"]).sequence("street")}
    >>> lines = ["sequence,frame,concept"] + [f"street,{frame},Bright" for frame in range(5)]
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "concepts.csv").write_text("\n".join(lines))
    ...     examples = read_concepts(Path(folder, "concepts.csv"), sequences)
    >>> examples["concept"].value_counts().to_dict()
    {'bright': 5}
    """
    header, *lines = read_lines(path, header=HEADER) or [Line(Path(path), 1, [])]
    columns = _columns(header)
    if len(lines) > MAX_EXAMPLES * MAX_CONCEPTS:
        raise InputError(f"{path}: more than the limit of {MAX_EXAMPLES * MAX_CONCEPTS:,} rows")
    by_name = {name.upper(): sequence for name, sequence in sequences.items()}
    rows = [_example(line, columns, by_name) for line in lines]
    table = pd.DataFrame(rows, columns=["sequence", "frame", *POSITION, "concept"])
    table = table.drop_duplicates(ignore_index=True)
    counts = table["concept"].value_counts()
    if not 1 <= len(counts) <= MAX_CONCEPTS:
        raise InputError(f"{path}: there must be 1 to {MAX_CONCEPTS} concepts, not {len(counts)}")
    if counts.min() < MIN_EXAMPLES:
        raise InputError(
            f"{path}: the concept {counts.idxmin()!r} has {counts.min()} of the {MIN_EXAMPLES} "
            "distinct examples that it takes; is it misspelt?"
        )
    if counts.max() > MAX_EXAMPLES:
        limit = f"more than the limit of {MAX_EXAMPLES:,} examples"
        raise InputError(f"{path}: the concept {counts.idxmax()!r} has {limit}")
    return table


def _columns(header: Line) -> list[str]:
    columns = ["_".join(name.lower().split()) for name in header.fields]
    positional = [name for name in columns if name.startswith(("range", "angle", "position"))]
    known = [name for name in columns if name in NEEDED]
    if sorted(known) != sorted(NEEDED) or sorted(positional) not in ([], sorted(POSITION)):
        raise header.error(
            "the header must name sequence, frame and concept once each, and for a position both "
            f"range_m and angle_rad; it has {', '.join(header.fields)[:200] or 'nothing'}"
        )
    return columns


def _example(line: Line, columns: list[str], sequences: dict[str, RadarSequence]) -> tuple:
    if len(line.fields) > len(columns):
        raise line.error(f"{len(line.fields)} fields under a header of {len(columns)}")
    row = dict.fromkeys(NEEDED + POSITION, "") | dict(zip(columns, line.fields, strict=False))
    row = {name: re.sub(r"^'(?=[=+\-@])", "", text) for name, text in row.items()}  # as we save it
    concept = " ".join(row["concept"].lower().split())
    if not concept:
        raise line.error("the concept is empty")
    sequence = sequences.get(row["sequence"].upper())
    if sequence is None:
        like = next(iter(sequences.values())).name
        raise line.error(f"no labelled sequence is called {row['sequence']!r}; one is {like}")
    frame = line.frame(row["frame"])
    frames = sequence.frames
    if frame not in frames:
        raise line.error(f"{sequence.name} has the frames {frames[0]} to {frames[-1]}, not {frame}")
    if row["range_m"] or row["angle_rad"]:
        range_m, angle = line.position(row["range_m"], row["angle_rad"])
        if range_m > RANGES_M[-1] + 0.2 or abs(angle) > 1.571:
            raise line.error(f"{range_m:g} m at {angle:g} radians lies outside the map")
    else:
        objects = sequence.objects(frame)
        if len(objects) != 1:
            raise line.error(f"this frame has {len(objects)} objects: give range_m and angle_rad")
        range_m, angle = objects[POSITION].iloc[0]
    return sequence.name, frame, range_m, angle, concept
